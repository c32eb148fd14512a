import type { Device, Source } from '../../src/bench-state.js'
import { Button, OutputSwitch } from '../components/button.js'
import { Badge, Panel } from '../components/layout.js'
import { formatDuration } from '../format.js'
import { act } from '../session/calls.js'
import { bench } from '../session/state.js'
import { Freshness, ReadButtons } from './reading.js'
import { readingOf, sourcesOf } from './sources.js'

/** Such as LED. A bare number adds nothing to GPIO13. */
const nicknameOf = ({ pin_aliases: aliases }: Device, pin: string) =>
  aliases[pin]?.findLast((alias) => !/^\d+$/.test(alias))

function PinRow({ device, source }: { device: Device; source: Source }) {
  const pin = String(source.args.pin)
  const named = Object.values(device.named_pins).find((each) => each.pin === pin)
  const held = bench.held_outputs.value[device.name]?.[pin]
  const reading = readingOf(source)
  const level = held ?? ['low', 'high'][Number(reading?.values.value)]
  const isKnown = level === 'high' || level === 'low'
  const isOn = isKnown ? (level === 'high') !== Boolean(named?.active_low) : undefined
  const about = [
    named ? pin : nicknameOf(device, pin),
    named?.active_low && 'active low',
    named?.max_on_ms && `on for at most ${formatDuration(named.max_on_ms)}`,
  ]
  const write = (on: boolean) => act('gpio_write', { ...source.args, value: on ? 'on' : 'off' })
  return (
    <li class="pin" aria-label={source.title}>
      <span class={`lamp ${isOn ? 'lit' : ''} ${isKnown ? '' : 'unknown'}`} />
      <span class="name">
        <b>{source.title}</b> <span class="hint">{about.filter(Boolean).join(' · ')}</span>
      </span>
      <span class="level">{level ?? '–'}</span>
      <span class="freshness">{held ? <Badge>held</Badge> : <Freshness reading={reading} />}</span>
      <ReadButtons source={source} />
      {/* A level that was only read may be an input's. */}
      <OutputSwitch name={source.title} isOn={held ? isOn : undefined} onChange={write} />
      {reading?.error && <p class="error">{reading.error}</p>}
    </li>
  )
}

/** Reads one of the board's pins, which then joins the list. */
export function PinPicker({ device, capability }: { device: Device; capability: 'gpio' | 'adc' }) {
  return (
    <form
      class="actions"
      onSubmit={(event) => {
        event.preventDefault()
        const pin = new FormData(event.currentTarget).get('pin')
        void act(`${capability}_read`, { device: device.name, pin })
      }}
    >
      <select name="pin" aria-label={`${capability.toUpperCase()} pin`}>
        {device.pins[capability]?.map((pin) => (
          <option key={pin} value={pin}>
            {pin} {nicknameOf(device, pin)}
          </option>
        ))}
      </select>
      <Button>{capability === 'adc' ? 'Measure' : 'Read pin'}</Button>
    </form>
  )
}

export function Pins({ device }: { device: Device }) {
  const sources = sourcesOf(device, 'gpio_read')
  return (
    <Panel title="Pins" actions={<PinPicker device={device} capability="gpio" />}>
      <ul class="pins">
        {sources.map((source) => (
          <PinRow key={source.key} device={device} source={source} />
        ))}
      </ul>
      {sources.length === 0 && (
        <p class="hint">Pins appear here when the config names them, or when anyone uses them.</p>
      )}
    </Panel>
  )
}
