import { arg } from '@claw/core'

const signed = arg.number({ min: -Number.MAX_SAFE_INTEGER })

/** Volts or amps: a number, or text with its unit, such as "3.3 V" or "500mA". */
export const quantity = (unit: 'V' | 'A') => {
  const withUnit = new RegExp(`^([^a-z]+)(m?)[${unit}${unit.toLowerCase()}]$`)
  return arg.custom({ type: 'number' }, (value) => {
    const [, digits, milli] = (typeof value === 'string' && withUnit.exec(value.trim())) || []
    return signed.parse(digits ?? value) / (milli ? 1000 : 1)
  })
}

/** Without the noise of binary fractions, and without a negative zero. */
export const tidy = (value: number): number => Number(value.toFixed(6)) + 0

/** Rounds toward zero, so that a value within a limit stays within it. */
export const toStep = (value: number, step: number): number =>
  tidy(Math.trunc(value / step + Math.sign(value) * 1e-9) * step)
