import { type CallOrigin, ClawError, type Grant, type Host, type ToolResult } from '@claw/core'
import { formatDuration } from '../duration.js'
import { failed } from '../result.js'
import { waitAtMost } from '../wait.js'

const PROGRESS_EVERY_MS = 250
/** A cancelled batch still runs its `finally`. This is under the 60 s at which hosts give up. */
const CANCEL_WAIT_MS = 30_000

type State = 'running' | 'done' | 'failed' | 'cancelled'

export interface Work {
  tool: string
  grant: Grant
  run(job: Job): Promise<ToolResult>
  /** What it has to show, while it runs and afterwards. */
  describe?(): { lines: string[]; data: Record<string, unknown> }
}

function stateOf(result?: ToolResult): State {
  if (!result) return 'running'
  if (result.success) return 'done'
  return result.code === 'cancelled' ? 'cancelled' : 'failed'
}

/** Work that goes on after the call that started it. */
export class Job {
  readonly ended: Promise<ToolResult>
  readonly #cancel = new AbortController()
  readonly #started = new Date()
  #end?: { time: Date; result: ToolResult }
  #progress?: { done: number; total?: number }
  #announcedMs = 0
  #abandoned = false

  constructor(
    readonly id: string,
    private readonly work: Work,
    private readonly host: Host,
  ) {
    const { signal } = work.grant
    if (signal.aborted) this.#cancel.abort(signal.reason)
    signal.addEventListener('abort', () => this.#cancel.abort(signal.reason))
    this.#announce()
    this.ended = this.#run()
  }

  /** Aborts at a cancel and at a stop. */
  get signal(): AbortSignal {
    return this.#cancel.signal
  }

  get running(): boolean {
    return !this.#end
  }

  /** A stop of one of its devices has ended it, while the bench goes on. */
  get stopped(): boolean {
    return this.work.grant.signal.aborted && !this.#abandoned
  }

  /** The devices on which it takes turns. Watching a console takes none. */
  get occupies(): string[] {
    const steps = this.work.grant.calls.flatMap((call) => call.steps)
    return steps.flatMap(({ device, passive, writes }) =>
      passive && !writes ? [] : (device ?? []),
    )
  }

  get origin(): CallOrigin | undefined {
    return this.work.grant.calls[0]
  }

  get progress() {
    return this.#progress
  }

  /** Waits for it to end, unless that takes long or `signal` aborts. */
  async cancel(why: string, signal: AbortSignal): Promise<void> {
    this.#cancel.abort(new ClawError('cancelled', why))
    await waitAtMost(CANCEL_WAIT_MS, signal, this.ended)
  }

  /** Ends it as a stop does, so that a batch's `finally` does not run. */
  abandon(): void {
    this.#abandoned = true
    this.work.grant.end()
  }

  readonly setProgress = (done: number, total?: number): void => {
    this.#progress = { done, ...(total === undefined ? {} : { total }) }
    if (performance.now() - this.#announcedMs >= PROGRESS_EVERY_MS) this.#announce()
  }

  summary() {
    const { calls } = this.work.grant
    const steps = calls.flatMap((call) => call.steps)
    return {
      job: this.id,
      tool: this.work.tool,
      client: calls[0]?.client,
      devices: [...new Set(steps.flatMap(({ device }) => device ?? []))],
      state: stateOf(this.#end?.result),
      started: this.#started.toISOString(),
      ...(this.#end ? { ended: this.#end.time.toISOString() } : {}),
      ...(this.#progress ? { progress: this.#progress } : {}),
    }
  }

  headline(): string {
    const { tool, devices, state } = this.summary()
    const what = devices.length > 0 ? `${tool} on ${devices.join(', ')}` : tool
    const time = formatDuration(Number(this.#end?.time ?? new Date()) - Number(this.#started))
    if (this.#end) return `${this.id} (${what}): ${state} after ${time}`
    const { done, total } = this.#progress ?? {}
    return `${this.id} (${what}): running for ${time}${total ? `, ${done} of ${total}` : ''}`
  }

  status(): ToolResult {
    const result = this.#end?.result
    const { lines = [], data } = this.work.describe?.() ?? {}
    const error =
      result?.success === false &&
      `${result.code === 'cancelled' ? 'Reason' : `Error (${result.code})`}: ${result.error}`
    return {
      success: true,
      output: [this.headline(), error, result?.output, ...lines].filter(Boolean).join('\n'),
      data: { ...this.summary(), ...data, ...(result ? { result } : {}) },
    }
  }

  async #run(): Promise<ToolResult> {
    const result = await this.work.run(this).catch(failed)
    this.#end = { time: new Date(), result }
    this.work.grant.end()
    this.#announce()
    return result
  }

  #announce(): void {
    this.#announcedMs = performance.now()
    this.host.emit('job', this.summary())
  }
}
