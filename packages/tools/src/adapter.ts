import {
  type Bench,
  type Capability,
  ClawError,
  type Field,
  type Tool,
  type ToolResult,
} from '@claw/core'
import { describeDetails } from './device-text.js'
import { ok } from './result.js'

/** What an action stands for: the standard tool's call on a device. */
export interface Forward {
  device: string
  tool: Tool
  args: unknown
  /** It needs no `confirm` here, though the standard tool does. */
  adjusts?: boolean
}

export const forward = <Args>(device: string, tool: Tool<Args>, args: Args): Forward => ({
  device,
  tool,
  args,
})

function listDevices(bench: Bench, capability: Capability, key: string): ToolResult {
  const able = bench.devices().filter(({ capabilities }) => capabilities[capability])
  const devices = able.filter(({ capabilities }) => !Object(capabilities[capability]).secondary)
  const lines = devices.map(({ name, state, details }) =>
    [`${name}: ${state}`, describeDetails(details)].filter(Boolean).join('; '),
  )
  const entries = devices.map(({ name, state, details }) => ({ ...details, name, state }))
  return ok(lines.join('\n') || whyNone(bench, capability), { [key]: entries })
}

/** An empty list may only mean that the board's plugin did not load. The bench knows. */
function whyNone(bench: Bench, capability: Capability): string {
  try {
    return bench.findDevice(capability).name
  } catch (error) {
    return ClawError.from(error).message
  }
}

/** A tool in PicoClaw's style, whose `action` lists devices or stands for a standard tool. */
export function defineAdapter(adapter: {
  name: Capability
  description: string
  /** Returns undefined for the action that lists. */
  parameters: Field<Forward | undefined>
  /** The list's key in `data`. */
  listKey: string
}): Tool<Forward | undefined> {
  const { name, description, parameters, listKey } = adapter
  return {
    name,
    description,
    parameters,
    device: (call, bench) => (call ? bench.findDevice(name, call.device).name : false),
    effect(call, scope) {
      if (!call || call.adjusts) return 'read'
      const { effect } = call.tool
      return typeof effect === 'function' ? effect(call.args, scope) : effect
    },
    touches(call, scope) {
      if (!call) return undefined
      const footprint = call.tool.touches?.(call.args, scope)
      return { ...footprint, adjusts: call.adjusts || footprint?.adjusts, actsAs: call.tool.name }
    },
    execute: async (call, context) =>
      call ? call.tool.execute(call.args, context) : listDevices(context, name, listKey),
  }
}
