import { setTimeout as sleep } from 'node:timers/promises'
import { type ChipLink, ClawError, formatHex } from '@claw/core'
import { poll } from '../poll.js'

const POLL_MS = 6
/** Past the datasheet's longest time, for a slow oscillator. */
const GRACE_MS = 250

export type Values = Record<string, number | string | boolean>

/** A timer may fire up to a millisecond early. */
export const pause = ({ signal }: ChipLink, ms: number) => sleep(ms + 1, undefined, { signal })

export const theChip = ({ addr = 0 }: ChipLink) => `the chip at ${formatHex(addr)}`

export const blankCalibration = (link: ChipLink) =>
  new ClawError('protocol', `${theChip(link)} has a blank calibration. Cycle its power.`)

/** Waits out a conversion of at most `longestMs`, then asks for its `result` until there is one. */
export async function awaitConversion<T>(
  link: ChipLink,
  longestMs: number,
  result: () => Promise<T | false | undefined>,
): Promise<T> {
  await pause(link, longestMs)
  const value = await poll(result, GRACE_MS, link.signal, () => POLL_MS)
  if (value !== false) return value
  throw new ClawError(
    'timeout',
    `${theChip(link)} did not finish measuring in ${Math.ceil(longestMs + GRACE_MS)} ms. ` +
      'Check its supply, and that it is this part.',
  )
}

/** Adding 0 turns -0 into 0. */
export const round = (value: number, decimals: number) => Number(value.toFixed(decimals)) + 0

export const toPercent = (value: number) => round(Math.min(100, Math.max(0, value)), 2)
