import { type CallOptions, type CallOrigin, ClawError, limits } from '@claw/core'
import type { CallRecord } from '../audit/call-record.js'
import type { Device } from '../devices/device.js'
import type { Work } from './roster.js'

/** What a cancelled call has to leave its chip in order, and to say what it had done. */
const GRACE_MS = 1000
/** No Command waits this long, so a call that shows no life for this long has hung. */
const SILENCE_MS = limits.waitMs + 30_000

type Cleanup = () => unknown

export interface CallTerms extends CallOptions {
  readonly origin: CallOrigin
  /** It goes ahead of the queue. */
  readonly urgent?: boolean
}

/** What a call has taken. The parts of a batch share it. */
class Holdings {
  readonly turns = new Map<Device, 'held' | 'borrowed'>()
  /** The devices whose Transport it has acquired. */
  readonly acquired = new Set<Device>()
  readonly cleanups: Cleanup[] = []
  readonly undos: (() => void)[] = []
  freed = false
}

/** One call, from its entry to its end: what it holds, and how it is cancelled. */
export class Call implements Work {
  readonly devices = new Set<Device>()
  readonly holdings: Holdings
  /** Some step of it only turns an output off. */
  makesSafe = false
  /** The device in whose queue it is. */
  waitingFor?: Device
  #cancelled?: ClawError
  #ended = false
  #working = false
  readonly #controller = new AbortController()
  #timer?: NodeJS.Timeout
  #abandon?: (reason: ClawError) => void
  readonly #parts: Call[] = []
  /** The part that a caller's cancel goes to, in place of the whole. */
  #exposed?: Call

  constructor(
    readonly number: number,
    readonly record: CallRecord,
    readonly terms: CallTerms,
    readonly stoppable: boolean,
    private readonly whole?: Call,
  ) {
    this.holdings = whole?.holdings ?? new Holdings()
  }

  get signal(): AbortSignal {
    return this.#controller.signal
  }

  get cancelled(): ClawError | undefined {
    return this.#cancelled
  }

  get ended(): boolean {
    return this.#ended
  }

  /** Throws if it was cancelled. From here on a cancel gives it time to end by itself. */
  startWork(): void {
    if (this.#cancelled) throw this.#cancelled
    this.#working = true
  }

  cancel(reason: ClawError): void {
    if (this.#cancelled || this.#ended) return
    this.#cancelled = reason
    clearTimeout(this.#timer)
    for (const part of this.#parts) part.cancel(reason)
    if (this.#working) this.#timer = setTimeout(() => this.#abandon?.(reason), GRACE_MS)
    else this.#abandon?.(reason)
    this.#controller.abort(reason)
  }

  /** The caller has cancelled it, or has left. */
  readonly withdraw = (): void => {
    const target = this.#exposed ?? this
    target.cancel(new ClawError('cancelled', 'the call was cancelled.'))
  }

  /**
   * Work that can be cancelled by itself, and that a cancel of this call also ends. If it is
   * `exposed`, the caller's cancel ends only that part, and what comes after it still runs.
   */
  part(exposed = false): Call {
    const part = new Call(this.number, this.record, this.terms, this.stoppable, this)
    part.#working = true
    this.#parts.push(part)
    if (exposed) this.#exposed = part
    if (this.#cancelled) part.cancel(this.#cancelled)
    return part
  }

  /** Shows that it has not hung. */
  touch(): void {
    if (!this.#cancelled && !this.#ended) this.#timer?.refresh()
    this.whole?.touch()
  }

  /** Runs at the end, last first. What an abandoned call takes after its end is freed at once. */
  defer(cleanup: Cleanup): void {
    if (!this.holdings.freed) return void this.holdings.cleanups.push(cleanup)
    Promise.resolve()
      .then(cleanup)
      .catch(() => {})
    throw this.#cancelled ?? new ClawError('cancelled', 'the call is over.')
  }

  /** Runs if the caller may never see the result. */
  readonly onDiscarded = (undo: () => void): void => void this.holdings.undos.push(undo)

  #undoIfDiscarded(): void {
    const { undos } = this.holdings
    if (undos.length === 0) return
    const { signal, caller, discarded } = this.terms
    const undoAll = () => {
      for (const undo of undos.splice(0)) undo()
    }
    if (signal?.aborted || caller?.left?.aborted || discarded?.aborted) undoAll()
    else discarded?.addEventListener('abort', undoAll)
  }

  /** Runs the work, gives up on it if it outlasts its grace, and frees all that it held. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    const { signal, caller } = this.whole ? ({} as CallOptions) : this.terms
    const hung = () =>
      this.cancel(new ClawError('timeout', 'the call made no progress for 10 minutes.'))
    if (signal?.aborted || caller?.left?.aborted) this.withdraw()
    signal?.addEventListener('abort', this.withdraw)
    try {
      if (this.#cancelled) throw this.#cancelled
      this.#timer = setTimeout(hung, SILENCE_MS)
      return await new Promise<T>((resolve, reject) => {
        this.#abandon = reject
        work().then(resolve, reject)
      })
    } finally {
      this.#ended = true
      clearTimeout(this.#timer)
      signal?.removeEventListener('abort', this.withdraw)
      this.holdings.freed ||= !this.whole
      if (!this.whole) this.#undoIfDiscarded()
      for (const cleanup of this.whole ? [] : this.holdings.cleanups.reverse()) {
        const pending = cleanup()
        if (pending instanceof Promise) await pending
      }
    }
  }
}
