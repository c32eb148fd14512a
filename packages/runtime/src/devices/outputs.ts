import { type AnyCommand, ClawError, type Hold } from '@claw/core'

const RETRY_MS = 1000

type Cause = 'for_ms' | 'max_on_ms'

interface Owner {
  /** Sends at once, past the queue and policy. */
  sendNow(command: AnyCommand, reason: string): Promise<void>
  notify(message: string): void
  onOutput(output: string, state?: string): void
}

/** How a one-shot command can get a process that stays. */
export const orServe = process.platform === 'win32' ? '' : ', or run claw serve'

export const isGuarded = ({ guarded, maxOnMs }: Hold) => guarded === true || maxOnMs !== undefined

/** What claw holds on one device, and the timers that end it whatever becomes of the client. */
export class Outputs {
  readonly #held = new Map<string, Hold & { state: string }>()
  /** By `for_ms OUTPUT` or `max_on_ms OUTPUT`. */
  readonly #timers = new Map<string, NodeJS.Timeout>()
  #ending = 0
  #onQuiet?: () => void

  constructor(
    private readonly owner: Owner,
    private readonly oneShot: boolean,
  ) {}

  get states(): Record<string, string> {
    return Object.fromEntries([...this.#held].map(([output, { state }]) => [output, state]))
  }

  /** The outputs that are on, or may be. */
  get active(): (Hold & { release: AnyCommand })[] {
    return [...this.#held.values()].filter((hold): hold is typeof hold & { release: AnyCommand } =>
      Boolean(hold.release),
    )
  }

  /** Some output would be held for good if the process stayed, and ends with it. */
  get endsWithProcess(): boolean {
    return [...this.#held.values()].some(
      ({ output, volatile }) => volatile && !this.#timers.has(`for_ms ${output}`),
    )
  }

  /** Refuses a Command that would turn on an output which this process cannot guard. */
  check(holds: readonly Hold[]): void {
    for (const { output, label = output, forMs, maxOnMs } of holds.filter(
      (hold) => hold.release && isGuarded(hold),
    )) {
      if (forMs !== undefined && forMs > (maxOnMs ?? forMs))
        throw new ClawError('denied', `${label} may be on for ${maxOnMs} ms at most (max_on_ms).`)
      if (this.oneShot && !forMs) {
        throw new ClawError(
          'denied',
          `nothing would be left to make ${label} safe again. Use --hold, or for_ms if the tool has it${orServe}.`,
        )
      }
    }
  }

  /** Notes a Command that was sent. One that is not `certain` starts timers, and ends none. */
  record(holds: readonly Hold[], certain: boolean): void {
    for (const hold of holds) {
      const { output, release, after = release, forMs, maxOnMs } = hold
      if (certain) {
        this.#cancel(`for_ms ${output}`)
        if (!release) this.#cancel(`max_on_ms ${output}`)
        this.#set(hold, hold.state ?? (release && 'on'))
      } else {
        this.#set(release ? hold : (this.#held.get(output) ?? hold), 'unknown')
      }
      // Writing "on" again does not extend the limit, so a running timer is kept.
      if (maxOnMs && release) this.#start('max_on_ms', hold, release, maxOnMs)
      if (forMs && after) this.#start('for_ms', hold, after, forMs)
    }
    this.#checkQuiet()
  }

  /** Notes that the runtime has sent this, for a release whose definition reports no hold. */
  released(command: AnyCommand): void {
    for (const hold of this.active) {
      if (hold.release === command) this.record([{ output: hold.output }], true)
    }
  }

  /** After a disconnect, a board may have kept its outputs or been reset. */
  forget(): void {
    for (const hold of this.#held.values()) {
      // What is guarded is not left to trust: some kernels go on driving a line that was let go.
      const gone = hold.volatile && !(hold.release && isGuarded(hold))
      this.#set(hold, gone ? undefined : 'unknown')
    }
  }

  /** Ends the timers of outputs that are off, which could only turn them on. */
  cancelStarts(): void {
    for (const { output, release } of this.#held.values()) {
      if (!release) this.#cancel(`for_ms ${output}`)
    }
  }

  cancelTimers(): void {
    for (const key of this.#timers.keys()) this.#cancel(key)
    this.#checkQuiet()
  }

  /** Resolves when no timed output is left. */
  quiet(): Promise<void> {
    return new Promise((resolve) => {
      this.#onQuiet = resolve
      this.#checkQuiet()
    })
  }

  #set(hold: Hold, state: string | undefined): void {
    const before = this.#held.get(hold.output)?.state
    if (state === undefined) this.#held.delete(hold.output)
    else this.#held.set(hold.output, { ...hold, state })
    if (state !== before) this.owner.onOutput(hold.output, state)
  }

  #start(cause: Cause, hold: Hold, ending: AnyCommand, ms: number, retry = false): void {
    const { output, label = output } = hold
    const key = `${cause} ${output}`
    if (this.#timers.has(key)) return
    const end = async () => {
      this.#timers.delete(key)
      this.#ending++
      try {
        await this.owner.sendNow(ending, cause)
        const state = this.#held.get(output)?.state ?? 'off'
        if (retry || cause === 'max_on_ms')
          this.owner.notify(`${label} went ${state}: its ${cause} ran out.`)
      } catch (error) {
        const reason = ClawError.from(error).message
        if (!retry) this.owner.notify(`${label} may still be on after its ${cause}: ${reason}`)
        // Unlike a caller's write, going back to rest is safe to repeat. Turning on is not.
        if (!this.oneShot && hold.release) this.#start(cause, hold, ending, RETRY_MS, true)
      }
      this.#ending--
      this.#checkQuiet()
    }
    const timer = setTimeout(end, ms)
    this.#timers.set(key, retry ? timer.unref() : timer)
  }

  #cancel(key: string): void {
    clearTimeout(this.#timers.get(key))
    this.#timers.delete(key)
  }

  #checkQuiet(): void {
    if (this.#timers.size + this.#ending === 0) this.#onQuiet?.()
  }
}
