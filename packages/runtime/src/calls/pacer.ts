import { setImmediate } from 'node:timers/promises'

const SLICE_MS = 5

/**
 * A simulated or cached device answers without a turn of the event loop, so a long run of its
 * Commands would keep the timers of guarded outputs waiting. This cuts such a run into slices.
 */
export class Pacer {
  #sinceMs?: number
  #pause?: Promise<void>

  /** Returns a promise only if the slice is used up. */
  breathe(): Promise<void> | undefined {
    if (this.#sinceMs !== undefined)
      return performance.now() - this.#sinceMs > SLICE_MS ? this.#pause : undefined
    this.#sinceMs = performance.now()
    this.#pause = setImmediate().then(() => {
      this.#sinceMs = undefined
    })
    return undefined
  }
}
