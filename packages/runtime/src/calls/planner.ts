import { arg, type Bench, ClawError, type Parsed, type Tool } from '@claw/core'
import type { Device } from '../devices/device.js'
import type { DeviceChoice } from '../devices/device-choice.js'
import type { CapabilityTable } from '../plugins/capability-table.js'
import type { Hooks } from '../plugins/hooks.js'
import {
  type Implementation,
  type Listing,
  needsDevice,
  needsOf,
  takesBackground,
} from '../tools/implementation.js'
import type { ToolEntry, ToolRegistry } from '../tools/tool-registry.js'
import { Invalid, isTable, Validator } from '../validator.js'
import { atStep, type batchParameters } from './batch-schema.js'
import { reachOf } from './footprint.js'
import { onDevice } from './result.js'
import { createScope } from './scope.js'
import type { BatchStep, Plan, Step } from './step.js'

type Table = Record<string, unknown>

/** The arguments that are the runtime's, whatever the tool. */
const COMMON = ['device', 'confirm']

const background = new Validator(arg.object({ background: arg.boolean().default(false) }))

function deviceArgument({ device }: Table): string | undefined {
  if (typeof device === 'string' || typeof device === 'number') return String(device)
  if (device == null) return undefined
  throw new ClawError('invalid_argument', 'device: give the name of a device from device_list.')
}

async function parse<T>(name: string, validator: Validator<T>, given: Table): Promise<T> {
  try {
    return await validator.parse(given, COMMON)
  } catch (error) {
    if (!(error instanceof Invalid)) throw error
    throw new ClawError('invalid_argument', `${name}: ${error.message}`)
  }
}

const parseFor = ({ tool, validator }: Listing, given: Table) => parse(tool.name, validator, given)

/** A step of a service tool, which reaches no hardware itself. */
export const serviceStep = (implementation: Implementation, given: object): Step => ({
  implementation,
  given,
  args: given,
  tools: [implementation.tool.name],
  writes: false,
  reach: { writes: false, targets: [] },
})

/** Checks a call's arguments, picks its devices, and learns what it will reach. It does no I/O. */
export class Planner {
  constructor(
    private readonly tools: ToolRegistry,
    private readonly choice: DeviceChoice,
    private readonly capabilities: CapabilityTable,
    private readonly hooks: Hooks,
    private readonly bench: Bench,
  ) {}

  async plan(tool: string, args: unknown): Promise<Plan> {
    const entry = this.tools.find(tool)
    if (!isTable(args))
      throw new ClawError('invalid_argument', `${tool}: the arguments must be an object.`)
    let given = args
    if (args.background != null && this.tools.listingsOf(entry).every(takesBackground)) {
      const { background: value, ...rest } = args
      const { background: wanted } = await parse(tool, background, { background: value })
      if (wanted) return { tool, given, steps: [this.#handOver(tool, rest)] }
      given = rest
    }
    if (!entry.batch) return { tool, given, steps: [await this.#planStep(tool, entry, given)] }

    const parsed = (await parseFor(entry.batch, given)) as Parsed<typeof batchParameters>
    const planned = await this.#planBatch([...parsed.steps, ...parsed.finally])
    const batch = { steps: planned, finally: planned.splice(parsed.steps.length) }
    const steps = [...batch.steps, ...batch.finally].filter((step) => typeof step !== 'number')
    return { tool, given, steps, batch }
  }

  /** The step that gives a call to the plugin that runs work in the background. */
  #handOver(name: string, args: Table): Step {
    const [start] = this.hooks.background
    if (!start) throw new ClawError('unsupported', 'this bench cannot run work in the background.')
    const tool: Tool = {
      name,
      description: '',
      parameters: {},
      effect: 'read',
      execute: (_, context) => start({ tool: name, args }, context),
    }
    return serviceStep({ tool, validator: background, kind: 'service' }, args)
  }

  async #planBatch(steps: Parsed<typeof batchParameters>['steps']): Promise<BatchStep[]> {
    const planned: BatchStep[] = []
    for (const [index, each] of steps.entries()) {
      try {
        if (typeof each === 'number') planned.push(each)
        else planned.push(await this.#planStep(each.tool, this.tools.find(each.tool), each.args))
      } catch (error) {
        throw atStep(index, error)
      }
    }
    return planned
  }

  async #planStep(name: string, entry: ToolEntry, given: Table): Promise<Step> {
    const { implementation, args: parsed, device } = await this.#route(name, entry, given)
    const { tool } = implementation
    const scope = createScope(this.bench, device)
    try {
      const args = tool.prepare ? await tool.prepare(parsed, scope) : parsed
      const effect = typeof tool.effect === 'function' ? tool.effect(args, scope) : tool.effect
      const step = { implementation, given, args, device, writes: effect !== 'read' }
      const footprint = tool.touches?.(args, scope)
      const { actsAs, files, makesSafe } = footprint ?? {}
      // A person is shown the arguments, and not what `prepare` made of them.
      const summary = footprint?.summary ?? (tool.prepare && JSON.stringify(given))
      if (actsAs) this.tools.checkOn(actsAs)
      const reach = reachOf(footprint, step, this.capabilities)
      return { ...step, tools: actsAs ? [name, actsAs] : [name], reach, summary, files, makesSafe }
    } catch (error) {
      throw onDevice(device, error)
    }
  }

  /** Picks the device, and with it the implementation. A shared tool checks its arguments first. */
  async #route(name: string, { shared, owners }: ToolEntry, given: Table) {
    const pick = (wanted = deviceArgument(given)) =>
      this.choice.pick({
        purpose: `do ${name}`,
        fits: (device) =>
          owners.has(device) ||
          (shared !== undefined &&
            (!needsDevice(shared.tool) || this.tools.canServe(device, shared.tool))),
        needs: shared && needsOf(shared.tool),
        name: wanted,
        pin: given.pin,
      })

    const asShared = async (implementation: Implementation, picked?: Device) => {
      const { tool } = implementation
      const args = await parseFor(implementation, given)
      if (typeof tool.device !== 'function') {
        const bound = tool.device !== false && needsDevice(tool)
        return { implementation, args, device: bound ? (picked ?? pick()) : undefined }
      }
      const named = tool.device(args, this.bench)
      return { implementation, args, device: named === false ? undefined : pick(named) }
    }

    // A tool that finds its own device, from a chip's name say, goes first unless one is named.
    const findsItsOwn = typeof shared?.tool.device === 'function' && given.device == null
    if (shared && owners.size === 0) return asShared(shared)
    const routed = findsItsOwn ? await asShared(shared).catch(() => undefined) : undefined
    if (routed && !(routed.device && owners.has(routed.device))) return routed
    const device = routed?.device ?? pick()
    const implementation = owners.get(device)
    if (implementation)
      return { implementation, args: await parseFor(implementation, given), device }
    if (shared) return asShared(shared, device)
    throw device.trouble ?? new ClawError('unsupported', `${device.name} cannot do ${name}.`)
  }
}
