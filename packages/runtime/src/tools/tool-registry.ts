import { type Bench, ClawError, nearest, type Tool, type ToolInfo } from '@claw/core'
import { adapterTools, standardTools } from '@claw/tools'
import { batchListing } from '../calls/batch-schema.js'
import { whyOff } from '../config/switches.js'
import type { Device } from '../devices/device.js'
import { limitsOf } from '../plugins/capability-table.js'
import { checkTool } from '../plugins/manifest.js'
import type { PluginEntry } from '../plugins/plugin-entry.js'
import type { PluginLoader } from '../plugins/plugin-loader.js'
import { Validator } from '../validator.js'
import { advertise } from './advertise.js'
import {
  type Implementation,
  isOperatorTool,
  type Listing,
  needsDevice,
  needsOf,
  STOP,
} from './implementation.js'

const TYPO_EDITS = 3

/** All that answers to one name. */
export interface ToolEntry {
  shared?: Implementation
  owners: Map<Device, Implementation>
  /** In place of the others, for the one name that is run as a plan. */
  batch?: Listing
}

/** Every tool by name, and which of them are listed. The list only grows. */
export class ToolRegistry {
  readonly #entries = new Map<string, ToolEntry>()
  readonly #listed = new Map<string, ToolInfo>()
  readonly #listeners = new Set<() => void>()
  readonly #available = new Set<string>()
  /** The tools whose `serves` has accepted a device. */
  readonly #served = new Set<Tool>()
  /** What each device last brought, to tell a change from a mere round of discovery. */
  readonly #seen = new WeakMap<Device, unknown[]>()

  constructor(
    private readonly plugins: PluginLoader,
    private readonly switches: Map<string, boolean>,
    private readonly bench: Bench,
  ) {}

  /** Takes in the runtime's services, the standard tools and the plugins' tools. */
  load(services: readonly Tool[]): void {
    for (const tool of services) this.#share({ ...this.#implement(tool), kind: 'service' })
    const validator = new Validator(batchListing.parameters)
    this.#entry(batchListing.name).batch = { tool: batchListing, validator, kind: 'shared' }
    for (const tool of [...standardTools, ...adapterTools]) this.#share(this.#implement(tool))
    for (const entry of this.plugins.entries) this.#addPlugin(entry)
    this.#relist()
  }

