import type { CapabilityDefinition, Commands } from '@claw/core'
import { pinRuleKeys } from '../gpio/holds.js'
import { badResponse } from '../responses.js'

export const adcCapability: CapabilityDefinition = {
  name: 'adc',
  pins: { drives: false },
  commands: {
    read: {
      inspect(params: Commands['adc.read']['params'], device) {
        const pin = device.pin(params.pin, 'adc').name
        return { effect: 'read', targets: [{ pins: pin }], params: { pin } }
      },
      checkResponse(response?: Commands['adc.read']['response']) {
        if (!Number.isFinite(response?.volts))
          throw badResponse('no voltage: { volts } must be a number')
      },
    },
  },
  ruleKeys: pinRuleKeys,
}
