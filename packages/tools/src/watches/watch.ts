import { ClawError, type Host, printable, type ToolResult } from '@claw/core'
import type { Job } from '../jobs/job.js'
import { ok } from '../result.js'
import { describeCrossing, describeMissing, type Threshold, toNumber } from '../threshold.js'
import { waitAtMost, yieldToEventLoop } from '../wait.js'
import type { CsvLog } from './csv-log.js'
import type { Sample } from './sample.js'
import { Statistics } from './statistics.js'

const EVENT_EVERY_MS = 250
/** With `stop`, this many failed samples in a row stop the devices. One may be a glitch. */
const FAILURES_TO_STOP = 2

export interface WatchSettings {
  everyMs: number
  forMs: number
  until?: Threshold
  stop: readonly string[]
  log?: CsvLog
  /** The sample that proved the calls to work. It also fixes which values are followed. */
  first: Sample
  sample(signal: AbortSignal): Promise<Sample>
}

/** Takes samples at a steady rate, and keeps their statistics. */
export class Watch {
  readonly #statistics = new Map<string, Statistics>()
  readonly #counts = { samples: 0, missed: 0, failed: 0 }
  #failuresInARow = 0
  #hasStopped = false
  #lastError?: string
  #triggered?: { value: string; reading: number; time: string }
  #announcedMs = Number.NEGATIVE_INFINITY

  constructor(
    private readonly host: Host,
    private readonly settings: WatchSettings,
  ) {
    for (const [name, value] of Object.entries(settings.first.values)) {
      if (toNumber(value) !== undefined) this.#statistics.set(name, new Statistics())
    }
  }

  async run(job: Job): Promise<ToolResult> {
    try {
      return await this.#follow(job)
    } catch (error) {
      // A stop of the sensor's device alone must not leave the others on with nobody watching.
      if (job.stopped && !this.#hasStopped) await this.#stop(job, 'its readings were stopped')
      throw error
    } finally {
      await this.settings.log?.close()
    }
  }

  describe() {
    const { everyMs, until, log } = this.settings
    const { samples, missed, failed } = this.#counts
    const values = [...this.#statistics]
    const lines = [
      `${samples} sample${samples === 1 ? '' : 's'}, every ${everyMs} ms; ${missed} missed, ${failed} failed`,
      ...values.map(([name, each]) => `${printable(name)}: ${each.describe()}`),
      ...(this.#lastError ? [`Last error: ${this.#lastError}`] : []),
      ...(log ? [`CSV: ${log.path}`] : []),
    ]
    const data = {
      ...this.#counts,
      every_ms: everyMs,
      ...(until ? { until } : {}),
      values: Object.fromEntries(values.map(([name, each]) => [name, each.summary()])),
      ...(this.#triggered ? { triggered: this.#triggered } : {}),
      ...(this.#lastError ? { last_error: this.#lastError } : {}),
      ...(log ? { file: log.path } : {}),
    }
    return { lines, data }
  }

  async #follow(job: Job): Promise<ToolResult> {
    const { everyMs, forMs, first } = this.settings
    const { signal } = job
    const startMs = performance.now()
    const elapsedMs = () => performance.now() - startMs
    const periods = everyMs > 0 ? Math.ceil(forMs / everyMs) : Number.POSITIVE_INFINITY
    let sample = first
    // Each period is timed from the start, so that delays do not add up.
    for (let period = 1; ; period++) {
      const ending = await this.#take(job, sample)
      if (ending) return ending
      const earlyMs = Math.min(period * everyMs, forMs) - elapsedMs()
      await (earlyMs > 0 ? waitAtMost(Math.ceil(earlyMs), signal) : yieldToEventLoop())
      signal.throwIfAborted()
      if (everyMs > 0) {
        const current = Math.min(periods, Math.max(period, Math.floor(elapsedMs() / everyMs)))
        this.#counts.missed += current - period
        period = current
      }
      if (period >= periods || elapsedMs() >= forMs) return this.#timeIsUp()
      sample = await this.settings.sample(signal)
      signal.throwIfAborted()
    }
  }

  #timeIsUp(): ToolResult {
    const { until } = this.settings
    const output = until ? `${until.value} did not reach its threshold.` : ''
    return ok(output, this.describe().data)
  }

  /** Records a sample, and returns the watch's result if this sample ends it. */
  async #take(job: Job, { time, values, error: callError }: Sample) {
    const { until, stop, log } = this.settings
    const reading = until && toNumber(values[until.value])
    const error =
      until && reading === undefined
        ? (callError ?? new ClawError('protocol', describeMissing(until.value, values)))
        : callError
    this.#count(job, values, error)
    const crossing = until && reading !== undefined && describeCrossing(until, reading)
    if (crossing) this.#triggered = { value: until.value, reading, time: time.toISOString() }

    let fault = stop.length > 0 && this.#failuresInARow >= FAILURES_TO_STOP ? error : undefined
    await log?.add(time, values, error?.message).catch((thrown) => {
      fault ??= ClawError.from(thrown)
    })
    if (crossing) return ok(`${crossing}.${await this.#stop(job, crossing)}`, this.describe().data)
    if (!fault) return undefined
    const stopped = await this.#stop(job, 'it can no longer take samples')
    throw new ClawError(fault.code, `${fault.message}${stopped}`)
  }

  #count(job: Job, values: Sample['values'], error?: ClawError): void {
    const numbers: Record<string, number> = {}
    for (const [name, statistics] of this.#statistics) {
      const number = toNumber(values[name])
      if (number === undefined) continue
      statistics.add(number)
      numbers[name] = number
    }
    this.#failuresInARow = error ? this.#failuresInARow + 1 : 0
    if (error) {
      this.#counts.failed++
      this.#lastError = error.message
    }
    job.setProgress(++this.#counts.samples)
    if (performance.now() - this.#announcedMs < EVENT_EVERY_MS) return
    this.#announcedMs = performance.now()
    this.host.emit('sample', {
      job: job.id,
      values: numbers,
      ...(error && { error: error.message }),
    })
  }

  /** Returns the sentence that says what was stopped. */
  async #stop(job: Job, why: string): Promise<string> {
    const { stop: devices } = this.settings
    if (devices.length === 0) return ''
    this.#hasStopped = true
    await this.host.stop({ devices, reason: `the watch ${job.id} (${why})` })
    return ` Stopped: ${devices.join(', ')}.`
  }
}
