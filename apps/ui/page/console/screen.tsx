import { useState } from 'preact/hooks'
import { Button } from '../components/button.js'
import { Empty } from '../components/layout.js'
import { lazy } from '../components/lazy.js'
import { route } from '../session/route.js'
import { bench } from '../session/state.js'

const Console = lazy(() => import('./terminal.js').then((module) => module.Console))

function Port({ device }: { device: string }) {
  const [isOpen, setOpen] = useState(false)
  if (isOpen) return <Console device={device} onClose={() => setOpen(false)} />
  return (
    <div class="card">
      <Empty icon="terminal" title={`The console of ${device}`}>
        <p>
          It shows what the port receives, and takes no bytes from an agent. If the port is closed,
          this opens it, which resets some boards.
        </p>
        <Button look="primary" onClick={() => setOpen(true)}>
          Open the console
        </Button>
      </Empty>
    </div>
  )
}

export function ConsoleScreen({ isShown }: { isShown: boolean }) {
  const ports = bench.devices.value
    .filter(({ capabilities }) => capabilities.includes('serial'))
    .map(({ name }) => name)
  const chosen = ports.find((name) => encodeURIComponent(name) === route.value.detail) ?? ports[0]
  return (
    <div class="consoles" hidden={!isShown}>
      {ports.length > 1 && (
        <nav class="segments" aria-label="Serial ports">
          {ports.map((name) => (
            <a
              key={name}
              href={`#console/${encodeURIComponent(name)}`}
              aria-current={name === chosen && 'page'}
            >
              {name}
            </a>
          ))}
        </nav>
      )}
      {ports.map((name) => (
        <div key={name} class="port" hidden={name !== chosen}>
          <Port device={name} />
        </div>
      ))}
      {ports.length === 0 && (
        <div class="card">
          <Empty icon="terminal" title="This bench has no serial port">
            <p>
              Plug one in and run <code>claw init</code>, which adds it to the config.
            </p>
          </Empty>
        </div>
      )}
    </div>
  )
}
