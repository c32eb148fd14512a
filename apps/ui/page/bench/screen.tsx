import type { Interlock } from '../../src/bench-state.js'
import { Entries } from '../activity/entries.js'
import { Button } from '../components/button.js'
import { Badge, Card, Empty, Note } from '../components/layout.js'
import { describeValue, formatValue } from '../format.js'
import { act } from '../session/calls.js'
import { activity, bench } from '../session/state.js'
import { DeviceCard } from './device-card.js'
import { Tour } from './tour.js'

const RECENT = 8
const TONES = { idle: 'neutral', ok: 'good', tripped: 'bad' } as const

function InterlockRow({ name, state, watches, value, above, below, devices, reason }: Interlock) {
  const { label, unit } = describeValue(watches)
  const bounds = Object.entries({ above, below }).filter(([, level]) => level !== undefined)
  return (
    <li>
      <div class="line">
        <b>{name}</b>
        <Badge tone={TONES[state]}>{state}</Badge>
        <span class="mono">{value !== undefined && `${formatValue(value)} ${unit}`}</span>
      </div>
      <p class="hint">
        Stops {devices.join(', ')} if {label} is {bounds.map((each) => each.join(' ')).join(' or ')}{' '}
        {unit}
      </p>
      {reason && <p class="error">{reason}</p>}
    </li>
  )
}

const Recent = () => (
  <Card title="Latest activity" actions={<a href="#activity">See all</a>}>
    <Entries entries={activity.value.slice(-RECENT)} />
    {activity.value.length === 0 && (
      <p class="panel hint">
        No calls yet. To connect an agent, run <code>claw mcp --print-config HOST</code>.
      </p>
    )}
  </Card>
)

export const BenchScreen = () => (
  <div class="columns">
    <Tour />
    <div class="stack">
      {bench.notes.value.map((note) => (
        <Note key={note} tone="warn">
          <p>{note}</p>
        </Note>
      ))}
      {bench.devices.value.map((device) => (
        <DeviceCard key={device.name} device={device} />
      ))}
      {bench.devices.value.length === 0 && (
        <div class="card">
          <Empty icon="chip" title="There are no devices">
            <p>
              Plug in a board and run <code>claw init</code>. To try the page with no hardware, run{' '}
              <code>claw ui --sim</code>.
            </p>
            <Button onClick={() => act('device_list')}>Look again</Button>
          </Empty>
        </div>
      )}
    </div>
    <div class="stack">
      {bench.interlocks.value.length > 0 && (
        <Card title="Interlocks">
          <ul class="rows">
            {bench.interlocks.value.map((each) => (
              <InterlockRow key={each.name} {...each} />
            ))}
          </ul>
        </Card>
      )}
      <Recent />
    </div>
  </div>
)
