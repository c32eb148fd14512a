import { ClawError, type Level, type PinState } from '@claw/core'
import type { EdgeListener, Line, Pull } from './chip.js'

/** A line, and the reasons for keeping hold of it: a level, a pull, or someone who waits. */
export class HeldLine {
  level: Level | undefined
  pull: Pull | undefined
  readonly #listeners = new Set<EdgeListener>()
  #stopWatching: (() => void) | undefined

  constructor(
    private readonly name: string,
    private readonly line: Line,
  ) {}

  get isNeeded(): boolean {
    const isPulled = this.pull === 'up' || this.pull === 'down'
    return this.level !== undefined || isPulled || this.#listeners.size > 0
  }

  read(): Level {
    return this.line.read()
  }

  setPull(pull: Pull): void {
    if (!this.line.pull) {
      throw new ClawError('unsupported', 'sysfs cannot set a pull. Remove base_path to get them.')
    }
    this.line.pull(pull)
    this.pull = pull
  }

  write(state: PinState['state']): void {
    const before = this.#listeners.size > 0 ? this.read() : undefined
    const level = state === 'input' ? undefined : state === 'high' ? 1 : 0
    this.#unwatch()
    try {
      if (level === undefined) this.line.makeInput()
      else this.line.drive(level)
      this.level = level
    } finally {
      this.#watch()
    }
    // The kernel reports no edges on an output, so waiters are told of this one from here.
    if (before !== undefined && this.read() !== before) {
      this.#onEdge(before ? 0 : 1, process.hrtime.bigint())
    }
  }

  listen(listener: EdgeListener): void {
    if (this.level === undefined && this.line.isOutput()) {
      throw new ClawError(
        'unsupported',
        `${this.name} was left an output by an earlier program, so no edge can come. If it ` +
          'should be an input, make it one, for example by reading it with gpioget.',
      )
    }
    this.#listeners.add(listener)
    try {
      this.#watch()
    } catch (error) {
      this.#listeners.delete(listener)
      throw error
    }
  }

  unlisten(listener: EdgeListener): void {
    this.#listeners.delete(listener)
    if (this.#listeners.size === 0) this.#unwatch()
  }

  /**
   * Some kernels, Raspberry Pi OS's among them, go on driving a released output. That is welcome
   * at the `safe` level only, so any other output becomes an input first.
   */
  release(safe?: PinState['state']): void {
    if (this.#listeners.size > 0) {
      this.#onFault(new ClawError('disconnected', `${this.name} was released during the wait.`))
    }
    try {
      this.#unwatch()
      if (this.level !== undefined && safe !== (this.level ? 'high' : 'low')) this.line.makeInput()
    } finally {
      this.line.release()
    }
  }

  #watch(): void {
    if (this.level !== undefined || this.#listeners.size === 0) return
    this.#stopWatching ??= this.line.watch({ onEdge: this.#onEdge, onFault: this.#onFault })
  }

  #unwatch(): void {
    const stop = this.#stopWatching
    this.#stopWatching = undefined
    stop?.()
  }

  readonly #onEdge = (level: Level, atNs: bigint) => {
    for (const listener of this.#listeners) listener.onEdge(level, atNs)
  }

  readonly #onFault = (error: unknown) => {
    for (const listener of this.#listeners) listener.onFault(error)
  }
}
