import type { CapabilityDefinition, Commands } from '@claw/core'
import { checkBytes, describeMaxBytes } from '../bus.js'
import { textRule, textTargets } from './text-rule.js'

const hasValue = (table: object) => Object.values(table).some((value) => value !== undefined)

export const serialCapability: CapabilityDefinition = {
  name: 'serial',
  commands: {
    read: { inspect: () => ({ effect: 'read', passive: true }) },
    write: {
      inspect({ bytes, paceMs }: Commands['serial.write']['params'], { capabilities }) {
        checkBytes(bytes)
        const targets = capabilities.serial?.console ? 'device' : textTargets(bytes, paceMs)
        return { effect: 'write', targets }
      },
    },
    control: {
      inspect({ settings = {}, ...lines }: Commands['serial.control']['params'], device) {
        const targets = device.capabilities.serial?.console ? 'device' : undefined
        if (hasValue(lines)) return { effect: 'write', targets }
        // A change of rate can restart a board: 1200 baud sends many to their boot loader.
        return hasValue(settings) ? { effect: 'adjust', targets } : { effect: 'read' }
      },
    },
  },
  ruleKeys: { text: textRule },
  describe: describeMaxBytes,
}
