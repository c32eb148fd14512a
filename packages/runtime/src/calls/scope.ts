import { type Bench, ClawError, type ToolScope } from '@claw/core'
import type { Device } from '../devices/device.js'

/** A plugin's tool has asked for a device, and has not said which kind it needs. */
export const noDevice = (tool = 'this tool') =>
  new ClawError(
    'no_device',
    `${tool} has no device. In its plugin, give it "needs", such as needs: 'gpio', or return it from a device's tools().`,
  )

/** What a tool can know without I/O. Tools take these members apart, so none relies on `this`. */
export function createScope(bench: Bench, device?: Device): ToolScope {
  const required = () => {
    if (device) return device
    throw noDevice()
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
