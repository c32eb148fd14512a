import type { ToolResult } from '@claw/core'
import { useEffect, useState } from 'preact/hooks'
import { Button } from '../components/button.js'
import { Badge, Card, Empty, Facts, Note } from '../components/layout.js'
import { call } from '../session/calls.js'
import { chooseBench } from '../session/socket.js'
import { connection } from '../session/state.js'

interface ListedBench {
  name: string
  labels?: Record<string, string>
  devices?: (string | { name: string })[]
  locked_by?: string
}

function BenchCard({ name, labels = {}, devices = [], locked_by: holder }: ListedBench) {
  const facts = {
    Devices:
      devices.map((each) => (typeof each === 'string' ? each : each.name)).join(', ') || 'None',
    Labels: Object.entries(labels)
      .map((label) => label.join('='))
      .join(' '),
  }
  return (
    <Card
      title={name}
      about={holder && <Badge tone="warn">locked by {holder}</Badge>}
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
  const list = () => call('bench_list').then(setResult)
  useEffect(() => void (isOpen && list()), [isOpen])
  if (!result || !isOpen) return null
  const benches = (result.data.benches ?? []) as ListedBench[]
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
      {result.success && benches.length === 0 && (
        <Empty icon="chip" title="No bench answered">
          <p>
            Add one with <code>claw serve --nats URL --bench NAME</code>.
          </p>
        </Empty>
      )}
      <div class="tiles">
        {benches.map((each) => (
          <BenchCard key={each.name} {...each} />
        ))}
      </div>
    </div>
  )
}
