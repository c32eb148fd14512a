import { setTimeout as sleep } from 'node:timers/promises'

const LONGEST_PAUSE_MS = 20

const backOff = (elapsedMs: number) => Math.min(elapsedMs / 8, LONGEST_PAUSE_MS)

/**
 * Asks until there is an answer, and returns false if there is still none after the deadline. The
 * last try begins after it, so a stalled host cannot make a chip seem slow.
 */
export async function poll<T>(
  ask: () => Promise<T | false | undefined>,
  deadlineMs: number,
  signal: AbortSignal,
  pauseMs = backOff,
): Promise<T | false> {
  const start = performance.now()
  for (;;) {
    const elapsedMs = performance.now() - start
    const answer = await ask()
    if (answer !== undefined && answer !== false) return answer
    if (elapsedMs > deadlineMs) return false
    await sleep(pauseMs(elapsedMs), undefined, { signal })
  }
}
