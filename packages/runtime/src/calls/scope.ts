import { type Bench, ClawError, type ToolScope } from '@claw/core'
import type { Device } from '../devices/device.js'

/** What a tool can know without I/O. Tools take these members apart, so none relies on `this`. */
export function createScope(bench: Bench, device?: Device): ToolScope {
  const required = () => {
    if (device) return device
    throw new ClawError('no_device', 'this tool has no device.')
  }
  return {
    ...bench,
    device: device?.info,
    capability(name) {
      const capability = required().capabilities[name]
      if (capability) return capability
      throw required().trouble ?? new ClawError('unsupported', `it cannot do ${name}.`)
    },
    pin: (name, capability) => required().view.pin(name, capability),
    registerBytes: (addr) => required().view.registerBytes(addr),
  }
}
