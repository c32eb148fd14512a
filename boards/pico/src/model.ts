import { arg, type Parsed } from '@claw/core'
import { type BoardModel, type BoardPin, lineFields } from '@claw/line-protocol'

const LED = 25
const FIRST_ADC_PIN = 26
/** GP23, GP24 and GP29 belong to the power supply. */
const NUMBERS = Array.from({ length: 29 }, (_, n) => n).filter((n) => n !== 23 && n !== 24)

export const USB_IDS = { vendorId: '2e8a', productIds: ['0005'] }
export const FIRMWARE = { name: 'claw-pico', mend: 'Run pico_flash.' }

function describePin(number: number): BoardPin {
  const adc = number >= FIRST_ADC_PIN ? number - FIRST_ADC_PIN : undefined
  const aliases = [String(number), `GPIO${number}`]
  if (number === LED) aliases.push('LED')
  if (adc !== undefined) aliases.push(`ADC${adc}`, `A${adc}`)
  return { name: `GP${number}`, aliases, number, adc, pwm: true }
}

const PINS = NUMBERS.map(describePin)

const busPin = (byDefault: number) =>
  arg
    .pin()
    .map((wanted, refuse) => {
      const pin = PINS.find(({ name, aliases = [] }) =>
        [name, ...aliases].includes(wanted.toUpperCase()),
      )
      return pin?.number ?? refuse('it is not one of GP0-GP22 and GP25-GP28.')
    })
    .default(byDefault)

const bus = <Shape extends Record<string, ReturnType<typeof busPin>>>(shape: Shape) =>
  arg
    .object(shape)
    .map((pins, refuse) => {
      const numbers = Object.values(pins) as number[]
      return new Set(numbers).size === numbers.length ? numbers : refuse('it has a pin twice.')
    })
    .default({})

export const settings = arg
  .object({
    ...lineFields(),
    console: arg.boolean().optional(),
    i2c_khz: arg.integer({ min: 1, max: 500 }).default(100),
    i2c_pins: bus({ sda: busPin(4), scl: busPin(5) }),
    spi_pins: bus({ sck: busPin(18), mosi: busPin(19), miso: busPin(16), cs: busPin(17) }),
  })
  .map((parsed, refuse) => {
    const shared = parsed.i2c_pins.find((pin) => parsed.spi_pins.includes(pin))
    return shared === undefined
      ? parsed
      : refuse(`GP${shared} is in both i2c_pins and spi_pins. Move one.`)
  })

export const describeBoard = ({
  i2c_khz,
  i2c_pins,
  spi_pins,
  console,
}: Parsed<typeof settings>): BoardModel => ({
  boardType: 'pico',
  pins: PINS,
  i2c: { pins: i2c_pins, hz: i2c_khz * 1000 },
  spi: { pins: spi_pins },
  firmware: FIRMWARE,
  console: console === false ? undefined : { despiteGuards: console === true },
})
