import { type Capabilities, limits, type Pin } from '@claw/core'
import { refusal } from './replies.js'
import type { Info } from './reports.js'

export interface BoardPin extends Pin {
  /** Its number in requests. An input that is only analog has none. */
  readonly number?: number
  /** Its analog input. */
  readonly adc?: number
  /** Names that it has only as an analog input, since as a GPIO they mean another pin. */
  readonly adcAliases?: readonly string[]
  readonly pwm?: boolean
}

/** What a board's package knows before any firmware has answered. */
export interface BoardModel {
  readonly boardType: string
  /** Without protected pins. The firmware's INFO may take more away. */
  readonly pins: readonly BoardPin[]
  /** The numbers of SDA and SCL. An empty list stands for the firmware's default. */
  readonly i2c?: { readonly pins: readonly number[]; readonly hz: number }
  /** The numbers of SCK, MOSI, MISO and CS, or an empty list. */
  readonly spi?: { readonly pins: readonly number[] }
  /** Firmware that gives another name is refused, with the fix. */
  readonly firmware?: {
    readonly name: string
    readonly mend: string
    /** Also refuses firmware that gives no name, where nothing else proves the board. */
    readonly required?: boolean
  }
  /**
   * While it runs another program, the serial tools work on its port. `despiteGuards` allows that
   * even if its pins have safe levels or policy rules.
   */
  readonly console?: { readonly despiteGuards: boolean }
}

/** What firmware with no INFO can be trusted with. */
export const withoutExtensions = (
  { i2c, spi, ...model }: BoardModel,
  adc: boolean,
): BoardModel => ({
  ...model,
  pins: model.pins.map((pin) => ({ ...pin, pwm: false, adc: adc ? pin.adc : undefined })),
})

/** What both the board and its firmware have. */
export function refine(model: BoardModel, info: Info): BoardModel {
  const among = (known: readonly number[], n?: number) => known.find((each) => each === n)
  const bus = <Bus extends { pins: readonly number[] }>(own: Bus | undefined, pins: Bus['pins']) =>
    own && pins.length > 0 ? { ...own, pins: own.pins.length > 0 ? own.pins : pins } : undefined
  return {
    ...model,
    pins: model.pins.map((pin) => ({
      ...pin,
      number: among(info.gpio, pin.number),
      adc: among(info.adc, pin.adc),
      pwm: pin.pwm && among(info.pwm, pin.number) !== undefined,
    })),
    i2c: bus(model.i2c, info.i2c),
    spi: bus(model.spi, info.spi),
  }
}

export const namePins = (model: BoardModel, numbers: readonly number[]): string[] =>
  numbers.map((n) => model.pins.find((pin) => pin.number === n)?.name ?? String(n))

const NUMBERS = {
  gpio: (pin: BoardPin) => pin.number,
  adc: (pin: BoardPin) => pin.adc,
  pwm: (pin: BoardPin) => (pin.pwm ? pin.number : undefined),
}

/** The number that requests of this kind use for the pin. */
export function numberOf(model: BoardModel, name: string, use: keyof typeof NUMBERS): number {
  const pin = model.pins.find((each) => each.name === name)
  const number = pin && NUMBERS[use](pin)
  if (number !== undefined) return number
  throw refusal(
    'invalid_argument',
    `this board or its firmware has no ${use.toUpperCase()} on pin ${name}. device_status lists its pins.`,
  )
}

export function describeCapabilities(model: BoardModel, firmwareBytes = Infinity): Capabilities {
  const pinsFor = (use: keyof typeof NUMBERS) => {
    const pins = model.pins
      .filter((pin) => NUMBERS[use](pin) !== undefined)
      .map(({ name, aliases, adcAliases }) => ({
        name,
        aliases: use === 'adc' && adcAliases ? [...(aliases ?? []), ...adcAliases] : aliases,
      }))
    return pins.length > 0 && { [use]: { pins } }
  }
  const maxBytes = Math.min(firmwareBytes, limits.transferBytes)
  return {
    ...(model.i2c && { i2c: { maxBytes, pins: namePins(model, model.i2c.pins) } }),
    ...(model.spi && { spi: { maxBytes, pins: namePins(model, model.spi.pins) } }),
    ...pinsFor('gpio'),
    ...pinsFor('adc'),
    ...pinsFor('pwm'),
  }
}
