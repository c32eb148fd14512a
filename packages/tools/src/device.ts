import {
  arg,
  type CallOrigin,
  ClawError,
  defineTool,
  type StandardTools,
  type Tool,
} from '@claw/core'
import { describeDetails } from './device-text.js'
import { ok } from './result.js'

type Data<Name extends keyof StandardTools> = StandardTools[Name]['data']

/** What only the runtime can do for the `device_*` tools. */
export interface DeviceControl {
  /** Looks for devices afresh. `notes` says what keeps others away. */
  list(): Promise<Data<'device_list'> & { notes: string[] }>
  status(name: string): Promise<Data<'device_status'>>
  /** Stops that device, or all. */
  stop(
    name?: string,
    options?: { origin?: CallOrigin; latch?: boolean },
  ): Promise<Data<'device_stop'> & { notes: string[]; failures: ClawError[] }>
  /** The device of that name or alias, else the only one. */
  find(name?: string): string
}

const device = arg.string().describe('From device_list').optional()

function describeEntry(entry: Data<'device_list'>['devices'][number]): string {
  const { name, board_type, capabilities, state, settings: _, ...details } = entry
  const kind = [board_type, capabilities.join(', ')].filter(Boolean).join(': ')
  return [`${name} (${kind}) ${state}`, describeDetails(details)].filter(Boolean).join('; ')
}

export const createDeviceTools = (control: DeviceControl): Tool[] => [
  defineTool({
    name: 'device_list',
    description: 'List the devices, with their capabilities and state. Opens none.',
    parameters: arg.object({}),
    effect: 'read',
    device: false,
    async execute() {
      const { devices, notes } = await control.list()
      const lines = devices.length > 0 ? devices.map(describeEntry) : ['No devices.']
      return ok([...lines, ...notes].join('\n'), notes.length ? { devices, notes } : { devices })
    },
  }),

  defineTool({
    name: 'device_status',
    description: "Check a device's health, and show its pins, limits, tools and held outputs.",
    parameters: arg.object({ device }),
    effect: 'read',
    device: (args) => control.find(args.device),
    passive: true,
    async execute(args) {
      const status = await control.status(control.find(args.device))
      const { settings: _, ...shown } = status
      return ok(describeDetails(shown, '\n'), status)
    },
  }),

  defineTool({
    name: 'device_stop',
    description:
      'Emergency stop: cancel all work, drive safe levels, end PWM and target power, and release ' +
      'other outputs. Needs no confirm.',
    parameters: arg.object({ device: device.describe('Default: all') }),
    effect: 'write',
    // A host must never hold an emergency stop for approval.
    hints: { destructive: false },
    device: false,
    // A stop never fails for its arguments, so they arrive unchecked.
    async execute(args: { device?: unknown; latch?: unknown }, { origin }) {
      const name = ['string', 'number'].includes(typeof args.device)
        ? String(args.device).trim()
        : ''
      const latch = args.latch === true && origin?.caller?.operator === true
      const { stopped, notes, failures } = await control.stop(name || undefined, { origin, latch })
      const [first] = failures
      const lines = [`Stopped: ${stopped.join(', ') || 'no device'}`, ...notes]
      const data = { stopped, ...(notes.length > 0 && { notes }), ...(latch && { latched: true }) }
      if (!first) return ok(lines.join('\n'), data)
      const reasons = failures.map(({ message }) => message).join('\n')
      throw new ClawError(first.code, `Not known to be safe:\n${reasons}`, data)
    },
  }),
]
