import { ClawError, type Pin, type PinCapability } from '@claw/core'

export const BUTTON = 12
const LED = 13

const NICKNAMES: Record<number, string> = {
  [BUTTON]: 'BUTTON',
  [LED]: 'LED',
  26: 'A0',
  27: 'A1',
  28: 'A2',
  29: 'A3',
}

const RANGES = { gpio: [0, 31], adc: [26, 29], pwm: [0, 15] } as const

export const pinName = (line: number): string => `GPIO${line}`

/** The pins that have this capability, under all their names. */
export function listPins(capability: PinCapability): Pin[] {
  const [first, last] = RANGES[capability]
  return Array.from({ length: last - first + 1 }, (_, index) => {
    const line = first + index
    const nickname = NICKNAMES[line]
    return { name: pinName(line), aliases: nickname ? [`${line}`, nickname] : [`${line}`] }
  })
}

/** The line number of a pin, given as that number or by its canonical name. */
export function lineOf(pin: number | string, capability: PinCapability): number {
  const [first, last] = RANGES[capability]
  const line = typeof pin === 'number' ? pin : Number(/^GPIO(\d+)$/.exec(pin)?.[1])
  if (Number.isInteger(line) && line >= first && line <= last) return line
  throw new ClawError(
    'invalid_argument',
    `there is no ${capability.toUpperCase()} pin ${pin}. Use ${pinName(first)} to ${pinName(last)}.`,
  )
}

/** How a bank's lines are named. A twin's go by the real board's names. */
export interface PinNaming {
  lineOf: typeof lineOf
  pinName: typeof pinName
}
