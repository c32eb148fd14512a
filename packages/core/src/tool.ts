import type { Capabilities, Capability, PinCapability } from './capabilities.js'
import type { Chip, DeclaredChip, RegisterBytes } from './chip.js'
import type { Command, Level, ResponseTo } from './commands.js'
import type { ErrorCode } from './errors.js'
import type { Schema } from './schema.js'

type Data = Record<string, unknown>

/** What every call gives, through every front end. `output` holds the whole answer, briefly. */
export type ToolResult<D = Data> =
  | { success: true; output: string; data: D }
  | { success: false; output: string; error: string; code: ErrorCode; data: Partial<D> & Data }

export interface DeviceInfo {
  readonly name: string
  readonly boardType: string
  /** `ready` is present but not yet opened. */
  readonly state: 'ready' | 'connected' | 'offline'
  readonly capabilities: Capabilities
  readonly details: Readonly<Data>
}

/** A pin with what the config says of it. */
export interface ResolvedPin {
  /** Canonical, as Commands carry it. */
  readonly name: string
  /** Its name in the config, if it has one. */
  readonly label?: string
  readonly activeLow: boolean
  readonly safe?: Level
  readonly maxOnMs?: number
}

/** What a tool can know of the bench without I/O. */
export interface Bench {
  readonly chips: readonly DeclaredChip[]
  /** The parts that the loaded plugins know. */
  readonly drivers: readonly Chip[]
  devices(): DeviceInfo[]
  /** The device of that name or alias, else the only one that fits. Throws with the candidates. */
  findDevice(needs: Capability, name?: string): DeviceInfo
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

/**
 * Sends a Command through policy and audit. It stops when the call is cancelled, unless it is
 * given a `signal` of its own: a cancelled call has about a second to leave its chip in order.
 */
export type Send = <C extends Command>(command: C, signal?: AbortSignal) => Promise<ResponseTo<C>>

/** Users' files, within the folders that policy allows. */
export interface Files {
  read(path: string, maxBytes: number): Promise<Uint8Array>
  /**
   * Checks the path before it takes any of `content`, and the file appears whole or not at all.
   * Gives its absolute path.
   */
  write(
    path: string,
    content: Uint8Array | AsyncIterable<Uint8Array>,
    options?: { overwrite?: boolean },
  ): Promise<string>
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
  /** Kept between calls for each client and device, such as the place in a serial buffer. */
  readonly memory: Map<string, unknown>
  progress(done: number, total?: number): void
  /**
   * If the config declares this chip here, or it passes its ID check now, gives a `send` for its
   * driver's fixed reading sequence: Commands to the chip, and to its switch, count as reads.
   */
  vouchFor(chip: Chip, addr?: number): Promise<Send | undefined>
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

export interface Tool<Args = unknown, Options = unknown> {
  readonly name: string
  readonly description: string
  /** The runtime adds `device` and `confirm`, drops nulls and maps the other spellings. */
  readonly parameters: Schema<Args>
  /** A write needs `confirm: true`. Commands are judged too, whatever this says. */
  readonly effect: 'read' | 'write' | Method<[args: Args, scope: ToolScope], 'read' | 'write'>
  readonly hints?: ToolHints
  /** Listed once a device has this capability, or one of these. */
  readonly needs?: Capability | readonly Capability[]
  /**
   * False for a tool with no device. A function names the device from the tool's own arguments,
   * or gives false for none and undefined for the only one that fits.
   */
  readonly device?: false | Method<[args: Args, bench: Bench], string | false | undefined>
  /** It mostly waits, so it takes no place in the queue. Its other Commands queue one by one. */
  readonly passive?: boolean
  /** It runs with the device disconnected, as flashing must. The next call connects again. */
  readonly disconnects?: boolean
  /**
   * Runs before any I/O, and in a batch before the first step, so it is also the place to refuse
   * what a schema cannot. Without it, or if it gives nothing, a call reaches the whole device.
   */
  touches?(args: Args, scope: ToolScope): Footprint | undefined
  /** Gives the result, or throws an error with a `code`. */
  execute(args: Args, context: ToolContext<Options>): Promise<ToolResult>
}

/** A function that is compared as methods are, so that any typed tool is also a plain `Tool`. */
type Method<Parameters extends unknown[], Result> = {
  method(...parameters: Parameters): Result
}['method']

/** Only adds types: the arguments are inferred from `parameters`. */
export const defineTool = <Args, Options = unknown>(tool: Tool<Args, Options>) => tool
