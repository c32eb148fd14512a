import type { Job } from '../../src/bench-state.js'
import { Button } from '../components/button.js'
import { Elapsed } from '../components/elapsed.js'
import { Badge, Card, type Tone } from '../components/layout.js'
import { formatDuration, formatValue } from '../format.js'
import { act } from '../session/calls.js'
import { bench } from '../session/state.js'

const TONES: Record<Job['state'], Tone> = {
  running: 'accent',
  done: 'good',
  failed: 'bad',
  cancelled: 'neutral',
}

function JobRow({ job, tool, client, devices, state, started, ended, progress, outcome }: Job) {
  const { done = 0, total } = progress ?? {}
  const isRunning = state === 'running'
  return (
    <li>
      <div class="line">
        <b class="mono">{tool}</b>
        <Badge tone={TONES[state]}>{state}</Badge>
        {isRunning && (
          <Button label={`Cancel ${job}`} onClick={() => act('job_cancel', { job })}>
            Cancel
          </Button>
        )}
      </div>
      <p class="hint">
        {[job, client, ...devices].join(' · ')} ·{' '}
        {ended ? (
          formatDuration(Date.parse(ended) - Date.parse(started))
        ) : (
          <Elapsed since={started} />
        )}
        {total !== undefined && ` · ${formatValue(done)} of ${formatValue(total)}`}
      </p>
      {isRunning && total !== undefined && <progress aria-label={job} value={done} max={total} />}
      {outcome && state !== 'cancelled' && <p class="outcome-text">{outcome}</p>}
    </li>
  )
}

export function Jobs() {
  const jobs = bench.jobs.value.toReversed().sort((a, b) => Number(!!a.ended) - Number(!!b.ended))
  return (
    <Card title="Jobs">
      <ul class="rows">
        {jobs.map((job) => (
          <JobRow key={job.job} {...job} />
        ))}
        {jobs.length === 0 && (
          <li class="hint">
            None yet. Watches, and calls that run in the background, appear here.
          </li>
        )}
      </ul>
    </Card>
  )
}
