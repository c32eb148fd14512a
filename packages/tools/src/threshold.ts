import { arg } from '@claw/core'

export interface Threshold {
  value: string
  above?: number
  below?: number
}

const level = arg.number({ min: -Number.MAX_SAFE_INTEGER }).optional()

/** The keys that a watch's `until` and an interlock share. */
export const thresholdFields = {
  value: arg.string(),
  // The lower bound is only there to allow negative numbers, so it is not advertised.
  above: arg.custom({ type: 'number' }, level.parse).optional(),
  below: arg.custom({ type: 'number' }, level.parse).optional(),
}

export function checkThreshold<T extends Threshold>(given: T, refuse: (why: string) => never): T {
  const { above, below } = given
  if (above === undefined && below === undefined) refuse('give "above", "below" or both.')
  if (above !== undefined && below !== undefined && below > above) {
    refuse(`every value is either above ${above} or below ${below}. Swap the two.`)
  }
  return given
}

/** True and false count as 1 and 0. Text and NaN are not numbers. */
export function toNumber(value: unknown): number | undefined {
  if (typeof value === 'boolean') return Number(value)
  return typeof value === 'number' && Number.isFinite(value) ? value : undefined
}

/** Says how the reading is past the threshold, if it is. */
export function describeCrossing({ value, above, below }: Threshold, reading: number) {
  if (above !== undefined && reading > above) return `${value} is ${reading}, above ${above}`
  if (below !== undefined && reading < below) return `${value} is ${reading}, below ${below}`
  return undefined
}

export function describeMissing(name: string, values: Record<string, unknown>): string {
  const numbers = Object.keys(values).filter((key) => toNumber(values[key]) !== undefined)
  return `the reading has no number "${name}". It has: ${numbers.join(', ') || 'none'}.`
}
