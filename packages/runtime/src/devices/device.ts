import {
  type AnyCommand,
  type Board,
  type Capabilities,
  ClawError,
  type DeclaredChip,
  type DeviceInfo,
  type DeviceView,
  type Peripheral,
  type RegisterBytes,
} from '@claw/core'
import type { AuditLog } from '../audit/audit-log.js'
import type { PinSettings } from '../config/schema.js'
import type { Setup } from '../config/setup.js'
import { withDeadline } from '../deadline.js'
import type { Events } from '../events.js'
import { nameKey } from '../name-key.js'
import type { CapabilityTable, Inspected } from '../plugins/capability-table.js'
import { checkPeripheral } from '../plugins/manifest.js'
import type { PluginEntry } from '../plugins/plugin-entry.js'
import { Connection, DEADLINE_MS, type State } from './connection.js'
import { Notices } from './notices.js'
import { Outputs } from './outputs.js'
import { PinTable } from './pin-table.js'
import { Queue } from './queue.js'
import { Sender } from './sender.js'

const NO_CAPABILITIES: Capabilities = {}

/** What every device of a bench shares. */
export interface DeviceSurroundings {
  readonly setup: Setup
  readonly audit: AuditLog
  readonly events: Events
  readonly capabilities: CapabilityTable
  registerBytes(device: Device, addr: number): RegisterBytes | undefined
  chipsOn(device: Device): readonly DeclaredChip[]
  protectFile(path: string): string
  hasRules(device: Device, key: string): boolean
  /** Its tools or capabilities may have changed. */
  onChanged(device: Device): void
}

export interface DeviceOrigin {
  name: string
  boardType: string
  /** Both are absent for a configured device whose plugin failed. */
  board?: Board
  plugin?: PluginEntry
  pins?: Record<string, PinSettings>
  configured: boolean
}

/** One name on the bench. It outlives connections, and the hardware being unplugged. */
export class Device {
  readonly name: string
  readonly queue = new Queue()
  readonly notices = new Notices()
  readonly connection: Connection
  readonly pins: PinTable
  readonly outputs: Outputs
  readonly sender: Sender
  readonly view: DeviceView
  #peripheral?: Peripheral
  #settings: unknown
  /** Its name and aliases, as keys. */
  #names = new Set<string>()
  #used = false
  #written = false
  #lastError?: string
  #announced = ''

  constructor(
    readonly origin: DeviceOrigin,
    private readonly around: DeviceSurroundings,
  ) {
    const { name } = origin
    const capabilities = () => this.capabilities
    this.name = name
    this.pins = new PinTable(capabilities, around.capabilities.all, origin.pins ?? {})
    this.connection = new Connection({
      peripheral: () => this.#usablePeripheral(),
      prepare: () => this.#prepare(),
      onState: (state, before) => this.#onState(state, before),
    })
    this.sender = new Sender(this, around)
    this.outputs = new Outputs(
      {
        sendNow: (command, reason) => this.sender.sendNow([command], reason),
        notify: (message) => this.notify(message),
        onOutput: (output, state) => around.events.emit('output', { device: name, output, state }),
      },
      around.setup.oneShot ?? false,
    )
    this.view = {
      name,
      get capabilities() {
        return capabilities()
      },
      pin: (pin, capability) => this.pins.resolve(String(pin), capability),
      findPin: (pin) => this.pins.canonical(String(pin)),
      namedPins: () => this.pins.labelled(),
      registerBytes: (addr) => around.registerBytes(this, addr),
    }
    this.setAliases([])
  }

  get peripheral(): Peripheral | undefined {
    return this.#peripheral
  }

  get settings(): unknown {
    return this.#settings
  }

  get capabilities(): Capabilities {
    return this.#peripheral?.capabilities ?? NO_CAPABILITIES
  }

  get hasTransport(): boolean {
    return this.#peripheral?.transport !== undefined
  }

  get connected(): boolean {
    return this.connection.state.name === 'connected'
  }

  get unplugged(): boolean {
    return this.connection.absence?.cause === 'unplugged'
  }

  /** It has been connected, so it is brought back when it drops. */
  get used(): boolean {
    return this.#used
  }

  /** A call has written to it since it was last made safe. */
  get written(): boolean {
    return this.#written
  }

  get lastError(): string | undefined {
    return this.#lastError
  }

