import { useState } from 'preact/hooks'
import type { Plot, Point } from '../../src/bench-state.js'
import { Button } from '../components/button.js'
import { Badge, Card, Note } from '../components/layout.js'
import { lazy } from '../components/lazy.js'
import { count, describeValue, formatClock, formatValue } from '../format.js'
import { act, complaint } from '../session/calls.js'
import { request } from '../session/socket.js'
import { points } from '../session/state.js'
import { isKeepingUp, isWatching } from './watch.js'

const Chart = lazy(() => import('./chart.js').then((module) => module.Chart))

async function download({ id }: Plot): Promise<void> {
  const result = await request({ type: 'csv', plot: id })
  if (!result.success) {
    complaint.value = result.error
    return
  }
  const href = URL.createObjectURL(new Blob([result.output], { type: 'text/csv' }))
  Object.assign(document.createElement('a'), { href, download: `${id}.csv` }).click()
  URL.revokeObjectURL(href)
}

function Trace({ name, plot, list }: { name: string; plot: Plot; list: Point[] }) {
  const [hoveredIndex, setHovered] = useState(-1)
  const hovered = list[hoveredIndex]
  const { label, unit } = describeValue(name)
  const values = list.flatMap(([, sample]) => sample[name] ?? [])
  const range = `min ${formatValue(Math.min(...values))} · max ${formatValue(Math.max(...values))}`
  return (
    <figure class="trace">
      <figcaption>
        <span class="label">{label}</span>
        <span class="number">
          {formatValue((hovered ?? list.at(-1))?.[1][name])} <small>{unit}</small>
        </span>
        <span class="hint">{hovered ? `at ${formatClock(hovered[0])}` : range}</span>
      </figcaption>
      <Chart
        name={name}
        points={list}
        thresholds={plot.thresholds.filter(({ value }) => value === name)}
        onHover={setHovered}
      />
    </figure>
  )
}

function PlotState({ plot, latestMs }: { plot: Plot; latestMs: number }) {
  if (plot.interlock) return <Badge>interlock</Badge>
  if (isKeepingUp(plot.id, latestMs)) return <Badge tone="accent">live</Badge>
  return isWatching(plot.id) ? <Badge tone="warn">waiting</Badge> : <Badge>ended</Badge>
}

export function PlotCard({ plot }: { plot: Plot }) {
  const list = points.value.get(plot.id) ?? []
  const names = Object.keys(list.find(([, values]) => Object.keys(values).length > 0)?.[1] ?? {})
  const isRunning = isWatching(plot.id)
  return (
    <Card
      title={plot.title}
      about={
        <>
          <PlotState plot={plot} latestMs={list.at(-1)?.[0] ?? 0} />
          <span class="hint">{count(list.length, 'point')}</span>
        </>
      }
      actions={
        <>
          <Button icon="download" label="Download CSV" onClick={() => download(plot)}>
            CSV
          </Button>
          {isRunning && (
            <Button onClick={() => act('job_cancel', { job: plot.id })}>End watch</Button>
          )}
        </>
      }
    >
      {plot.error && (
        <Note tone="bad">
          <p>{plot.error}</p>
        </Note>
      )}
      <div class="traces">
        {names.map((name) => (
          <Trace key={name} name={name} plot={plot} list={list} />
        ))}
      </div>
    </Card>
  )
}
