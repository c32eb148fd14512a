import type { Capabilities, Capability, PinCapability } from './capabilities.js'
import type { Target } from './capability-definition.js'
import type { Chip, DeclaredChip } from './chip.js'
import type { RegisterBytes, Send } from './commands.js'
import type { DeviceInfo, ResolvedPin } from './device-info.js'
import type { CallOrigin, Grant, GrantOptions, ToolCall } from './grant.js'
import type { DeviceRegisters } from './registers.js'
import type { ToolResult } from './result.js'
import type { Schema } from './schema.js'

/** What a tool can know of the bench without I/O. */
export interface Bench {
  readonly chips: readonly DeclaredChip[]
  /** The parts that the loaded plugins know. */
  readonly drivers: readonly Chip[]
  devices(): DeviceInfo[]
  /** The device of that name or alias, else the only one that fits. Throws with the candidates. */
  findDevice(needs: Capability, name?: string): DeviceInfo
  /** The `Peripheral.registers` of the device of that name. */
  registersOf?(device: string): DeviceRegisters | undefined
}

/** The bench and the call's device. Each method throws the error that the user should see. */
export interface ToolScope extends Bench {
  readonly device?: DeviceInfo
  capability<C extends Capability>(name: C): NonNullable<Capabilities[C]>
  /** Finds a pin by any of the board's names for it, or by its name in the config. */
  pin(name: string, capability: PinCapability): ResolvedPin
  /** The register width that the config declares for the chip at this address. */
  registerBytes(addr: number): RegisterBytes | undefined
}

/** A file that others can read while it is written. It stays open after the call has ended. */
export interface GrowingFile {
  /** Its absolute path. */
  readonly path: string
  /** Appends happen in the order of their calls. */
  append(content: string | Uint8Array): Promise<void>
  /** Waits for the appends. Closing twice is harmless. */
  close(): Promise<void>
}

/** Users' files, within the folders that policy allows. */
export interface Files {
  read(path: string, maxBytes: number): Promise<Uint8Array>
  /** Makes the checks of `read`, and returns the absolute path, for a file that is read in parts. */
  find?(path: string, maxBytes: number): Promise<string>
  /**
   * Checks the path before it takes any of `content`, and the file appears whole or not at all.
   * Returns its absolute path.
   */
  write(
    path: string,
    content: Uint8Array | AsyncIterable<Uint8Array>,
    options?: { overwrite?: boolean },
  ): Promise<string>
  /** Starts an empty file, with the same checks as `write`. */
  open?(path: string, options?: { overwrite?: boolean }): Promise<GrowingFile>
}

export interface ToolContext<Options = unknown> extends ToolScope {
  /** A tool's only way to hardware. */
  readonly send: Send
  /** A tool's only way to users' files. */
  readonly files: Files
  readonly signal: AbortSignal
  /** The `[options]` table of the tool's plugin. */
  readonly options: Options
  /** claw's own folder, `~/.claw`. */
  readonly home: string
  /** The config's folder, where the relative paths in options start. */
  readonly configFolder?: string
  /** Kept between calls for each client and device, such as a serial read position. */
  readonly memory: Map<string, unknown>
  /** Also marks a point where an interlock may read the same chip, until the next Command. */
  progress(done: number, total?: number): void
  /**
   * If the config declares this chip here, or it passes its ID check now, returns a `send` for its
   * driver's fixed reading sequence: Commands to the chip, and to its switch, count as reads.
   */
  vouchFor(chip: Chip, addr?: number): Promise<Send | undefined>
  /** `undo` runs if the caller cancels the call, leaves, or discards its result. */
  onDiscarded?(undo: () => void): void
  readonly origin?: CallOrigin
  /**
   * Checks these calls now, with this call's `confirm`, and asks a person where policy says so.
   * Rejects as the calls would fail. They can then run after this call has ended.
   */
  grant?(calls: readonly ToolCall[], options?: GrantOptions): Promise<Grant>
}

