import { setImmediate } from 'node:timers/promises'
import type { ToolContext } from '@claw/core'

const REPORT_MS = 50

/** Returns the function that counts bytes done. It also lets a cancel in, on a bus that never waits. */
export function trackProgress(context: ToolContext, totalBytes: number) {
  let doneBytes = 0
  let reportedAtMs = Number.NEGATIVE_INFINITY
  return async (bytes: number): Promise<void> => {
    doneBytes += bytes
    if (doneBytes < totalBytes && performance.now() - reportedAtMs < REPORT_MS) return
    reportedAtMs = performance.now()
    context.progress(doneBytes, totalBytes)
    await setImmediate()
  }
}
