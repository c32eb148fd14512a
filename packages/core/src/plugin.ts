import type { Capability } from './capabilities.js'
import type { CapabilityDefinition } from './capability-definition.js'
import type { Chip } from './chip.js'
import type { PinState } from './commands.js'
import type { Host } from './host.js'
import type { Peripheral } from './peripheral.js'
import type { Schema } from './schema.js'
import type { Tool } from './tool.js'

export interface PluginContext<Options = unknown> {
  /** Its `[options]` table, after validation. */
  readonly options: Options
  readonly env: Readonly<Record<string, string | undefined>>
  /** claw's own folder, `~/.claw`. */
  readonly home: string
  /** The config's folder, where the relative paths in settings start. */
  readonly configFolder?: string
}

export interface DeviceContext<Options = unknown> extends PluginContext<Options> {
  /** The `safe` levels of the config, for firmware that can apply them by itself. */
  safeLevels(): PinState[]
  /** The canonical names of the pins that the config names. */
  namedPins?(): string[]
  /** Whether a policy rule on this device uses this key, such as `pins`. Not during `create`. */
  hasRules?(key: string): boolean
  /** Adds a sentence to this device's next result, such as a dead-man switch that tripped. */
  notify(message: string): void
  /** False in a one-shot command. */
  readonly longLived?: boolean
  /** Returns the absolute path of a file that a setting names, and keeps tools from writing it. */
  protectFile?(path: string): string
}

/** Hardware that discovery saw. */
export interface Found<Settings = unknown> {
  /** The same whenever this hardware is plugged in, so that it keeps its name. */
  id: string
  /** By default the board's `alias` and a number. */
  name?: string
  aliases?: string[]
  /** What a config entry would say to pin this hardware. They go through `Board.settings`. */
  settings: Partial<Settings>
}

export interface Board<Settings = unknown, Options = unknown> {
  /** The config's `board_type`. */
  readonly type: string
  /** `"aardvark"` gives aardvark0, aardvark1. */
  readonly alias?: string
  /** Validates its `[[peripherals.devices]]` entry, less `name`, `board_type` and `pins`. */
  readonly settings?: Schema<Settings>
  /** It gives way when another board claims the same hardware, as plain serial does. */
  readonly generic?: boolean
  /** It gives way if another plugin has a board of its type. */
  readonly yields?: boolean
  /** Where several of its devices fit a call, and nothing else does, number 0 is the default. */
  readonly defaultsToFirst?: boolean
  /**
   * Runs at boot and at every health check, so it is cheap. It looks, and sends nothing to unknown
   * hardware. Rejecting with `no_device` or `unsupported` marks the plugin skipped, for now.
   */
  discover?(context: PluginContext<Options>): Promise<Found<Settings>[]>
  /**
   * For `--twin`, with no I/O: what discovery would report for a device of this name, if it is one
   * of this board's. With no name, the usual one.
   */
  foundAs?(name?: string): Found<Settings> | undefined
  /** The hardware that a device takes: real paths, USB serial numbers. Each has one owner. */
  claims?(settings: Settings, context?: PluginContext<Options>): Promise<string[]>
  create(found: { name: string; settings: Settings }, context: DeviceContext<Options>): Peripheral
  /** For `--twin`: a simulated device that touches nothing real. The default is the simulator's. */
  twin?(found: { name: string; settings: Settings }, context: DeviceContext<Options>): Peripheral
}

/** The manifest: a package's default export. It needs no run-time import from claw. */
export interface Plugin<Options = unknown> {
  readonly name: string
  readonly apiVersion: 1
  /** Validates its `[options."name"]` table. */
  readonly options?: Schema<Options>
  readonly boards?: readonly Board<unknown, Options>[]
  readonly chips?: readonly Chip[]
  readonly capabilities?: readonly CapabilityDefinition[]
  /** Listed always, or once a device has what the tool `needs`. */
  readonly tools?: readonly Tool<unknown, Options>[]
  /** Lists these capabilities' tools even before a device appears. */
  readonly offers?: readonly Capability[]
  /** Plugins whose capabilities it brings, and whose tools, with their options, its devices hand out. */
  readonly uses?: readonly Plugin[]
  /** Runs once, at load. Rejecting marks the plugin skipped: a wrong platform, a missing addon. */
  check?(context: PluginContext<Options>): Promise<void>
  /**
   * Runs once, when the devices are known, and should open none. It may return the function that
   * ends its work when the bench closes. Rejecting fails the plugin.
   */
  start?(host: Host<Options>): Promise<undefined | (() => unknown)> | Promise<void>
}

/** Only adds types. */
export const definePlugin = <Options>(plugin: Plugin<Options>) => plugin

/** Only adds types: the settings are inferred from their schema. */
export const defineBoard = <Settings, Options = unknown>(board: Board<Settings, Options>) => board
