import { KIB } from './range.js'

/** Typical times of a W25Q32JV, from its "AC Electrical Characteristics": tBE2 and tPP. */
const ERASE_AND_PROGRAM_MS_PER_BYTE = 150 / (64 * KIB) + 0.4 / 256
const LONG_MS = 60_000

const busMs = (bytes: number, speedHz: number) => (bytes * 8 * 1000) / speedHz

/** A dump reads twice. */
export const dumpMs = (bytes: number, speedHz: number) => busMs(2 * bytes, speedHz)

/** A write reads everything, and programs and reads back what differs. */
export const writeMs = (bytes: number, changedBytes: number, speedHz: number) =>
  busMs(bytes + 2 * changedBytes, speedHz) + changedBytes * ERASE_AND_PROGRAM_MS_PER_BYTE

export const isLong = (ms: number) => ms > LONG_MS

/** "The write takes about 5 s at 1 MHz." It leaves out the board's own delays. */
export function describeDuration(subject: string, ms: number, speedHz: number): string {
  const seconds = Math.max(Math.round(ms / 1000), 1)
  const time = seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`
  const advice = isLong(ms) ? ' If the wires are short, a higher speed is quicker.' : ''
  return `${subject} takes about ${time} at ${speedHz / 1e6} MHz.${advice}`
}
