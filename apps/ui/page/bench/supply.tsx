import type { Device, Source } from '../../src/bench-state.js'
import { Button, OutputSwitch } from '../components/button.js'
import { Badge, Panel } from '../components/layout.js'
import { act } from '../session/calls.js'
import { bench } from '../session/state.js'
import { ReadingTile } from './reading.js'
import { readingOf, sourcesOf } from './sources.js'

const LEVELS = { volts: ['Voltage', 'V'], amps: ['Current limit', 'A'] }

function Channel({ source }: { source: Source }) {
  const { device, title, args } = source
  const data = readingOf(source)?.data ?? {}
  const output = data.output ?? bench.held_outputs.value[device]?.[title]
  const isOn = output === 'on' || output === 'off' ? output === 'on' : undefined
  const set = (changes: object) => act('supply_set', { ...args, ...changes })
  async function submit(form: HTMLFormElement) {
    const typed = [...new FormData(form)].filter(([, text]) => text !== '')
    if (await set(Object.fromEntries(typed))) form.reset()
  }
  return (
    <ReadingTile source={source}>
      <form
        class="levels"
        onSubmit={(event) => {
          event.preventDefault()
          void submit(event.currentTarget)
        }}
      >
        {Object.entries(LEVELS).map(([name, [label, unit]]) => (
          <label key={name} class="field">
            <small>
              {label} ({unit})
            </small>
            <input name={name} autocomplete="off" placeholder={String(data[`set_${name}`] ?? '')} />
          </label>
        ))}
        <Button>Set</Button>
      </form>
      <div class="actions">
        <OutputSwitch
          name={title}
          isOn={isOn}
          onChange={(on) => set({ output: on ? 'on' : 'off' })}
        />
        <span>Output {isOn === undefined ? 'not known' : String(output)}</span>
        {isOn && data.mode === 'cc' && <Badge tone="warn">at its current limit</Badge>}
      </div>
    </ReadingTile>
  )
}

export const Supply = ({ device }: { device: Device }) => (
  <Panel title="Channels">
    <div class="tiles">
      {sourcesOf(device, 'supply_read').map((source) => (
        <Channel key={source.key} source={source} />
      ))}
    </div>
  </Panel>
)
