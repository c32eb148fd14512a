import { signal } from '@preact/signals'
import type { Source } from '../../src/bench-state.js'
import { act } from '../session/calls.js'

/** A watch goes on after its tab has closed, so one that is forgotten must end by itself. */
const FOR_MS = 3_600_000

export const INTERVALS_MS = [250, 1000, 10_000, 60_000]
export const everyMs = signal(1000)

export const startWatch = ({ tool, args }: Source) =>
  act('watch_start', { calls: [{ tool, args }], every_ms: everyMs.value, for_ms: FOR_MS })
