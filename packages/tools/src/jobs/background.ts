import {
  arg,
  ClawError,
  type Grant,
  type Host,
  type ToolCall,
  type ToolContext,
  type ToolResult,
} from '@claw/core'
import { LONGEST_MS } from '../duration.js'
import { failed, ok } from '../result.js'
import { waitAtMost, yieldToEventLoop } from '../wait.js'
import type { Job } from './job.js'
import type { JobTable } from './job-table.js'

const LOCKED_RETRY_MS = 100

const repeatField = arg.integer({ min: 1 }).optional()

function parseRepeat(value: unknown): number | undefined {
  try {
    return repeatField.parse(value)
  } catch (error) {
    throw new ClawError('invalid_argument', `batch: repeat: ${ClawError.from(error).message}`)
  }
}

/** Another caller holds a lock, and no step of this round has run. */
function isLockedOut(result: ToolResult): boolean {
  if (result.success || result.code !== 'busy' || result.data.holder === undefined) return false
  const { results } = result.data
  return !Array.isArray(results) || !results.some((step: ToolResult) => step.success)
}

async function runRounds(job: Job, grant: Grant, rounds: number): Promise<ToolResult> {
  const { signal } = job
  const endMs = performance.now() + LONGEST_MS
  const after = (done: number, result: ToolResult): ToolResult => {
    const data = { ...result.data, rounds: done }
    if (result.success) return ok(`Ran ${done} rounds. The last:\n${result.output}`, data)
    return { ...result, error: `Round ${done + 1} of ${rounds}: ${result.error}`, data }
  }
  job.setProgress(0, rounds)
  for (let done = 0; ; ) {
    if (signal.aborted) return after(done, failed(signal.reason))
    if (performance.now() > endMs) {
      return after(done, failed(new ClawError('timeout', 'the job is over the limit of 7 days.')))
    }
    const result = await grant.run(0, { signal, quiet: true })
    if (isLockedOut(result)) {
      await waitAtMost(LOCKED_RETRY_MS, signal)
      continue
    }
    if (result.success) job.setProgress(++done, rounds)
    if (!result.success || done === rounds) return after(done, result)
    await yieldToEventLoop()
  }
}

/** Policy was tightened after the batch had begun. A latch or a lost lock brings its own stop. */
function wasCutShort(result: ToolResult): boolean {
  const { results, rounds } = result.data
  const steps: ToolResult[] = Array.isArray(results) && results.length > 0 ? results : [result]
  const isRefused = (step: ToolResult) =>
    !step.success && step.code === 'denied' && !step.data.latched && !step.data.lock_ended
  return steps.some(isRefused) && (Number(rounds) > 0 || steps.some((step) => step.success))
}

/** Such a batch cannot turn off what it turned on, even in its `finally`, and nobody is there to. */
async function stopIfCutShort(host: Host, job: Job, grant: Grant, result: ToolResult) {
  const writes = grant.calls.flatMap(({ steps }) => steps.filter((step) => step.writes))
  const devices = [...new Set(writes.flatMap(({ device }) => device ?? []))]
  if (result.success || devices.length === 0 || !wasCutShort(result)) return result
  const outcome = await host.stop({ devices, reason: `the job ${job.id} (it was denied)` }).then(
    () => `The job stopped ${devices.join(', ')}.`,
    (error) => ClawError.from(error).message,
  )
  return { ...result, error: `${result.error}\n${outcome}` }
}

/** Turns a call with `background: true` into a job. */
export async function startInBackground(
  host: Host,
  jobs: JobTable,
  call: Required<ToolCall>,
  context: ToolContext,
): Promise<ToolResult> {
  const { tool } = call
  const { repeat, ...others } = call.args as Record<string, unknown>
  const rounds = tool === 'batch' ? parseRepeat(repeat) : undefined
  const args = tool === 'batch' ? others : call.args
  const note = rounds === undefined ? 'in the background' : `${rounds} times, in the background`
  const grant = await jobs.authorize(context, [{ tool, args }], { note })
  const work = (job: Job) =>
    rounds === undefined
      ? grant.run(0, { signal: job.signal, onProgress: job.setProgress })
      : runRounds(job, grant, rounds)
  const run = async (job: Job) =>
    tool === 'batch' ? stopIfCutShort(host, job, grant, await work(job)) : work(job)
  return jobs.start({ tool, grant, run })
}
