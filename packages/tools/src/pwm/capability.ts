import type { CapabilityDefinition, Commands } from '@claw/core'
import { pinHold, pinRuleKeys } from '../gpio/holds.js'

export const pwmCapability: CapabilityDefinition = {
  name: 'pwm',
  pins: { drives: false },
  commands: {
    set: {
      inspect({ pin: given, duty }: Commands['pwm.set']['params'], device) {
        const pin = device.pin(given, 'pwm')
        const steady = duty === 0 ? 'low' : 'high'
        return {
          effect: 'write',
          targets: [{ pins: pin.name }],
          params: { pin: pin.name },
          holds: [pinHold(device, pin, duty > 0 && duty < 1 ? 'pwm' : steady)],
        }
      },
    },
  },
  ruleKeys: pinRuleKeys,
}
