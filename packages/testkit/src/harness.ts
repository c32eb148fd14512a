import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import {
  type AnyCommand,
  type BenchEvent,
  type Board,
  type CallOptions,
  type CapabilityDefinition,
  ClawError,
  type EventFilter,
  type Found,
  type Hold,
  type Inspection,
  type Peripheral,
  type PinState,
  type Plugin,
  type PluginContext,
  type ToolResult,
} from '@claw/core'
import { BenchDevice } from './bench-device.js'
import { Dispatcher } from './dispatcher.js'
import { createSend, type SendCommand } from './send.js'
import { validate } from './validate.js'

/** A Peripheral and the means to work it. Connecting and disconnecting are left to the test. */
export interface TestDevice {
  readonly peripheral: Peripheral
  /** What the board has passed to `notify`. */
  readonly notices: string[]
  /** Sends one Command. Rejects with what the board throws. */
  readonly send: SendCommand
  /** Calls a tool of the Peripheral or its plugin. A failure is a result, as in the runtime. */
  call(tool: string, args?: object, signal?: AbortSignal): Promise<ToolResult>
  /** What the plugin's capabilities say of a Command. Throws if they refuse it. */
  inspect(name: string, params: object): Inspection
  /** The outputs that tools have left on, by name. A stop releases them. */
  readonly held: ReadonlyMap<string, Hold>
}

interface DeviceOptions {
  /** Needed only if the plugin has several boards. */
  boardType?: string
  name?: string
  safeLevels?: PinState[]
  /** The canonical names of the pins that a config would name. */
  namedPins?: string[]
}

export interface Harness {
  /** What the board finds. */
  discover(boardType?: string): Promise<Found[]>
  /** Validates `settings` as a config entry's, and creates the device without connecting it. */
  create(settings?: object, options?: DeviceOptions): Promise<TestDevice>
  /** Runs the plugin's `start`, with the devices created so far. */
  start(): Promise<void>
  /** Calls any tool, also one that `start` added. `args.device` picks among several devices. */
  call(
    tool: string,
    args?: object,
    options?: Pick<CallOptions, 'signal' | 'client' | 'caller' | 'lock' | 'onProgress'>,
  ): Promise<ToolResult>
  /** The events of calls, outputs and stops, and those that the plugin emits. */
  events(filter?: EventFilter): AsyncIterable<BenchEvent>
  /** What the plugin adds to `operator/who`. */
  report(): Record<string, unknown>
  /** Cancels calls and grants, releases held outputs, and sends each capability's safe state. */
  stop(): Promise<void>
  /** Stops, runs the function that `start` returned, and ends the events. */
  close(): Promise<void>
}

const definitionsOf = ({ capabilities = [], uses = [] }: Plugin): CapabilityDefinition[] => [
  ...capabilities,
  ...uses.flatMap(definitionsOf),
]

/**
 * Loads a plugin with no runtime, and so with no queue, confirmation, policy, latch or timer. Rejects where the
 * runtime would skip or fail the plugin. `env` is empty unless it is given.
 */
export async function createHarness(
  plugin: Plugin,
  given: Partial<PluginContext> & { longLived?: boolean } = {},
): Promise<Harness> {
  if (plugin.apiVersion !== 1) {
    throw new ClawError('unsupported', `${plugin.name} needs "apiVersion: 1" in its manifest.`)
  }
  const { longLived = true, configFolder = process.cwd() } = given
  const context: PluginContext = {
    configFolder,
    options: await validate(plugin.options, given.options ?? {}, 'invalid_config'),
    env: given.env ?? {},
    home: given.home ?? join(tmpdir(), `claw-harness-${crypto.randomUUID()}`),
  }
  await plugin.check?.(context)
  const dispatcher = new Dispatcher(plugin.tools ?? [], context)
  const { events, hooks, devices } = dispatcher
  const definitions = [...new Set(definitionsOf(plugin))]
  let endPlugin: unknown

  return {
    discover: async (boardType) => (await findBoard(plugin, boardType).discover?.(context)) ?? [],
    async create(settings = {}, { boardType, name, safeLevels = [], namedPins = [] } = {}) {
      const board = findBoard(plugin, boardType)
      const notices: string[] = []
      const peripheral = board.create(
        {
          name: name ?? `${board.alias ?? board.type}0`,
          settings: await validate(board.settings, settings, 'invalid_config'),
        },
        {
          ...context,
          safeLevels: () => safeLevels,
          notify: (notice) => notices.push(notice),
          longLived,
          namedPins: () => namedPins,
          protectFile: (path) => resolve(configFolder, path),
        },
      )
      const device = new BenchDevice(peripheral, notices, definitions, events)
      devices.set(device.name, device)
      return {
        peripheral,
        notices,
        held: device.held,
        send: createSend(peripheral),
        inspect: (name, params) => device.inspect({ name, params } as AnyCommand),
        call: (tool, args, signal) =>
          dispatcher.call({ tool, args }, { client: 'test' }, { signal }, device),
      }
    },
    async start() {
      const origin = { client: plugin.name, plugin: plugin.name }
      endPlugin = await plugin.start?.({
        ...hooks.methods,
        longLived,
        served: false,
        checkWritable: async () => {},
        options: context.options,
        home: context.home,
        bench: dispatcher.bench,
        call: (tool, args, options) => dispatcher.call({ tool, args }, origin, options),
        plan: async (tool, args) => (await dispatcher.plan({ tool, args }, origin)).call,
        stop: (options) => dispatcher.stop(options.reason, options.devices),
        events: events.read,
        emit: events.emit,
        notify(device, message) {
          devices.get(device)?.notices.push(message)
          events.emit('notice', { device, message })
        },
      })
    },
    call: (tool, args, { client = 'test', caller, lock, ...options } = {}) =>
      dispatcher.call({ tool, args }, { client, caller, lock }, options),
    events: events.read,
    report: () => Object.assign({}, ...Array.from(hooks.reporters, (describe) => describe())),
    stop: () => dispatcher.stop('it was stopped.'),
    async close() {
      try {
        await dispatcher.stop('the bench was closed.')
      } finally {
        if (typeof endPlugin === 'function') await endPlugin()
        endPlugin = undefined
        events.close()
      }
    },
  }
}

function findBoard({ name, boards = [] }: Plugin, type?: string): Board {
  const [board, another] = boards.filter((candidate) => (type ?? candidate.type) === candidate.type)
  if (board && !another) return board
  const types = boards.map((candidate) => candidate.type).join(', ') || 'none'
  throw new ClawError('invalid_config', `name one board type of ${name}. It has: ${types}.`)
}
