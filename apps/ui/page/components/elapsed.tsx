import { formatDuration } from '../format.js'
import { now } from '../session/clock.js'

export function Age({ time }: { time: number }) {
  const ms = now.value - time
  return <>{ms < 2000 ? 'just now' : `${formatDuration(ms)} ago`}</>
}

export const Elapsed = ({ since }: { since: string }) => (
  <>{formatDuration(Math.max(1000, now.value - Date.parse(since)))}</>
)
