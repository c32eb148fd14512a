import type { Device } from '../../src/bench-state.js'
import { Button } from '../components/button.js'
import { Badge, Facts, Note, Panel } from '../components/layout.js'
import { formatWord } from '../format.js'
import { act } from '../session/calls.js'
import { Freshness } from './reading.js'
import { readingsOf } from './sources.js'

interface Place {
  pc?: number
  symbol?: string
  file?: string
  line?: number
}

interface Status extends Place {
  state?: 'running' | 'halted'
  registers?: Record<string, number>
  fault?: Place & { exception?: string; cause: string; address?: number }
  backtrace?: Place[]
}

const ACTIONS = { Halt: 'halt', Continue: 'resume', Step: 'step', Reset: 'reset' }

const describePlace = ({ pc, symbol, file, line }: Place) =>
  [pc !== undefined && formatWord(pc), symbol, file && `${file}:${line}`].filter(Boolean).join('  ')

export function DebugTarget({ device }: { device: Device }) {
  const [reading] = readingsOf(device, 'debug_status')
  const status: Status = reading?.data ?? {}
  const { state, fault, registers, backtrace = [] } = status
  const on = { device: device.name }
  return (
    <Panel
      title="Debug target"
      actions={Object.entries(ACTIONS).map(([label, action]) => (
        <Button key={action} onClick={() => act('debug_run', { ...on, action })}>
          {label}
        </Button>
      ))}
    >
      <div class="actions">
        {state && (
          <Badge tone={fault ? 'bad' : state === 'running' ? 'good' : 'warn'}>
            {fault ? `${state}, in a fault handler` : state}
          </Badge>
        )}
        <code>{describePlace(status)}</code>
        <Freshness reading={reading} />
        <Button
          look="quiet"
          icon="refresh"
          label="Read the state"
          onClick={() => act('debug_status', on)}
        />
      </div>
      {reading?.error && <p class="error">{reading.error}</p>}
      {fault && (
        <Note tone="bad">
          <div>
            <p>
              <b>{fault.exception ?? 'Fault'}:</b> {fault.cause}
            </p>
            <Facts
              facts={{
                Address: fault.address !== undefined && <code>{formatWord(fault.address)}</code>,
                Instruction: fault.pc !== undefined && <code>{describePlace(fault)}</code>,
                Backtrace: backtrace.length > 0 && (
                  <pre>{backtrace.map(describePlace).join('\n')}</pre>
                ),
              }}
            />
          </div>
        </Note>
      )}
      {registers && (
        <dl class="registers">
          {Object.entries(registers).map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{formatWord(value)}</dd>
            </div>
          ))}
        </dl>
      )}
    </Panel>
  )
}
