import { arg, type Board, ClawError, nearest, type Plugin, type Tool } from '@claw/core'
import type { Setup } from '../config/setup.js'
import { SWITCHED_BOARDS } from '../config/switches.js'
import { checkTable, configError } from '../config/toml-file.js'
import { withDeadline } from '../deadline.js'
import { Validator } from '../validator.js'
import { CapabilityTable } from './capability-table.js'
import { ChipTable } from './chip-table.js'
import { checkManifest, findIgnoredKeys } from './manifest.js'
import { PluginEntry } from './plugin-entry.js'
import { howToAdd, importPlugin, isPath, resolvePlugin } from './resolution.js'
import { twinOf } from './twin.js'

const LOAD_DEADLINE_MS = 8000
const DRIVERS = '@claw/chips'

/** Loads what the config asks for, and nothing else. A plugin's failure stays its own. */
export class PluginLoader {
  readonly entries: PluginEntry[] = []
  readonly boards = new Map<string, { board: Board; plugin: PluginEntry }>()
  readonly chips = new ChipTable()
  readonly capabilities = new CapabilityTable()
  /** The options of each plugin's own tools, whoever hands them out. */
  readonly toolOptions = new Map<Tool, unknown>()
  /** In a twin: the tools that the plugins have on real hardware. */
  readonly realTools = new Set<string>()
  readonly #imported = new Set<Plugin>()

  constructor(private readonly setup: Setup) {}

  async load(): Promise<void> {
    const { only, config, switches } = this.setup
    const switched = [...SWITCHED_BOARDS].filter(([tool]) => switches.get(tool))
    const listed = only ?? [...config.plugins, ...switched.map(([, board]) => board)]
    await this.#add(listed, true)
    if (only) return
    const devices = config.peripherals.enable ? config.peripherals.devices : []
    for (const [index, { board_type }] of devices.entries()) {
      await this.#provideBoard(board_type, `peripherals.devices[${index}].board_type`)
    }
    if (config.chips.some(({ chip }) => chip && !this.chips.find(chip))) {
      await this.#add([DRIVERS], true)
    }
  }

  /** What a failed plugin would have brought is unknown, so its absence proves no typo. */
  get incomplete(): boolean {
    return this.entries.some(({ problem }) => problem?.status === 'failed')
  }

  get notes(): string[] {
    return this.entries.flatMap(({ note }) => note ?? [])
  }

