import { ClawError, type Reach } from '@claw/core'

const MAX_WAITING = 256

interface Waiter {
  enter(): void
  /** What an urgent read reaches. */
  reach?: Reach
}

type Lends = (reach: Reach) => boolean

/**
 * Gives one device to one holder at a time, in order of arrival. While the holder sends nothing, it
 * can lend the device to an urgent read.
 */
export class Queue {
  #held = false
  #lends?: Lends
  #loan?: { returned: Promise<void>; end(): void }
  readonly #waiting = new Set<Waiter>()
  readonly #urgent = new Set<Waiter>()

  /** Takes the device if it is free. This is the usual case, and costs no promise or listener. */
  tryTake(): boolean {
    if (this.#held || this.#loan) return false
    this.#held = true
    return true
  }

  /** Waits for its turn. A waiter whose `signal` aborts leaves the line. A stop has none. */
  async take(signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted()
    if (this.tryTake()) return
    if (signal && this.#waiting.size >= MAX_WAITING) {
      throw new ClawError(
        'busy',
        `${MAX_WAITING} calls are waiting, which is the limit. Try again.`,
      )
    }
    await this.#wait(this.#waiting, signal)
  }

  release(): void {
    this.#held = false
    this.#lends = undefined
    this.#next()
  }

  async during<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    await this.take(signal)
    try {
      return await work()
    } finally {
      this.release()
    }
  }

  /** Goes ahead of the line, and into a holder's turn if that lends it. End it with `giveBack`. */
  async borrow(reach: Reach, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted()
    const lent = this.#wait(this.#urgent, signal, reach)
    this.#next()
    await lent
  }

  giveBack(): void {
    this.#loan?.end()
    this.#loan = undefined
    this.#next()
  }

  /** For the holder: until `reclaim`, urgent reads that pass the test may use the device. */
  lend(test: Lends = () => true): void {
    this.#lends = test
    if (this.#urgent.size > 0) this.#next()
  }

  /** For the holder. Returns a promise only if a borrower is at work. */
  reclaim(): Promise<void> | undefined {
    this.#lends = undefined
    return this.#loan?.returned
  }

  #wait(line: Set<Waiter>, signal?: AbortSignal, reach?: Reach): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = () => {
        line.delete(waiter)
        reject(signal?.reason)
      }
      const enter = () => {
        line.delete(waiter)
        signal?.removeEventListener('abort', leave)
        resolve()
      }
      const waiter = { enter, reach }
      line.add(waiter)
      signal?.addEventListener('abort', leave, { once: true })
    })
  }

  #next(): void {
    if (this.#loan) return
    for (const { enter, reach } of this.#urgent) {
      if (this.#held && !(reach && this.#lends?.(reach))) continue
      let end = () => {}
      const returned = new Promise<void>((resolve) => {
        end = resolve
      })
      this.#loan = { returned, end }
      return void enter()
    }
    const [first] = this.#waiting
    if (this.#held || !first) return
    this.#held = true
    first.enter()
  }
}
