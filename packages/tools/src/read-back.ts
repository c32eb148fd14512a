import { setTimeout as sleep } from 'node:timers/promises'
import { ClawError } from '@claw/core'

/** An EEPROM refuses its address during its write cycle, and so does a chip that is resetting. */
const ATTEMPTS = 10
const PAUSE_MS = 5

/** Reads after a write. An error says that the write was sent, so that nobody repeats it. */
export async function readBack<T>(read: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await read()
    } catch (error) {
      const { code, message } = ClawError.from(error)
      if (code !== 'no_ack' || attempt === ATTEMPTS) {
        throw new ClawError(code, `the write was sent, but reading it back failed: ${message}`)
      }
    }
    await sleep(PAUSE_MS, undefined, { signal })
  }
}

export const WHY_IT_DIFFERS = 'Those bits may be read-only, locked or self-clearing.'
