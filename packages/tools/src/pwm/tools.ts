import { arg, defineTool } from '@claw/core'
import { pinTitle, rounded } from '../pin-text.js'
import { ok } from '../result.js'

const waveform = (frequencyHz: number, duty: number) =>
  `${rounded(frequencyHz)} Hz, ${rounded(duty * 100)}% high`

export const pwmSet = defineTool({
  name: 'pwm_set',
  description: 'Start or change PWM on a pin, and return the actual values. gpio_write stops it.',
  parameters: arg.object({
    pin: arg.pin(),
    frequency_hz: arg.number().map((hz, refuse) => (hz > 0 ? hz : refuse('it must be above 0.'))),
    duty: arg.number({ max: 1 }).describe('Fraction of each period spent high, 0 to 1'),
  }),
  effect: 'write',
  needs: 'pwm',
  touches(args, scope) {
    const pin = scope.pin(args.pin, 'pwm')
    const summary = `${pinTitle(pin)} runs PWM at ${waveform(args.frequency_hz, args.duty)}`
    return { pins: [pin.name], summary }
  },
  async execute(args, context) {
    const pin = context.pin(args.pin, 'pwm')
    const params = { pin: pin.name, frequencyHz: args.frequency_hz, duty: args.duty }
    const { frequencyHz, duty } = await context.send({ name: 'pwm.set', params })
    const output = `${pinTitle(pin)} runs PWM at ${waveform(frequencyHz, duty)}`
    return ok(output, { pin: pin.name, frequency_hz: frequencyHz, duty })
  },
})
