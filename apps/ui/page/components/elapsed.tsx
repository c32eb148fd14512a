import { signal } from '@preact/signals'
import { formatDuration } from '../format.js'

const now = signal(Date.now())
setInterval(() => {
  now.value = Date.now()
}, 1000)

export function Age({ time }: { time: number }) {
  const ms = now.value - time
  return <>{ms < 2000 ? 'just now' : `${formatDuration(ms)} ago`}</>
}

export const Elapsed = ({ since }: { since: string }) => (
  <>{formatDuration(Math.max(1000, now.value - Date.parse(since)))}</>
)
