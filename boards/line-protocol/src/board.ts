import { arg, defineBoard } from '@claw/core'
import { anchorPort, claimPort } from '@claw/serial'
import type { BoardPin } from './model.js'
import { createLinePeripheral } from './peripheral.js'
import { lineFields } from './settings.js'

const PINS = 256
const ANALOG_INPUTS = 32

/**
 * Every pin that a request can name, until the firmware says which it has. A pin is only its
 * number: D1 is pin 1 on an Uno and pin 5 on a NodeMCU.
 */
const anyPins = (): BoardPin[] => [
  ...Array.from({ length: PINS }, (_, number) => ({ name: String(number), number, pwm: true })),
  ...Array.from({ length: ANALOG_INPUTS }, (_, adc) => ({
    name: `A${adc}`,
    aliases: [String(adc)],
    adc,
  })),
]

export const board = defineBoard({
  type: 'line-protocol',
  settings: arg.object({
    ...lineFields(),
    i2c_khz: arg.integer({ min: 1, max: 1000 }).default(100),
  }),
  claims: (settings, context) => claimPort(anchorPort(settings, context)),
  create: (found, context) =>
    createLinePeripheral(found, context, {
      boardType: 'line-protocol',
      pins: anyPins(),
      i2c: { pins: [], hz: found.settings.i2c_khz * 1000 },
      spi: { pins: [] },
    }),
})