  async #provideBoard(type: string, key: string): Promise<void> {
    const isSettled = () => this.boards.has(type) && !this.boards.get(type)?.board.yields
    if (isSettled()) return
    const packages = [`@claw/${type}`, `claw-plugin-${type}`]
    for (const name of /^[a-z\d][\w-]*$/.test(type) ? packages : []) {
      if (!(await resolvePlugin(name, this.setup))) continue
      await this.#add([name], false)
      if (isSettled()) return
    }
    if (this.boards.has(type) || this.incomplete) return
    const guess = nearest(type, [...this.boards.keys()], 3)
    const fix = guess
      ? `Did you mean "${guess}"?`
      : `Check the spelling, install ${packages.join(' or ')}, or list its plugin in "plugins". ` +
        `For one of claw's own boards, ${howToAdd(type)}.`
    throw configError(this.setup.source, `${key}: no plugin provides "${type}". ${fix}`)
  }

  /** They import side by side, so that one that hangs delays no other, and register in order. */
  async #add(plugins: readonly (string | Plugin)[], discovers: boolean): Promise<void> {
    const fresh = [...new Set(plugins)].filter(
      (plugin) => !this.entries.some(({ source, name }) => plugin === source || plugin === name),
    )
    const added: PluginEntry[] = []
    for (const entry of await Promise.all(fresh.map((plugin) => this.#import(plugin, discovers)))) {
      if (entry.manifest && this.#imported.has(entry.manifest)) continue
      if (entry.manifest) this.#imported.add(entry.manifest)
      if (entry.manifest && this.setup.twin) entry.manifest = this.#twinOf(entry.manifest)
      await this.#register(entry)
      this.entries.push(entry)
      added.push(entry)
    }
    await Promise.all(added.map((entry) => this.#check(entry)))
  }

  #twinOf(plugin: Plugin): Plugin {
    for (const { name } of plugin.tools ?? []) this.realTools.add(name)
    return twinOf(plugin, this.setup)
  }

  async #import(plugin: string | Plugin, discovers: boolean): Promise<PluginEntry> {
    const { env, dataHome: home, configFolder } = this.setup
    const source = typeof plugin === 'string' ? plugin : String(plugin.name)
    const entry = new PluginEntry(source, discovers, { options: {}, env, home, configFolder })
    const read = async (): Promise<unknown> => {
      if (typeof plugin !== 'string') return plugin
      entry.url = await resolvePlugin(plugin, this.setup)
      if (entry.url) return importPlugin(plugin, entry.url, this.setup)
      if (isPath(plugin)) throw new Error(`there is no such file, looking from ${configFolder}.`)
      const how = plugin.startsWith('@claw/') ? `: ${howToAdd(plugin)}` : ''
      throw new Error(`it is not installed. Install it in ${configFolder}, or beside claw${how}.`)
    }
    try {
      entry.manifest = await checkManifest(await withDeadline(read, LOAD_DEADLINE_MS, 'loading it'))
      for (const warning of findIgnoredKeys(entry.manifest))
        this.setup.onWarning?.(`${source}: ${warning}`)
    } catch (error) {
      entry.fail(error)
    }
    return entry
  }

  async #register(entry: PluginEntry): Promise<void> {
    const { manifest } = entry
    if (!manifest) return
    const { chips = [], uses = [] } = manifest
    const boards = (manifest.boards ?? []).filter(
      ({ type, yields }) => !(yields && this.boards.has(type)),
    )
    const capabilities = [...uses, manifest].flatMap(({ name, capabilities = [] }) =>
      capabilities.map((definition) => [definition, name] as const),
    )
    const clash =
      this.entries.find((other) => other.manifest?.name === manifest.name)?.name ??
      boards.find(({ type }) => this.boards.has(type) && !this.boards.get(type)?.board.yields)
        ?.type ??
      capabilities.find((each) => this.capabilities.clashes(...each))?.[0].name ??
      (manifest.name === DRIVERS ? undefined : this.chips.clash(chips))
    if (clash) return entry.fail(new Error(`an earlier plugin already has the name "${clash}".`))
    try {
      for (const used of uses) await this.#readOptions(used, used.name)
      entry.context = { ...entry.context, options: await this.#readOptions(manifest, entry.source) }
    } catch (error) {
      if (ClawError.from(error).code === 'invalid_config') throw error
      return entry.fail(error)
    }
    for (const board of boards) this.boards.set(board.type, { board, plugin: entry })
    for (const each of capabilities) this.capabilities.add(...each)
    this.chips.add(chips, manifest.name === DRIVERS)
  }

  async #readOptions(plugin: Plugin, source: string): Promise<unknown> {
    const tables = this.setup.config.options
    const key = Object.hasOwn(tables, source) ? source : plugin.name
    const table = (Object.hasOwn(tables, key) && tables[key]) || {}
    const options = await checkTable(new Validator(plugin.options ?? arg.record()), table, {
      source: this.setup.source,
      at: `options."${key}"`,
    })
    for (const tool of plugin.tools ?? []) this.toolOptions.set(tool, options)
    return options
  }

  async #check(entry: PluginEntry): Promise<void> {
    const plugin = entry.usable
    if (!plugin?.check) return
    try {
      await withDeadline(() => plugin.check?.(entry.context), LOAD_DEADLINE_MS, 'its check')
    } catch (thrown) {
      const error = ClawError.from(thrown)
      entry.problem = { status: error.code === 'timeout' ? 'failed' : 'skipped', error }
    }
  }
}