  /** Why it is offline, if it is. */
  get trouble(): ClawError | undefined {
    if (this.connected) return undefined
    return (this.unplugged ? undefined : this.#pluginTrouble) ?? this.connection.trouble
  }

  get info(): DeviceInfo {
    const waiting = this.trouble ? 'offline' : 'ready'
    return {
      name: this.name,
      boardType: this.origin.boardType,
      state: this.connected ? 'connected' : waiting,
      capabilities: this.capabilities,
      details: this.#peripheral?.details ?? {},
    }
  }

  get hasSafeState(): boolean {
    const { commands, failure } = this.around.capabilities.safeStateOf(this.view)
    return commands.length > 0 || failure !== undefined
  }

  get #pluginTrouble(): ClawError | undefined {
    const { plugin } = this.origin
    if (this.#peripheral && !plugin?.problem) return undefined
    const reason = plugin?.note ?? 'the plugin of its board did not load. See claw plugins.'
    return new ClawError('no_device', reason)
  }

  readonly answersTo = (name: string): boolean => this.#names.has(nameKey(name))

  setAliases(aliases: readonly string[]): void {
    const all = [this.name, ...(this.#peripheral?.aliases ?? []), ...aliases]
    this.#names = new Set(all.map((name) => nameKey(String(name))))
  }

  /** Creates the Peripheral: at first, and when the hardware comes back somewhere else. */
  attach(settings: unknown): void {
    const { board, plugin, name } = this.origin
    if (!board || !plugin) return
    const { setup, protectFile } = this.around
    this.#settings = settings
    const context = {
      ...plugin.context,
      longLived: !setup.oneShot,
      protectFile,
      hasRules: (key: string) => this.around.hasRules(this, key),
      safeLevels: () => this.pins.safeLevels(),
      namedPins: () => this.pins.labelled().map((pin) => pin.name),
      notify: (message: string) => this.notify(message),
    }
    try {
      const real = checkPeripheral(board.create({ name, settings }, context))
      this.#peripheral = checkPeripheral(
        setup.substitute?.(real, {
          board,
          settings,
          context,
          device: this.view,
          chips: () => this.around.chipsOn(this),
        }) ?? real,
      )
      this.setAliases([])
    } catch (error) {
      plugin.fail(error)
    }
  }

  notify(message: string): void {
    this.notices.add(message)
    this.around.events.emit('notice', { device: this.name, message })
  }

  noteError(message: string): void {
    this.#lastError = message
  }

  noteWrite(): void {
    this.#written = true
  }

  noteSafe(): void {
    this.#written = false
    this.outputs.cancelTimers()
  }

  /** Tells readers of events its state, if that has changed. */
  announce(): void {
    const { state } = this.info
    const error = this.trouble?.message
    if (this.#announced === `${state} ${error}`) return
    this.#announced = `${state} ${error}`
    this.around.events.emit('device', { device: this.name, state, error })
  }

  /** Disconnects it if it fails the check. */
  async checkHealth(): Promise<boolean> {
    try {
      if (await withDeadline(() => this.peripheral?.healthCheck(), DEADLINE_MS, 'its health check'))
        return true
      throw new ClawError('disconnected', 'it failed a health check. Check its cable and power.')
    } catch (error) {
      await this.connection.disconnect(ClawError.from(error))
      return false
    }
  }

  inspect(command: AnyCommand): Inspected {
    return this.around.capabilities.inspect(command, this.view)
  }

  #usablePeripheral(): Peripheral {
    if (this.#peripheral && !this.#pluginTrouble) return this.#peripheral
    throw this.#pluginTrouble
  }

  async #prepare(): Promise<void> {
    const { source, oneShot } = this.around.setup
    const mistake = this.pins.mistake()
    if (mistake) throw new ClawError('invalid_config', `${source}: ${mistake}`)
    if (oneShot) return
    await this.sender.sendSafeState('connect').catch((thrown) => {
      // A board says `degraded` if only a part of it works, and the operator has allowed that.
      const { message, data } = ClawError.from(thrown)
      if (!data?.degraded) throw thrown
      this.notify(`Its safe levels were not driven: ${message}`)
    })
  }

  #onState(state: State, before: State): void {
    if (before.name === 'connected') this.outputs.forget()
    const dropped = before.name === 'connected' && state.name === 'absent'
    if (dropped || state.name === 'faulted') this.#lastError = state.error.message
    if (state.name === 'connected') {
      this.#used = true
      this.around.onChanged(this)
    }
    this.announce()
  }
}
