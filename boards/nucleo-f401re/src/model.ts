import { arg, type Parsed } from '@claw/core'
import { type BoardModel, type BoardPin, lineFields } from '@claw/line-protocol'

export const BOARD_TYPE = 'nucleo-f401re'
export const FIRMWARE = { name: 'claw-nucleo-f401re', mend: 'Run nucleo_flash.' }

/** D2 to D15. D0 and D1 are the serial port, and the debug pins are not on the header. */
const DIGITAL_PADS = 'PA10 PB3 PB5 PB4 PB10 PA8 PA9 PC7 PB6 PA7 PA6 PA5 PB9 PB8'.split(' ')
const ANALOG_PADS = 'PA0 PA1 PA4 PB0 PC1 PC0'.split(' ')
/** The numbers that requests carry. */
const NUMBERS = { D2: 2, LED: 13, A0: 16, BUTTON: 22 }

const PINS: BoardPin[] = [
  ...DIGITAL_PADS.map((pad, index) => {
    const number = NUMBERS.D2 + index
    const aliases = [String(number), pad, ...(number === NUMBERS.LED ? ['LED', 'LD2'] : [])]
    return { name: `D${number}`, aliases, number, pwm: true }
  }),
  ...ANALOG_PADS.map((pad, adc) => ({
    name: `A${adc}`,
    aliases: [pad],
    number: NUMBERS.A0 + adc,
    adc,
    adcAliases: [String(adc)],
  })),
  { name: 'PC13', aliases: ['BUTTON', 'B1'], number: NUMBERS.BUTTON },
]

export const settings = arg.object({
  ...lineFields(),
  claw_firmware_only: arg.boolean().default(false),
  console: arg.boolean().optional(),
})

export const describeBoard = ({
  claw_firmware_only,
  console,
}: Parsed<typeof settings>): BoardModel => ({
  boardType: BOARD_TYPE,
  pins: PINS,
  firmware: { ...FIRMWARE, required: claw_firmware_only },
  console: console === false ? undefined : { despiteGuards: console === true },
})
