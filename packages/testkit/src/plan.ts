import type { CallOrigin, Footprint, PlannedCall, PlannedStep, Tool, ToolScope } from '@claw/core'
import type { BenchDevice } from './bench-device.js'

/** A call whose arguments were checked, and whose device was picked. */
export interface Plan {
  tool: Tool
  parsed: unknown
  device?: BenchDevice
  scope: ToolScope
  origin: CallOrigin
  step: PlannedStep
  call: PlannedCall
}

function targetsOf({ targets, addr = [], pins = [] }: Footprint): PlannedStep['targets'] {
  return targets ?? [...[addr].flat().map((addr) => ({ addr })), ...pins.map((pins) => ({ pins }))]
}

/** Asks the tool what this call will reach. Throws if the tool refuses it. */
export function describeStep(tool: Tool, parsed: unknown, scope: ToolScope): PlannedStep {
  const footprint = tool.touches?.(parsed, scope)
  const effect = typeof tool.effect === 'function' ? tool.effect(parsed, scope) : tool.effect
  return {
    tool: tool.name,
    device: scope.device?.name,
    passive: tool.passive ?? false,
    keepsReadingsTrue: tool.keepsReadingsTrue,
    writes: effect === 'write' || Boolean(footprint?.adjusts),
    targets: footprint ? targetsOf(footprint) : 'device',
  }
}
