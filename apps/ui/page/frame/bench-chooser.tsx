import type { ToolResult } from '@claw/core'
import { useEffect, useState } from 'preact/hooks'
import { Button } from '../components/button.js'
import { Badge, Card, Empty, Facts, Note } from '../components/layout.js'
import { call } from '../session/calls.js'
import { chooseBench } from '../session/socket.js'
import { connection } from '../session/state.js'
import { stopCount } from './stop-button.js'

interface ListedBench {
  name: string
  labels: Record<string, string>
  devices: string[]
  locked_by?: string
}

function BenchCard({
  name,
  labels,
  devices,
  locked_by: holder,
  isStopped,
}: ListedBench & { isStopped: boolean }) {
  const facts = {
    Devices: devices.join(', ') || 'None',
    Labels: Object.entries(labels)
      .map((label) => label.join('='))
      .join(' '),
  }
  return (
    <Card
      title={name}
      about={
        <>
          {isStopped && <Badge tone="bad">stopped</Badge>}
          {holder && <Badge tone="warn">locked by {holder}</Badge>}
        </>
      }
      actions={
        <Button look="primary" label={`Open ${name}`} onClick={() => chooseBench(name)}>
          Open
        </Button>
      }
    >
      <div class="panel">
        <Facts facts={facts} />
      </div>
    </Card>
  )
}

/** The first screen of a fleet. */
export function BenchChooser() {
  const [result, setResult] = useState<ToolResult>()
  const isOpen = connection.value === 'open'
  const [latches, setLatches] = useState<{ bench: string }[]>([])
  async function list() {
    setResult(await call('bench_list'))
    setLatches(((await call('operator/who')).data.latches ?? []) as typeof latches)
  }
  useEffect(() => void (isOpen && list()), [isOpen, stopCount.value])
  if (!result || !isOpen) return null
  const { benches = [], missing }: { benches?: ListedBench[]; missing?: string[] } = result.data
  return (
    <div class="stack">
      <div class="toolbar">
        <h1>Choose a bench</h1>
        <Button icon="refresh" onClick={list}>
          Look again
        </Button>
      </div>
      {!result.success && (
        <Note tone="bad">
          <p>{result.error}</p>
        </Note>
      )}
      {missing && (
        <Note tone="warn">
          <p>No answer from {missing.join(', ')}.</p>
        </Note>
      )}
      {result.success && benches.length === 0 && (
        <Empty icon="chip" title="No bench answered">
          <p>
            Add one with <code>claw serve --nats URL --bench NAME</code>.
          </p>
        </Empty>
      )}
      <div class="tiles">
        {benches.map((each) => (
          <BenchCard
            key={each.name}
            {...each}
            isStopped={latches.some(({ bench }) => bench === each.name)}
          />
        ))}
      </div>
    </div>
  )
}
