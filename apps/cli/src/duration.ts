import { ClawError } from '@claw/core'

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }

/** `30s`, `1.5h` or `2m30s` in milliseconds. Undefined for any other text, a bare number included. */
export function parseDuration(text: string): number | undefined {
  let ms: number | undefined
  const rest = text.replace(/(\d*\.\d+|\d+) ?(ms|min|[smhd]) */giy, (_, amount, unit: string) => {
    ms = (ms ?? 0) + Number(amount) * (UNIT_MS[unit.toLowerCase().replace('min', 'm')] ?? 0)
    return ''
  })
  // Rounding removes only the error of binary fractions, so `0.5ms` is still not a whole number.
  return ms === undefined || rest ? undefined : Number(ms.toFixed(6))
}

/** The text of an argument in milliseconds, with any unit converted. */
export const inMilliseconds = (text: string): string => String(parseDuration(text.trim()) ?? text)

/** The parser of a flag whose name has no unit, so that its value needs one. */
export const duration = (flag: string) => (text: string) => {
  const ms = text.trim() === '0' ? 0 : parseDuration(text.trim())
  if (ms !== undefined) return Math.ceil(ms)
  throw new ClawError('invalid_argument', `${flag}: "${text}" needs a unit. Write 30s, 10m or 2h.`)
}
