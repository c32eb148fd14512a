import type { CapabilityDefinition, Commands } from '@claw/core'
import { checkBytes, describeMaxBytes } from '../bus.js'

const hasValue = (table: object) => Object.values(table).some((value) => value !== undefined)

export const serialCapability: CapabilityDefinition = {
  name: 'serial',
  commands: {
    read: { inspect: () => ({ effect: 'read', passive: true }) },
    write: {
      inspect({ bytes }: Commands['serial.write']['params']) {
        checkBytes(bytes)
        return { effect: 'write' }
      },
    },
    control: {
      inspect({ settings = {}, ...lines }: Commands['serial.control']['params']) {
        if (hasValue(lines)) return { effect: 'write' }
        return { effect: hasValue(settings) ? 'adjust' : 'read' }
      },
    },
  },
  describe: describeMaxBytes,
}
