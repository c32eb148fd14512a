import {
  ClawError,
  type Grant,
  type GrantOptions,
  type Host,
  type ToolCall,
  type ToolContext,
  type ToolResult,
} from '@claw/core'
import { ok } from '../result.js'
import { shortId } from '../short-id.js'
import { Job, type Work } from './job.js'

const MAX_RUNNING = 64
const KEPT_JOBS = 100
const KEPT_CHARACTERS = 16 * 2 ** 20

/** The jobs that are running, and the most recent of those that have ended. */
export class JobTable {
  readonly #jobs = new Map<string, Job>()
  /** The size of each ended job's result, in the order in which they ended. */
  readonly #sizes = new Map<string, number>()

  constructor(private readonly host: Host) {}

  get all(): Job[] {
    return [...this.#jobs.values()]
  }

  get running(): Job[] {
    return this.all.filter((job) => job.running)
  }

  find(id: string): Job {
    const job = this.#jobs.get(id.trim().toLowerCase())
    if (job) return job
    throw new ClawError(
      'invalid_argument',
      `there is no job "${id.slice(0, 64)}". The last ${KEPT_JOBS} are kept, until claw exits. ` +
        'Run job_status with no job to list them.',
    )
  }

  /** Checks that a job can start, and gets the right to make its calls. */
  async authorize(context: ToolContext, calls: ToolCall[], options?: GrantOptions): Promise<Grant> {
    if (!this.host.longLived || !context.grant) {
      throw new ClawError(
        'unsupported',
        'a one-shot command cannot start a job, because the job would end with the command. ' +
          'Start `claw serve` first.',
      )
    }
    this.#checkRoom()
    return context.grant(calls, options)
  }

  /** Returns the result for the call that asked for the job. */
  start(work: Work, data: Record<string, unknown> = {}): ToolResult {
    try {
      this.#checkRoom()
    } catch (error) {
      work.grant.end()
      throw error
    }
    let id = shortId('job')
    while (this.#jobs.has(id)) id = shortId('job')
    const job = new Job(id, work, this.host)
    this.#jobs.set(id, job)
    void job.ended.then((result) => this.#keep(id, result))
    const lifetime = this.host.served
      ? 'It goes on if you disconnect.'
      : 'It ends when this claw process does; under `claw serve` it would go on.'
    return ok(`Started ${id}. Get its result with job_status. ${lifetime}`, { job: id, ...data })
  }

  async close(): Promise<void> {
    const { running } = this
    for (const job of running) job.abandon()
    await Promise.all(running.map((job) => job.ended))
  }

  #checkRoom(): void {
    if (this.running.length < MAX_RUNNING) return
    throw new ClawError('busy', `${MAX_RUNNING} jobs are running. End one with job_cancel.`)
  }

  #keep(id: string, result: ToolResult): void {
    const text = JSON.stringify(result, (_, value) => (typeof value === 'bigint' ? 0 : value))
    this.#sizes.set(id, text.length)
    let total = [...this.#sizes.values()].reduce((sum, size) => sum + size)
    for (const [oldest, size] of this.#sizes) {
      if (oldest === id || (this.#sizes.size <= KEPT_JOBS && total <= KEPT_CHARACTERS)) break
      total -= size
      this.#sizes.delete(oldest)
      this.#jobs.delete(oldest)
    }
  }
}
