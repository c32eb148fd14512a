import { watchableSources } from '../bench/sources.js'
import { Button } from '../components/button.js'
import { Empty } from '../components/layout.js'
import { formatDuration } from '../format.js'
import { bench } from '../session/state.js'
import { Jobs } from './jobs.js'
import { PlotCard } from './plot-card.js'
import { everyMs, INTERVALS_MS, startWatch } from './watch.js'

function NewWatch() {
  const sources = watchableSources.value
  return (
    <form
      class="toolbar"
      onSubmit={(event) => {
        event.preventDefault()
        const key = new FormData(event.currentTarget).get('source')
        const source = sources.find((each) => each.key === key)
        if (source) void startWatch(source)
      }}
    >
      <select name="source" aria-label="What to watch" disabled={sources.length === 0}>
        {sources.map(({ key, device, title }) => (
          <option key={key} value={key}>
            {device}: {title}
          </option>
        ))}
        {sources.length === 0 && <option>No value is known yet</option>}
      </select>
      <select
        aria-label="How often"
        value={everyMs.value}
        onChange={(event) => {
          everyMs.value = Number(event.currentTarget.value)
        }}
      >
        {INTERVALS_MS.map((ms) => (
          <option key={ms} value={ms}>
            every {formatDuration(ms)}
          </option>
        ))}
      </select>
      <Button look="primary" icon="plot" disabled={sources.length === 0}>
        Watch for an hour
      </Button>
    </form>
  )
}

export function PlotsScreen() {
  const plots = bench.plots.value.toReversed()
  return (
    <div class="columns">
      <div class="stack">
        <NewWatch />
        {plots.map((plot) => (
          <PlotCard key={plot.id} plot={plot} />
        ))}
        {plots.length === 0 && (
          <div class="card">
            <Empty icon="plot" title="Nothing is being watched">
              <p>
                A watch reads a value again and again, and plots it. Start one above, or beside any
                value on the <a href="#bench">bench</a>. An agent's watches appear here too.
              </p>
            </Empty>
          </div>
        )}
      </div>
      <Jobs />
    </div>
  )
}
