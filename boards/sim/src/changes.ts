/** Where waits meet what they wait for: an edge on a pin, a byte on the UART, a pulled cable. */
export class Changes {
  readonly #waits = new Set<{ check(): void; fail(error: unknown): void }>()

  /** Has every wait look again. */
  announce(): void {
    for (const wait of this.#waits) wait.check()
  }

  failAll(error: Error): void {
    for (const wait of this.#waits) wait.fail(error)
  }

  /** Returns the first thing that `look` finds after a change, or undefined when time runs out. */
  until<T>(look: () => T | undefined, timeoutMs: number, signal: AbortSignal) {
    return new Promise<T | undefined>((resolve, reject) => {
      signal.throwIfAborted()
      const ending =
        <Value>(settle: (value: Value) => void) =>
        (value: Value) => {
          clearTimeout(timer)
          signal.removeEventListener('abort', abort)
          this.#waits.delete(wait)
          settle(value)
        }
      const succeed = ending(resolve)
      const wait = {
        check() {
          const found = look()
          if (found !== undefined) succeed(found)
        },
        fail: ending(reject),
      }
      const abort = () => wait.fail(signal.reason)
      const timer = setTimeout(succeed, timeoutMs, undefined)
      signal.addEventListener('abort', abort)
      this.#waits.add(wait)
    })
  }

  /** Lets time pass, and fails as any other wait does. */
  async pause(ms: number, signal: AbortSignal): Promise<void> {
    await this.until(() => undefined, ms, signal)
  }
}
