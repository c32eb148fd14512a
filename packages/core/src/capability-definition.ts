import type { Capabilities } from './capabilities.js'
import type { AnyCommand, RegisterBytes } from './commands.js'
import type { ResolvedPin } from './device-info.js'

/**
 * One thing that a call reaches, under the keys that policy rules use:
 * `{ channel: 2 }`, or `{ addr: 0x48, register: [0x10, 0x11] }`. A pair is an inclusive range, and
 * `[0, Infinity]` means every value.
 */
export type Target = Readonly<Record<string, number | string | readonly [from: number, to: number]>>

/** What a Command does to one output. The runtime then times it, and ends it at a stop or an exit. */
export interface Hold {
  /** Names the output on its device. Commands of two capabilities may share one, as pins do. */
  readonly output: string
  /** Its name in messages. The default is `output`. */
  readonly label?: string
  /** What `held_outputs` shows. The default is "on" if there is a `release`, and else nothing. */
  readonly state?: string
  /** The Command that makes it safe. Leave it out if this Command does so itself. */
  readonly release?: AnyCommand
  /** After this long the runtime sends `after`, or else `release`. A later Command replaces it. */
  readonly forMs?: number
  readonly after?: AnyCommand
  /** After this long the runtime sends `release`. Turning it on again does not extend the time. */
  readonly maxOnMs?: number
  /** It must never be left on with no process to end it. `maxOnMs` implies this. */
  readonly guarded?: boolean
  /** It ends by itself when the device is disconnected. */
  readonly volatile?: boolean
}

/** What a Command does, whichever tool sent it. */
export interface Inspection {
  /** `adjust` is a write to policy that needs no `confirm`, such as a pull resistor. */
  readonly effect: 'read' | 'adjust' | 'write'
  /** With none, only rules that name no part of the device apply. With `'device'`, all rules do. */
  readonly targets?: 'device' | readonly Target[]
  /** Canonical values that replace those given, such as a pin's own name for its alias. */
  readonly params?: object
  /** It only waits, so it can run beside another call's Commands. */
  readonly passive?: boolean
  /** `{ volts: 12 }`, whose size a rule's `max_volts` limits. */
  readonly amounts?: Readonly<Record<string, number>>
  readonly holds?: readonly Hold[]
  /** A cancelled call may still send it, even to the whole device: removing a breakpoint, say. */
  readonly tidies?: boolean
}

/** What a capability can know of a device without I/O. */
export interface DeviceView {
  readonly name: string
  readonly capabilities: Capabilities
  /** Finds a pin by any of its names, or throws the error that the user should see. */
  pin(name: string, capability: string): ResolvedPin
  /** A pin's canonical name, if the device has the pin. */
  findPin(name: string): string | undefined
  /** The pins that the config names. */
  namedPins(): ResolvedPin[]
  /** The register width that the config declares for the chip at this address. */
  registerBytes(addr: number): RegisterBytes | undefined
}

export interface CommandDefinition<Params = never> {
  /** Does no I/O. Throws an error with a `code` to refuse the Command. */
  inspect(params: Params, device: DeviceView): Inspection
  /** Checks the board's response before a tool gets it. Throws, or may return a corrected one. */
  checkResponse?(response: never, params: Params): unknown
  /** Joins several of the runtime's own Commands into one, so that outputs go safe together. */
  merge?(params: Params[]): object
}

/** A key that policy rules may use. With no members, its values are whole numbers and ranges. */
export interface RuleKey {
  /** Checks one value of a rule when the policy is read. Throws to refuse it. */
  parse?(value: unknown, rule: Readonly<Record<string, unknown>>): unknown
  /** Lets rules use names. Returns the value that targets have, if the device has that name. */
  resolve?(name: string, device: DeviceView): number | string | undefined
  /** Replaces the comparison of values. A rule with such a key can allow, and cannot deny. */
  allows?(values: readonly unknown[], target: Target[string]): boolean
  /** A rule matches when this key does, whatever its other keys of this kind say. */
  readonly alone?: boolean
  /** Completes "writing ... is denied". The default is "to KEY VALUE". */
  describe?(value: number | string): string
}

/** What a call or a Command reaches. */
export interface Reach {
  readonly writes: boolean
  /** The capability that it uses, where that is known. */
  readonly capability?: string
  readonly targets: 'device' | readonly Target[]
}

/** A kind of thing that devices can do. It is all that policy and the safe state know of it. */
export interface CapabilityDefinition {
  /** The key in `Peripheral.capabilities`, and the prefix of its Commands' names. */
  readonly name: string
  /** The key `set` defines `NAME.set`. A key with a slash, as in `acme/read`, is a whole name. */
  readonly commands: Readonly<Record<string, CommandDefinition>>
  readonly ruleKeys?: Readonly<Record<string, RuleKey>>
  /** The amounts that its Commands report. `volts` lets rules have `max_volts`. */
  readonly amounts?: readonly string[]
  /** Its entry in `Peripheral.capabilities` lists `pins`. Those that it `drives` can be `safe`. */
  readonly pins?: { readonly drives: boolean }
  /** Sent at each stop, and whenever a long-lived process connects the device. */
  safeState?(device: DeviceView): AnyCommand[]
  /**
   * What else is changed in passing, as a bus drives its pins. A rule that names such a target
   * applies, as to a write. `what` completes "writing ... is denied".
   */
  sideEffects?(reach: Reach, device: DeviceView): { target: Target; what: string }[]
  /** What `device_status` shows under `limits`, from its entry in `Peripheral.capabilities`. */
  describe?(limits: never): object
}
