import type { Device } from '../../src/bench-state.js'
import { Button } from '../components/button.js'
import { Badge, Card, Note, Panel } from '../components/layout.js'
import { formatClock } from '../format.js'
import { act, ask, call } from '../session/calls.js'
import { bench } from '../session/state.js'
import { DebugTarget } from './debug-target.js'
import { I2cMap } from './i2c-map.js'
import { PinPicker, Pins } from './pins.js'
import { ReadingTile } from './reading.js'
import { allSourcesOf, sourcesOf } from './sources.js'
import { Supply } from './supply.js'

const STATES = {
  ready: <Badge>not opened</Badge>,
  connected: <Badge tone="good">connected</Badge>,
  offline: <Badge tone="bad">offline</Badge>,
}

/** Opens the device, and reads each value on its card once. */
async function readAll({ name, tools }: Device): Promise<void> {
  const status = await act('device_status', { device: name })
  if (!status?.healthy) return
  if (tools.includes('debug_status')) await act('debug_status', { device: name })
  // A board may tell its pins or channels only once it is open.
  const { devices } = (await call('operator/devices')).data as { devices?: Device[] }
  const opened = devices?.find((each) => each.name === name)
  for (const { tool, args } of opened ? allSourcesOf(opened) : []) await act(tool, args)
}

function LockNote({ device }: { device: string }) {
  const lock = bench.locks.value.find(({ devices }) => devices.includes(device))
  if (!lock) return null
  const holder = lock.user ? `${lock.holder} (${lock.user})` : lock.holder
  async function breakLock() {
    const text = `${holder} loses the lock on ${lock?.devices.join(', ')}. Its work there is stopped.`
    if (await ask({ title: 'Break the lock?', text, action: 'Break the lock' }))
      await act('operator/unlock', { device })
  }
  return (
    <Note tone="warn" icon="lock">
      <p>
        Locked by <b>{holder}</b> until {formatClock(lock.expires)}.
      </p>
      <Button onClick={breakLock}>Break lock</Button>
    </Note>
  )
}

function Values({ device }: { device: Device }) {
  const hasAdc = device.tools.includes('adc_read')
  const sources = ['sensor_read', 'adc_read', 'modbus_read'].flatMap((tool) =>
    sourcesOf(device, tool),
  )
  if (sources.length === 0 && !hasAdc) return null
  return (
    <Panel title="Readings" actions={hasAdc && <PinPicker device={device} capability="adc" />}>
      <div class="tiles">
        {sources.map((source) => (
          <ReadingTile key={source.key} source={source} />
        ))}
      </div>
      {sources.length === 0 && (
        <p class="hint">
          Sensors appear here when the config names them, or when a scan finds them.
        </p>
      )}
    </Panel>
  )
}

export function DeviceCard({ device }: { device: Device }) {
  const { name, board_type: board, capabilities, state, error, latched, tools } = device
  const labels = new Map(Object.entries(device.named_pins).map(([label, { pin }]) => [pin, label]))
  const held = Object.entries(bench.held_outputs.value[name] ?? {})
  const kind = [
    board,
    device.simulated && board !== 'sim' && 'simulated',
    capabilities.filter((each) => each !== board).join(', '),
  ]
  return (
    <Card
      title={name}
      about={
        <>
          {STATES[state]}
          {latched && <Badge tone="bad">stopped</Badge>}
          <span class="hint">{kind.filter(Boolean).join(' · ')}</span>
        </>
      }
      actions={
        <>
          {capabilities.includes('serial') && (
            <a class="button" href={`#console/${encodeURIComponent(name)}`}>
              Console
            </a>
          )}
          <Button look={state === 'ready' ? 'primary' : undefined} onClick={() => readAll(device)}>
            {state === 'connected' ? 'Read all' : 'Open and read'}
          </Button>
        </>
      }
    >
      {error && (
        <Note tone="bad">
          <p>{error}</p>
        </Note>
      )}
      <LockNote device={name} />
      {held.length > 0 && (
        <p class="held">
          <span class="label">Held outputs</span>
          {held.map(([output, level]) => (
            <code key={output}>
              {labels.get(output) ?? output} {level}
            </code>
          ))}
        </p>
      )}
      {tools.includes('supply_read') && <Supply device={device} />}
      {tools.includes('debug_status') && <DebugTarget device={device} />}
      <Values device={device} />
      {tools.includes('gpio_read') && <Pins device={device} />}
      {tools.includes('i2c_scan') && <I2cMap device={device} />}
    </Card>
  )
}
