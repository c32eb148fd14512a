import { type Board, ClawError } from '@claw/core'
import type { DeviceEntry } from '../config/schema.js'
import { checkTable, configError } from '../config/toml-file.js'
import { withDeadline } from '../deadline.js'
import { nameKey } from '../name-key.js'
import type { PluginLoader } from '../plugins/plugin-loader.js'
import type { Absence } from './connection.js'
import { Device, type DeviceSurroundings } from './device.js'
import {
  claimsOf,
  discover,
  LOOK_DEADLINE_MS,
  type Sighting,
  settingsValidator,
} from './discovery.js'

const UNPLUGGED: Absence = {
  cause: 'unplugged',
  error: new ClawError('disconnected', 'it is unplugged. It joins again when it is back.'),
}

/** Keeps one device for each piece of hardware: the configured ones, then the discovered. */
export class DeviceRegistry {
  readonly #byName = new Map<string, Device>()
  readonly #configured: Device[] = []
  /** By board type and id. */
  readonly #discovered = new Map<string, { device: Device; found: Sighting['found'] }>()
  #refreshing?: Promise<void>

  constructor(
    private readonly plugins: PluginLoader,
    private readonly around: DeviceSurroundings,
  ) {}

  get all(): Device[] {
    return [...this.#byName.values()]
  }

  named(name: string): Device | undefined {
    return this.#byName.get(nameKey(name))
  }

  /** What a config entry would say to pin this discovered device. */
  settingsOf(device: Device): unknown {
    return [...this.#discovered.values()].find((entry) => entry.device === device)?.found.settings
  }

  async load(): Promise<void> {
    const { config, only, source } = this.around.setup
    if (!config.peripherals.enable) return
    const keys = new Map<Device, string>()
    for (const [index, entry] of config.peripherals.devices.entries()) {
      if (only && !this.plugins.boards.has(entry.board_type)) continue
      const at = `peripherals.devices[${index}]`
      keys.set(await this.#configure(entry, at), at)
    }
    await this.refresh()
    for (const [device, at] of keys) {
      const { absence } = device.connection
      if (absence?.cause === 'taken') throw configError(source, `${at}: ${absence.error.message}`)
      // An absent board may know more pins once it is there. Its connect checks them again.
      const mistake = device.trouble ? undefined : device.pins.mistake()
      if (mistake) throw configError(source, `${at}.${mistake}`)
    }
  }

  /** Looks at what is plugged in, and opens nothing. */
  refresh(): Promise<void> {
    this.#refreshing ??= this.#refresh().finally(() => {
      this.#refreshing = undefined
    })
    return this.#refreshing
  }

  async #configure(entry: DeviceEntry, at: string): Promise<Device> {
    const { source } = this.around.setup
    const { board, plugin } = this.plugins.boards.get(entry.board_type) ?? {}
    const name = entry.name ?? this.#numbered(board?.alias ?? entry.board_type)
    if (this.named(name))
      throw configError(source, `${at}.name: two devices are named "${name}". Rename one.`)
    const origin = {
      name,
      boardType: entry.board_type,
      board,
      plugin,
      pins: entry.pins,
      configured: true,
    }
    const device = new Device(origin, this.around)
    if (board) {
      const others = ['name', 'board_type', 'pins']
      device.attach(
        await checkTable(settingsValidator(board), entry.settings, { source, at, others }),
      )
    }
    this.#byName.set(nameKey(name), device)
    this.#configured.push(device)
    return device
  }

  async #refresh(): Promise<void> {
    if (!this.around.setup.config.peripherals.enable) return
    const sightings = await discover(this.plugins)
    const aliases = new Map<Device, string[]>()
    const absences = new Map<Device, Absence>()
    const owners = await this.#configuredClaims(aliases, absences)
    const seen = new Set<Device>()
    for (const sighting of sightings) {
      const { found, claims } = sighting
      const owner = claims.map((claim) => owners.get(claim)).find(Boolean)
      const device = owner ?? (await this.#admit(sighting))
      if (owner) await this.#retire(sighting)
      else seen.add(device)
      for (const claim of claims) if (!owners.has(claim)) owners.set(claim, device)
      const names = [...(found.name ? [found.name] : []), ...(found.aliases ?? []), ...claims]
      aliases.set(device, [...(aliases.get(device) ?? []), ...names])
    }
    for (const [device, names] of aliases) device.setAliases(names)
    for (const { device } of this.#discovered.values()) {
      // A failed look proves nothing of a device that is working.
      const unsure = device.connected && device.origin.plugin?.discoveryProblem
      if (!seen.has(device) && !unsure) absences.set(device, UNPLUGGED)
    }
    await Promise.all(this.all.map((device) => this.#locate(device, absences.get(device))))
    for (const device of this.all) {
      this.around.onChanged(device)
      device.announce()
    }
  }

  async #configuredClaims(
    aliases: Map<Device, string[]>,
    absences: Map<Device, Absence>,
  ): Promise<Map<string, Device>> {
    const owners = new Map<string, Device>()
    const claimed = await Promise.all(
      this.#configured.map(async (device) => {
        const { board, plugin } = device.origin
        const claims = board && plugin?.usable ? await claimsOf(board, plugin, device.settings) : []
        return { device, claims }
      }),
    )
    for (const { device, claims } of claimed) {
      const other = claims.map((claim) => owners.get(claim)).find(Boolean)
      if (other) {
        const message = `it is the same hardware as ${other.name}. Keep one of the two.`
        absences.set(device, { cause: 'taken', error: new ClawError('invalid_config', message) })
        continue
      }
      aliases.set(device, claims)
      for (const claim of claims) owners.set(claim, device)
    }
    return owners
  }

  async #admit({ key, board, plugin, found, settings }: Sighting): Promise<Device> {
    const known = this.#discovered.get(key)
    if (known && JSON.stringify(known.found.settings) === JSON.stringify(found.settings))
      return known.device
    const origin = { boardType: board.type, board, plugin, configured: false }
    const device =
      known?.device ??
      new Device({ ...origin, name: this.#nameFor(board, found.name) }, this.around)
    await device.connection.disconnect()
    device.attach(settings)
    this.#discovered.set(key, { device, found })
    this.#byName.set(nameKey(device.name), device)
    return device
  }

  /** A stronger claim has appeared, and this device would be a way around that one's rules. */
  async #retire({ key }: Sighting): Promise<void> {
    const device = this.#discovered.get(key)?.device
    if (!device) return
    this.#discovered.delete(key)
    this.#byName.delete(nameKey(device.name))
    await device.connection.retire(
      new ClawError('no_device', 'another device now has this hardware.'),
    )
  }

  async #locate({ connection, connected, peripheral, origin }: Device, known?: Absence) {
    if (known || connected) return connection.sighted(known)
    // A flasher has the hardware, which comes and goes while it works.
    if (connection.state.name === 'lent') return connection.sighted()
    try {
      if (peripheral?.locate && origin.plugin?.usable) {
        await withDeadline(() => peripheral.locate?.(), LOOK_DEADLINE_MS, 'looking for it')
      }
      await connection.sighted()
    } catch (error) {
      await connection.sighted({ cause: 'not_found', error: ClawError.from(error) })
    }
  }

  #nameFor(board: Board, wanted?: string): string {
    if (wanted === undefined) return this.#numbered(board.alias ?? board.type)
    return this.named(wanted) ? this.#numbered(`${wanted}-`, 2) : wanted
  }

  #numbered(stem: string, from = 0): string {
    let number = from
    while (this.named(`${stem}${number}`)) number++
    return `${stem}${number}`
  }
}
