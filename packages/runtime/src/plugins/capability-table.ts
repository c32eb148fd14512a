import type {
  AnyCommand,
  CapabilityDefinition,
  CommandDefinition,
  DeviceView,
  Hold,
  RuleKey,
} from '@claw/core'
import { standardCapabilities } from '@claw/tools'
import type { PolicyReach } from '../policy/reach.js'

/** A Command as it will be sent, and what it does, whichever tool made it. */
export interface Inspected {
  readonly command: AnyCommand
  readonly reach: PolicyReach
  /** It is a write that needs `confirm`, and not only policy's permission. */
  readonly needsConfirm: boolean
  readonly passive: boolean
  readonly holds: readonly Hold[]
  readonly tidies: boolean
}

const UNKNOWN_COMMAND: CommandDefinition = {
  inspect: () => ({ effect: 'write', targets: 'device' }),
}

/** The capabilities of the built-in tools and of the loaded plugins. */
export class CapabilityTable {
  readonly all: CapabilityDefinition[] = []
  readonly #owners = new Map<string, string>()
  readonly #commands = new Map<string, { capability: string; definition: CommandDefinition }>()

  constructor() {
    for (const definition of standardCapabilities) this.add(definition, 'claw')
  }

  /** Several boards may each bring the capability of one plugin, their `owner`. */
  clashes({ name }: CapabilityDefinition, owner: string): boolean {
    return (this.#owners.get(name) ?? owner) !== owner
  }

  add(capability: CapabilityDefinition, owner: string): void {
    if (this.#owners.has(capability.name)) return
    this.#owners.set(capability.name, owner)
    this.all.push(capability)
    for (const [key, definition] of Object.entries(capability.commands)) {
      const name = key.includes('/') ? key : `${capability.name}.${key}`
      if (!this.#commands.has(name))
        this.#commands.set(name, { capability: capability.name, definition })
    }
  }

  /** The definitions of what this device can do. */
  of({ capabilities }: Pick<DeviceView, 'capabilities'>): CapabilityDefinition[] {
    return this.all.filter(({ name }) => limitsOf(capabilities, name))
  }

  /** Capabilities may share a key. On a device, the meaning is that of its own capability. */
  ruleKey(key: string, device?: DeviceView): RuleKey | undefined {
    const candidates = device ? [...this.of(device), ...this.all] : this.all
    return candidates.find(({ ruleKeys = {} }) => Object.hasOwn(ruleKeys, key))?.ruleKeys?.[key]
  }

  inspect(given: AnyCommand, device: DeviceView): Inspected {
    const { capability, definition = UNKNOWN_COMMAND } = this.#commands.get(given.name) ?? {}
    const inspection = definition.inspect(given.params as never, device)
    const { effect, targets = [], params, amounts, holds = [] } = inspection
    return {
      command: params ? { name: given.name, params: { ...given.params, ...params } } : given,
      reach: { writes: effect !== 'read', capability, targets, amounts },
      // A definition in plain JavaScript may name no effect, and then it writes.
      needsConfirm: effect !== 'read' && effect !== 'adjust',
      passive: inspection.passive === true,
      holds,
      tidies: inspection.tidies === true,
    }
  }

  /** The Commands in groups, each with the one Command that does the work of its group. */
  merge(commands: readonly AnyCommand[]): { merged: AnyCommand; parts: AnyCommand[] }[] {
    return commands.flatMap((command) => {
      const { name } = command
      const definition = this.#commands.get(name)?.definition
      if (!definition?.merge) return { merged: command, parts: [command] }
      const parts = commands.filter((other) => other.name === name)
      if (parts[0] !== command) return []
      const params = definition.merge(parts.map((part) => part.params as never))
      return { merged: { name, params }, parts }
    })
  }
}

/** A device's entry for a capability that the types may not know. */
export const limitsOf = (capabilities: object, name: string): object | undefined =>
  Object.hasOwn(capabilities, name) ? (capabilities as Record<string, object>)[name] : undefined
