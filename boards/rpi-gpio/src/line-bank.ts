import { ClawError, type Pin, type PinState } from '@claw/core'
import { fromErrno } from '@claw/posix'
import pLimit from 'p-limit'
import { type Chip, FIXES } from './chip.js'
import { HeldLine } from './held-line.js'

/** The lines of one chip that this process holds. It takes them as needed, and no longer. */
export class LineBank {
  readonly #held = new Map<string, HeldLine>()
  readonly #offsets: Map<string, number>
  readonly #identity: number | undefined
  readonly #queue = pLimit(1)
  #isClosed = false

  constructor(
    private readonly chip: Chip,
    pins: readonly Pin[],
    /** Throws if this line must not be taken. */
    private readonly checkFree: (pin: string, offset: number) => void,
  ) {
    this.#offsets = new Map(pins.map(({ name }, offset) => [name, offset]))
    this.#identity = chip.identity()
  }

  get isLive(): boolean {
    return this.chip.identity() === this.#identity
  }

  /** The levels and pulls in force, by pin. */
  describe() {
    return Object.fromEntries(
      Array.from(this.#held, ([pin, { level, pull }]) => [pin, { level, pull }]),
    )
  }

  /** Takes all of these pins, so that a busy one fails before any changes, and then runs `job`. */
  use<T>(
    pins: readonly string[],
    job: (line: (pin: string) => HeldLine) => T | Promise<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    return this.#queue(async () => {
      try {
        try {
          for (const pin of pins) await this.#take(pin)
          signal?.throwIfAborted()
          return await job((pin) => this.#line(pin))
        } finally {
          for (const pin of pins) this.#releaseIfIdle(pin)
        }
      } catch (error) {
        throw this.explain(error)
      }
    })
  }

  explain(error: unknown): ClawError {
    if (!this.isLive) return new ClawError('disconnected', `${this.chip.path} has gone.`)
    const { code } = error as NodeJS.ErrnoException
    // From a chip that is still there, these mean a line with no interrupt, or no output driver.
    if (code === 'ENXIO' || code === 'ENODEV') {
      return new ClawError(
        'unsupported',
        `this line of ${this.chip.path} cannot do that (${code}).`,
      )
    }
    return fromErrno(error, this.chip.path, FIXES)
  }

  /** Releases every line, even if some fail. */
  async close(safeLevels: readonly PinState[]): Promise<void> {
    this.#isClosed = true
    // Waits for the jobs that are already queued.
    await this.#queue(() => {})
    const releases = Array.from(this.#held, async ([name, line]) =>
      line.release(safeLevels.find(({ pin }) => pin === name)?.state),
    )
    this.#held.clear()
    await Promise.allSettled(releases)
  }

  async #take(pin: string): Promise<void> {
    if (this.#isClosed)
      throw new ClawError('disconnected', `${this.chip.path} is not open.`, { changed: false })
    if (this.#held.has(pin)) return
    const offset = this.#offsets.get(pin)
    if (offset === undefined) throw new ClawError('invalid_argument', `there is no pin ${pin}.`)
    this.checkFree(pin, offset)
    this.#held.set(pin, new HeldLine(pin, await this.chip.request(offset)))
  }

  #line(pin: string): HeldLine {
    const line = this.#held.get(pin)
    if (!line) throw new ClawError('internal', `${pin} was used before it was taken.`)
    return line
  }

  #releaseIfIdle(pin: string): void {
    const line = this.#held.get(pin)
    if (!line || line.isNeeded) return
    this.#held.delete(pin)
    line.release()
  }
}