  /** Takes in a tool that a running plugin has added. */
  addService(tool: Tool, options: unknown): void {
    checkTool({ ...tool, name: tool.name.replace(/^operator\//, '') })
    if (this.#entries.has(tool.name)) return
    this.#share({ ...this.#implement(tool), options, kind: 'service' })
    this.#relist([tool.name])
  }

  /** It works even when it is switched off, which only hides it. */
  get stop(): Implementation {
    return this.#entry(STOP).shared as Implementation
  }

  isService(name: string): boolean {
    return this.#entries.get(name)?.shared?.kind === 'service'
  }

  listingsOf({ batch, shared, owners }: ToolEntry): Listing[] {
    return [batch ?? shared ?? [], ...owners.values()].flat()
  }

  canServe(device: Device, tool: Tool): boolean {
    if (tool.serves) return tool.serves(device.info, this.bench)
    return needsOf(tool).some((capability) => limitsOf(device.capabilities, capability))
  }

  /** Whether a plugin's tool may name parts of the device that no capability tells of. */
  hasOwnFootprints(device: Device): boolean {
    return [...this.#entries.values()].some(({ owners, shared }) => {
      const isPlugins = shared && this.plugins.toolOptions.has(shared.tool)
      return (
        owners.has(device) ||
        (isPlugins && shared.tool.touches && this.canServe(device, shared.tool))
      )
    })
  }

  get listed(): ToolInfo[] {
    return [...this.#listed.values()]
  }

  /** Listed or not. */
  get names(): string[] {
    return [...this.#entries.keys()]
  }

  onChanged(listener: () => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  find(name: string): ToolEntry {
    const entry = this.#entries.get(name)
    if (!entry && this.plugins.realTools.has(name)) {
      throw new ClawError(
        'unknown_tool',
        `There is no tool "${name}" in a twin, because its plugin does not simulate it.`,
      )
    }
    if (!entry) {
      const guess = nearest(name, [...this.#listed.keys()], TYPO_EDITS)
      const notes = this.plugins.notes.map((note) => ` ${note}`).join('')
      const hint = guess ? ` Did you mean ${guess}?` : ''
      throw new ClawError(
        'unknown_tool',
        `There is no tool ${JSON.stringify(name.slice(0, 64))}.${hint}${notes}`,
      )
    }
    if (!this.#listed.has(name)) this.checkOn(name)
    return entry
  }

  checkOn(name: string): void {
    const reason = whyOff(name, this.switches)
    if (reason) throw new ClawError('unknown_tool', reason)
  }

  namesFor(device: Device): string[] {
    return [...this.#listed.keys()].filter((name) => {
      const entry = this.#entries.get(name)
      return (
        entry?.owners.has(device) || (entry?.shared && this.canServe(device, entry.shared.tool))
      )
    })
  }

  /** Takes in a device's capabilities and tools. A clash of names fails its plugin. */
  update(device: Device): void {
    const { peripheral, capabilities, connected, origin } = device
    const state = [peripheral, Object.keys(capabilities).join(), connected]
    if (!peripheral || !origin.plugin?.usable) return
    if (this.#seen.get(device)?.every((value, index) => value === state[index])) return
    this.#seen.set(device, state)
    try {
      const tools = peripheral.tools()
      tools.forEach(checkTool)
      const added = tools.filter((tool) => this.#entries.get(tool.name)?.shared?.tool !== tool)
      const implementations = this.#makeRoom(added, device).map((tool) => ({
        ...this.#implement(tool, origin.plugin),
        kind: 'device' as const,
      }))
      for (const implementation of implementations) {
        if (implementation.tool.device === false) this.#share(implementation)
        else this.#entry(implementation.tool.name).owners.set(device, implementation)
      }
      const before = this.#available.size + this.#served.size
      for (const [name, capability] of Object.entries(capabilities)) {
        if (capability) this.#available.add(name)
      }
      for (const { shared } of this.#entries.values()) {
        if (shared?.tool.serves?.(device.info, this.bench)) this.#served.add(shared.tool)
      }
      const grew = this.#available.size + this.#served.size > before
      this.#relist(grew ? this.names : tools.map(({ name }) => name))
    } catch (error) {
      origin.plugin.fail(error)
    }
  }

  #addPlugin(entry: PluginEntry): void {
    try {
      const implementations = this.#makeRoom(entry.usable?.tools ?? []).map((tool) =>
        this.#implement(tool, entry),
      )
      for (const implementation of implementations) this.#share(implementation)
      for (const capability of entry.usable?.offers ?? []) this.#available.add(capability)
    } catch (error) {
      entry.fail(error)
    }
  }

  #implement(tool: Tool, plugin?: PluginEntry): Implementation {
    const options = this.plugins.toolOptions.get(tool) ?? plugin?.context.options
    return { tool, validator: new Validator(tool.parameters), options, kind: 'shared' }
  }

  /** Returns the tools that keep their names, and removes those that yield to them. */
  #makeRoom(tools: readonly Tool[], device?: Device): Tool[] {
    const rivalsOf = ({ name }: Tool) => {
      const entry = this.#entries.get(name)
      return entry ? this.listingsOf(entry) : []
    }
    const kept = tools.filter(
      (tool) => !tool.yields || rivalsOf(tool).every((rival) => rival.tool.yields),
    )
    const displaces = (tool: Tool) =>
      !tool.yields && rivalsOf(tool).every((rival) => rival.tool.yields)
    for (const tool of kept) if (!displaces(tool)) this.#checkClash(tool, device)
    for (const tool of kept) if (displaces(tool)) this.#entries.delete(tool.name)
    return kept
  }

  /** Only tools on devices can share a name, since only `device` can tell them apart. */
  #checkClash(tool: Tool, device?: Device): void {
    const entry = this.#entries.get(tool.name)
    const shared = entry?.shared
    const routable =
      device && !entry?.batch && tool.device !== false && (!shared || needsDevice(shared.tool))
    // Each device of a kind may make its own copy of a tool that has no device.
    const repeated =
      device && tool.device === false && shared?.tool.description === tool.description
    if (!entry || routable || repeated) return
    throw new Error(`another tool already has the name ${tool.name}. Rename one of them.`)
  }

  #entry(name: string): ToolEntry {
    const entry = this.#entries.get(name) ?? { owners: new Map() }
    this.#entries.set(name, entry)
    return entry
  }

  #share(implementation: Implementation): void {
    this.#entry(implementation.tool.name).shared = implementation
  }

  #isUsable(tool: Tool): boolean {
    if (!needsDevice(tool) || this.#served.has(tool)) return true
    return needsOf(tool).some((need) => this.#available.has(need))
  }

  #relist(names = this.names): void {
    let changed = false
    for (const name of names) {
      const { shared, owners, batch } = this.#entry(name)
      const implementations = this.listingsOf({
        shared: shared && this.#isUsable(shared.tool) ? shared : undefined,
        owners,
        batch,
      })
      if (implementations.length === 0 || isOperatorTool(name) || whyOff(name, this.switches))
        continue
      const routed =
        owners.size > 0 ||
        (!!shared && needsDevice(shared.tool) && shared.tool.device === undefined)
      const info = advertise(name, implementations, routed)
      const before = this.#listed.get(name)
      if (before && JSON.stringify(before) === JSON.stringify(info)) continue
      this.#listed.set(name, info)
      changed = true
    }
    // Later, so that a listener that throws cannot be taken for a plugin's fault.
    if (changed) for (const listener of this.#listeners) queueMicrotask(listener)
  }
}
