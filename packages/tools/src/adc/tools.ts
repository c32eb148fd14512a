import { arg, defineTool } from '@claw/core'
import { pinTitle, rounded } from '../pin-text.js'
import { ok } from '../result.js'

export const adcRead = defineTool({
  name: 'adc_read',
  description: 'Measure the voltage on an analog input.',
  parameters: arg.object({ pin: arg.pin() }),
  effect: 'read',
  needs: 'adc',
  touches: ({ pin }, scope) => ({ pins: [scope.pin(pin, 'adc').name] }),
  async execute(args, context) {
    const pin = context.pin(args.pin, 'adc')
    const reading = await context.send({ name: 'adc.read', params: { pin: pin.name } })
    const raw = reading.raw === undefined ? '' : ` (raw ${reading.raw})`
    const output = `${pinTitle(pin)} reads ${rounded(reading.volts)} V${raw}`
    return ok(output, { pin: pin.name, ...reading })
  },
})
