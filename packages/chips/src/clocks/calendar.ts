import { type ChipLink, ClawError, formatBytes } from '@claw/core'
import { theChip } from '../sensors/conversion.js'

/** A clock's time registers, in BCD, with any flags that share them. */
export interface Calendar {
  seconds: number
  minutes: number
  hours: number
  day: number
  month: number
  year: number
}

const PM = 0x20

/** In BCD, a number's hex digits are its decimal ones. */
const digits = (bcd: number) => bcd.toString(16).padStart(2, '0')
const toBcd = (value: number) => Number.parseInt(String(value), 16)

/**
 * ISO 8601 with no zone, since the chip keeps none. The century bit is ignored: U-Boot sets it for
 * the years from 2000, and Linux clears it.
 */
export function formatCalendar(link: ChipLink, calendar: Calendar, twelveHour: boolean): string {
  const { seconds, minutes, hours, day, month, year } = calendar
  const hour = twelveHour
    ? String((Number(digits(hours & 0x1f)) % 12) + (hours & PM ? 12 : 0)).padStart(2, '0')
    : digits(hours & 0x3f)
  const date = `20${digits(year)}-${digits(month & 0x1f)}-${digits(day & 0x3f)}`
  const text = `${date}T${hour}:${digits(minutes & 0x7f)}:${digits(seconds & 0x7f)}`
  if (new Date(`${text}Z`).toJSON()?.startsWith(text)) return text
  const bytes = formatBytes(Uint8Array.of(seconds, minutes, hours, day, month, year))
  throw new ClawError(
    'protocol',
    `${theChip(link)} holds ${bytes}, which is not a date. Set it with clock_set, or check that it ` +
      'is this part.',
  )
}

/** The UTC fields of `time`, with 24 hours and every flag clear. */
export const toCalendar = (time: Date): Calendar => ({
  seconds: toBcd(time.getUTCSeconds()),
  minutes: toBcd(time.getUTCMinutes()),
  hours: toBcd(time.getUTCHours()),
  day: toBcd(time.getUTCDate()),
  month: toBcd(time.getUTCMonth() + 1),
  year: toBcd(time.getUTCFullYear() % 100),
})
