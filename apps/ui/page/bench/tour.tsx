import { signal } from '@preact/signals'
import type { ComponentChildren } from 'preact'
import { Button } from '../components/button.js'
import { Card } from '../components/layout.js'
import { startWatch } from '../plots/watch.js'
import { act } from '../session/calls.js'
import { bench } from '../session/state.js'

const device = 'sim0'
const AIR = { device, addr: '0x76', chip: 'bme280' }

/** What the simulator comes with. */
const READS: [tool: string, args: object][] = [
  ['i2c_identify', {}],
  ['sensor_read', AIR],
  ['sensor_read', { addr: '0x48', chip: 'tmp102' }],
  ['adc_read', { pin: 'A0' }],
  ['gpio_read', { pin: 'LED' }],
  ['gpio_read', { pin: 'BUTTON' }],
]

const isDismissed = signal(localStorage.getItem('tour') === 'dismissed')

function dismiss(): void {
  localStorage.setItem('tour', 'dismissed')
  isDismissed.value = true
}

async function lookAround(): Promise<void> {
  for (const [tool, args] of READS) if (!(await act(tool, { device, ...args }))) return
}

async function plot(): Promise<void> {
  if (await startWatch({ tool: 'sensor_read', args: AIR })) location.hash = 'plots'
}

const Step = ({ action, children }: Record<'action' | 'children', ComponentChildren>) => (
  <li>
    <p>{children}</p>
    {action}
  </li>
)

/** First steps, for a bench that is only the simulator. */
export function Tour() {
  const [only, ...others] = bench.devices.value
  if (isDismissed.value || others.length > 0) return null
  if (only?.name !== device || only.board_type !== 'sim') return null
  const light = () => act('gpio_write', { device, pin: 'LED', value: 'on' })
  return (
    <Card
      title="Try the simulator"
      actions={<Button look="quiet" icon="close" label="Hide these steps" onClick={dismiss} />}
    >
      <ol class="tour">
        <Step
          action={
            <Button look="primary" onClick={lookAround}>
              Look around
            </Button>
          }
        >
          Find its chips, and read its sensors and pins.
        </Step>
        <Step action={<Button onClick={light}>Light the LED</Button>}>
          A write asks first. Then press Stop, and the LED goes off.
        </Step>
        <Step action={<Button onClick={plot}>Plot the air sensor</Button>}>
          A watch keeps reading a value, and plots it.
        </Step>
        <Step action={<code>claw mcp --sim --print-config claude-code</code>}>
          Connect an agent, and see each of its calls here.
        </Step>
      </ol>
    </Card>
  )
}
