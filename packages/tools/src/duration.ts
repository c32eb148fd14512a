import { arg } from '@claw/core'
import { withoutRange } from './without-range.js'

/** The longest that a watch, a repeating batch or a lock may last: 7 days. */
export const LONGEST_MS = 7 * 24 * 3_600_000

export const longMilliseconds = (min = 0) => withoutRange(arg.integer({ min, max: LONGEST_MS }))

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`
  if (ms < 120_000) return `${Number((ms / 1000).toFixed(1))} s`
  const minutes = Math.round(ms / 60_000)
  return minutes < 120 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`
}
