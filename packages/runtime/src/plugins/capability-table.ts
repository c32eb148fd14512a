import {
  type AnyCommand,
  type CapabilityDefinition,
  ClawError,
  type CommandDefinition,
  type DeviceView,
  type Hold,
  type RuleKey,
  suggest,
} from '@claw/core'
import { standardCapabilities } from '@claw/tools'
import { checkTargets, type PolicyReach } from '../policy/reach.js'
import { checkInspection } from './capability-checks.js'

/** A Command as it will be sent, and what it does, whichever tool made it. */
export interface Inspected {
  readonly command: AnyCommand
  readonly reach: PolicyReach
  /** It is a write that needs `confirm`, and not only policy's permission. */
  readonly needsConfirm: boolean
  readonly passive: boolean
  readonly holds: readonly Hold[]
  readonly tidies: boolean
  readonly checkResponse?: CommandDefinition['checkResponse']
}

const BUILT_IN = 'claw'

const UNKNOWN_COMMAND: CommandDefinition = {
  inspect: () => ({ effect: 'write', targets: 'device' }),
}

/** The capabilities of the built-in tools and of the loaded plugins. */
export class CapabilityTable {
  readonly all: CapabilityDefinition[] = []
  readonly #owners = new Map<string, string>()
  readonly #commands = new Map<string, { capability: string; definition: CommandDefinition }>()
  readonly #declared = {
    /** Each key, and the capabilities that have it. */
    ruleKeys: new Map<string, CapabilityDefinition[]>(),
    amounts: new Set<string>(),
  }

  constructor() {
    for (const definition of standardCapabilities) this.add(definition, BUILT_IN)
  }

  /** Several boards may each bring the capability of one plugin, their `owner`. */
  clashes({ name }: CapabilityDefinition, owner: string): boolean {
    return (this.#owners.get(name) ?? owner) !== owner
  }

  add(capability: CapabilityDefinition, owner: string): void {
    if (this.#owners.has(capability.name)) return
    this.#owners.set(capability.name, owner)
    this.all.push(capability)
    const { ruleKeys, amounts } = this.#declared
    for (const key of Object.keys(capability.ruleKeys ?? {}))
      ruleKeys.set(key, [...(ruleKeys.get(key) ?? []), capability])
    for (const name of capability.amounts ?? []) amounts.add(name)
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
    const owners = this.#declared.ruleKeys.get(key) ?? []
    const own = device && owners.find(({ name }) => limitsOf(device.capabilities, name))
    return (own ?? owners[0])?.ruleKeys?.[key]
  }

  /** No rule can match a misspelt name, so a plugin with one would get past policy. */
  checkNames({ targets, amounts }: PolicyReach): void {
    if (amounts) this.#checkDeclared(amounts, 'amounts')
    if (targets === 'device') return
    for (const target of targets) this.#checkDeclared(target, 'ruleKeys')
  }

  #checkDeclared(table: object, member: 'ruleKeys' | 'amounts'): void {
    const declared = this.#declared[member]
    for (const name in table) {
      if (declared.has(name)) continue
      const cause = `a plugin reports "${name}" to policy, but no capability has it in ${member}.`
      throw new ClawError('internal', `${cause} ${suggest(name, [...declared.keys()])}`)
    }
  }

  inspect(given: AnyCommand, device: DeviceView): Inspected {
    if (typeof given?.name !== 'string') {
      throw new ClawError('internal', "a tool's send() takes one object: { name, params }.")
    }
    const { capability, definition } = this.#commands.get(given.name) ?? this.#unknown(given.name)
    const inspection = checkInspection(
      given.name,
      definition.inspect(given.params as never, device),
    )
    const { effect, targets = [], params, amounts, holds = [] } = inspection
    return {
      command: params ? { name: given.name, params: { ...given.params, ...params } } : given,
      reach: { writes: effect !== 'read', capability, targets: checkTargets(targets), amounts },
      // A definition in plain JavaScript may name no effect, and then it writes.
      needsConfirm: effect !== 'read' && effect !== 'adjust',
      passive: inspection.passive === true,
      holds,
      tidies: inspection.tidies === true,
      checkResponse: definition.checkResponse,
    }
  }

  /** A misspelt Command of a plugin's capability would get past its ceilings. */
  #unknown(name: string): { capability?: string; definition: CommandDefinition } {
    const [prefix = ''] = name.split('.')
    if (name.includes('/') || (this.#owners.get(prefix) ?? BUILT_IN) === BUILT_IN)
      return { definition: UNKNOWN_COMMAND }
    const fix = suggest(name, [...this.#commands.keys()])
    throw new ClawError('internal', `the capability ${prefix} does not define ${name}. ${fix}`)
  }

  /** The Commands that make this device safe. A definition that fails takes nothing from the others. */
  safeStateOf(device: DeviceView): { commands: AnyCommand[]; failure?: unknown } {
    const commands: AnyCommand[] = []
    let failure: unknown
    for (const { name, safeState } of this.all) {
      // A board may list its pins only after a handshake, and the config has their safe levels.
      const applies = this.#owners.get(name) === BUILT_IN || limitsOf(device.capabilities, name)
      if (!safeState || !applies) continue
      try {
        const own = safeState(device)
        if (Array.isArray(own)) commands.push(...own)
        else throw new Error(`safeState() of ${name} must return a list of Commands.`)
      } catch (error) {
        failure ??= error
      }
    }
    return { commands, failure }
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
