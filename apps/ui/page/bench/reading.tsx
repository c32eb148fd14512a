import type { ComponentChildren } from 'preact'
import type { Reading, Source } from '../../src/bench-state.js'
import { Button } from '../components/button.js'
import { Age } from '../components/elapsed.js'
import { Badge } from '../components/layout.js'
import { describeValue, formatValue } from '../format.js'
import { isKeepingUp, isWatching, startWatch } from '../plots/watch.js'
import { act } from '../session/calls.js'
import { readingOf } from './sources.js'

/** Says how far to trust a value. Only one that a watch keeps reading is called live. */
export function Freshness({ reading }: { reading?: Reading }) {
  if (!reading) return <span class="hint">not read</span>
  if (isKeepingUp(reading.plot, reading.time) && !reading.error)
    return <Badge tone="accent">live</Badge>
  return (
    <span class="hint">
      <Age time={reading.time} />
    </span>
  )
}

export function ReadButtons({ source }: { source: Source }) {
  const { tool, args, title } = source
  const reading = readingOf(source)
  return (
    <span class="read-buttons">
      <Button look="quiet" icon="refresh" label={`Read ${title}`} onClick={() => act(tool, args)} />
      {isWatching(reading?.plot) ? (
        <Button
          look="quiet"
          icon="pause"
          label={`End the watch of ${title}`}
          onClick={() => act('job_cancel', { job: reading?.plot })}
        />
      ) : (
        <Button
          look="quiet"
          icon="plot"
          label={`Watch ${title}`}
          onClick={() => startWatch(source)}
        />
      )}
    </span>
  )
}

function Value({ name, value }: { name: string; value: unknown }) {
  const { label, unit } = describeValue(name)
  return (
    <div>
      <dt class="label">{label}</dt>
      <dd class={typeof value === 'number' ? 'number' : 'mono'}>
        {formatValue(value)} <small>{unit}</small>
      </dd>
    </div>
  )
}

export function ReadingTile({
  source,
  children,
}: {
  source: Source
  children?: ComponentChildren
}) {
  const reading = readingOf(source)
  const values = Object.entries(reading?.values ?? {}).filter(([name]) => name !== 'pin')
  return (
    <section class="tile" aria-label={`${source.device}: ${source.title}`}>
      <header>
        <h4>{source.title}</h4>
        <Freshness reading={reading} />
        <ReadButtons source={source} />
      </header>
      {reading?.error && <p class="error">{reading.error}</p>}
      {values.length > 0 && (
        <dl class="values">
          {values.map(([name, value]) => (
            <Value key={name} name={name} value={value} />
          ))}
        </dl>
      )}
      {values.length === 0 && !reading?.error && <p class="number blank">– – –</p>}
      {children}
    </section>
  )
}