/** What a call will reach. It lets policy decide, and ask, before any I/O. */
export interface Footprint {
  /** An empty list means addresses that are only known later, such as a scan's. */
  addr?: number | readonly number[]
  pins?: readonly string[]
  /** It uses this bus, and with it any pins that the bus shares. An `addr` implies I2C. */
  bus?: 'i2c' | 'spi'
  /** It needs no `confirm`, but policy counts it as a write: a pull, say, or line settings. */
  adjusts?: boolean
  /** The exact bytes or level, for the person who is asked. By default, the arguments. */
  summary?: string
  /** The tool that this call stands for, so that a rule on that tool holds here too. */
  actsAs?: string
  /**
   * What it reaches under any rule key, in place of `addr` and `pins`. A key that is left out, such
   * as an address's `register`, is checked when the Commands are sent. `'device'` is all of it.
   */
  targets?: 'device' | readonly Target[]
  /** `{ volts: 12 }`, whose size a rule's `max_volts` limits. */
  amounts?: Readonly<Record<string, number>>
  /** The files that it will read. A person's yes then covers only their present contents. */
  files?: readonly string[]
  /** It only turns an output off, so a refusal points to `device_stop`. */
  makesSafe?: boolean
}

/** What an agent's host is told about a tool, to decide whether to ask. Policy ignores it. */
export interface ToolHints {
  /**
   * Its purpose is to write. The default is true unless `effect` is `'read'`. Set it to false for a
   * reading tool that sometimes needs `confirm`.
   */
  readonly destructive?: boolean
  readonly savesFiles?: boolean
  /** It reaches hosts that the config does not name. */
  readonly usesNetwork?: boolean
}

export interface Tool<Args = unknown, Options = unknown, Given = Args> {
  readonly name: string
  readonly description: string
  /** The runtime adds `device` and `confirm`, drops nulls and maps the other spellings. */
  readonly parameters: Schema<Given>
  /** A write needs `confirm: true`. Commands are checked too, whatever this says. */
  readonly effect: 'read' | 'write' | Method<[args: Args, scope: ToolScope], 'read' | 'write'>
  readonly hints?: ToolHints
  /** Listed once a device has this capability, or one of these. */
  readonly needs?: Capability | readonly Capability[]
  /** In place of `needs`: whether it can work on this device. It is listed once it can on any. */
  serves?(device: DeviceInfo, bench: Bench): boolean
  /**
   * False for a tool with no device. A function names the device from the tool's own arguments,
   * or returns false for none and undefined for the only one that fits.
   */
  readonly device?: false | Method<[args: Given, bench: Bench], string | false | undefined>
  /** It mostly waits, so it takes no place in the queue. Its other Commands queue one by one. */
  readonly passive?: boolean
  /** It runs with the device disconnected, as flashing must. The next call connects again. */
  readonly disconnects?: boolean
  /** In a batch, this wait starts before the write in front of it, to catch what that causes. */
  readonly startsEarly?: boolean
  /**
   * Its writes cannot falsify the device's readings, as setting a supply cannot falsify its meters.
   * Otherwise a write to what an interlock reads needs a person's approval.
   */
  readonly keepsReadingsTrue?: boolean
  /** It can take long, so it accepts `background: true`. The default is `disconnects`. */
  readonly background?: boolean
  /** It gives way if another plugin has a tool of its name. */
  readonly yields?: boolean
  /**
   * Loads what `effect` and `touches` need, such as a register map, and reaches no device. They and
   * `execute` receive its result in place of the arguments.
   */
  prepare?(args: Given, scope: ToolScope): Promise<Args>
  /**
   * Runs before any I/O, and in a batch before the first step, so it is also the place to refuse
   * what a schema cannot. Without it, or if it returns nothing, a call reaches the whole device.
   */
  touches?(args: Args, scope: ToolScope): Footprint | undefined
  /**
   * Says what a write would change, when `confirm` is missing. It can only read, and if it fails
   * the refusal comes without it.
   */
  preview?(args: Args, context: ToolContext<Options>): Promise<string | undefined>
  /** Returns the result, or throws an error with a `code`. */
  execute(args: Args, context: ToolContext<Options>): Promise<ToolResult>
}

/** A function that is compared as methods are, so that any typed tool is also a plain `Tool`. */
type Method<Parameters extends unknown[], Result> = {
  method(...parameters: Parameters): Result
}['method']

/** Only adds types: the arguments are inferred from `parameters`. */
export const defineTool = <Args, Options = unknown>(tool: Tool<Args, Options>) => tool
