import { setTimeout as sleep } from 'node:timers/promises'
import type { LineSettings } from '@claw/core'
import { stalled } from './port-errors.js'

export const byteMs = ({ baud, dataBits, parity, stopBits }: LineSettings) =>
  (1000 * (1 + dataBits + (parity === 'none' ? 0 : 1) + stopBits)) / baud

/** A timer may fire a millisecond early, and a target that needs the pause then drops a byte. */
export async function sleepAtLeast(durationMs: number, signal?: AbortSignal) {
  const end = performance.now() + durationMs
  while (performance.now() < end) await sleep(Math.ceil(end - performance.now()), 0, { signal })
}

/** Settles as `work` does, unless the time runs out or the signal aborts first. */
export function within(
  work: Promise<void>,
  timeoutMs: number,
  signal?: AbortSignal,
  late = stalled,
): Promise<void> {
  return new Promise((resolve, reject) => {
    const settle = (error?: unknown) => {
      clearTimeout(timer)
      signal?.removeEventListener('abort', abort)
      if (error) reject(error)
      else resolve()
    }
    const abort = () => settle(signal?.reason)
    const timer = setTimeout(() => settle(late()), timeoutMs)
    signal?.addEventListener('abort', abort)
    work.then(() => settle(), settle)
  })
}
