import { setImmediate } from 'node:timers/promises'
import type { AnyCommand } from '@claw/core'

/** One step's Commands that have not ended. A tool that forgets `await` must not report success. */
export class OpenSends {
  readonly #open = new Map<Promise<unknown>, AnyCommand>()

  track(command: AnyCommand, sending: Promise<unknown>): Promise<unknown> {
    const tracked = sending.then(
      (response) => {
        this.#open.delete(tracked)
        return response
      },
      async (error) => {
        // A refusal comes at once, and must still be open when such a tool returns.
        await setImmediate()
        this.#open.delete(tracked)
        throw error
      },
    )
    this.#open.set(tracked, command)
    return tracked
  }

  /** Returns a promise only if some are open. It rejects if one that `matters` fails. */
  settle(matters: (command: AnyCommand) => boolean): Promise<unknown> | undefined {
    if (this.#open.size === 0) return undefined
    return Promise.all([...this.#open].map(([sending, command]) => matters(command) && sending))
  }
}
