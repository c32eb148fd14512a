import { signal } from '@preact/signals'
import type { Source } from '../../src/bench-state.js'
import { act } from '../session/calls.js'
import { now } from '../session/clock.js'
import { bench } from '../session/state.js'

/** A watch goes on after its tab has closed, so one that is forgotten must end by itself. */
const FOR_MS = 3_600_000
const LATE_MS = 2000

export const INTERVALS_MS = [250, 1000, 10_000, 60_000]
export const everyMs = signal(1000)

export const startWatch = ({ tool, args }: Pick<Source, 'tool' | 'args'>) =>
  act('watch_start', { calls: [{ tool, args }], every_ms: everyMs.value, for_ms: FOR_MS })

export const isWatching = (id?: string) =>
  bench.jobs.value.some(({ job, state }) => job === id && state === 'running')

/** A running watch falls behind while another call has its device. */
export function isKeepingUp(id: string | undefined, latestMs: number): boolean {
  const periodMs = bench.plots.value.find((plot) => plot.id === id)?.everyMs ?? 0
  return isWatching(id) && now.value - latestMs < periodMs + LATE_MS
}
