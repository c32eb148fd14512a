import { type Bench, ClawError, type ToolScope } from '@claw/core'
import type { BenchDevice } from './bench-device.js'

/** What tools see of a bench with these devices, and with no config. */
export function createBench(devices: () => BenchDevice[]): Bench {
  return {
    chips: [],
    drivers: [],
    devices: () => devices().map(({ info }) => info),
    findDevice(needs, name) {
      const fitting = devices().filter(({ capabilities }) => capabilities[needs])
      return chooseDevice(fitting, name, `has ${needs}`).info
    },
  }
}

/** The device of that name, or else the only one. */
export function chooseDevice(devices: BenchDevice[], name: unknown, which = 'exists'): BenchDevice {
  const [device, another] = devices.filter((each) => (name ?? each.name) === each.name)
  if (device && !another) return device
  const names = devices.map((each) => each.name).join(', ')
  if (!names) throw new ClawError('unsupported', `no device ${which}.`)
  throw new ClawError('invalid_argument', `device must be one of: ${names}.`)
}

export function required(device: BenchDevice | undefined): BenchDevice {
  if (device) return device
  throw new ClawError(
    'unsupported',
    `this tool has no device. Give it "needs", such as needs: 'gpio', or return it from a device's tools().`,
  )
}

export const createScope = (bench: Bench, device?: BenchDevice): ToolScope => ({
  ...bench,
  device: device?.info,
  capability: (name) => required(device).capability(name),
  pin: (name, kind) => required(device).pin(name, kind),
  registerBytes: () => undefined,
})
