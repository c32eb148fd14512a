import { benchKey, realFile } from './bench-key.js'
import type { Config } from './schema.js'
import { type BootOptions, findFiles, readSetup, type Setup } from './setup.js'

export interface BenchLocation {
  home: string
  configFile?: string
  /** Equal for the same config file and `only`, so it can name a served bench. */
  key: string
}

export interface BenchIdentity extends BenchLocation {
  /** Equal while all that guards the bench is: the policies, the pins' limits, the declared chips. */
  policyDigest: string
  /** Equal while the devices' settings, the plugins' options and the interlocks are. */
  settingsDigest?: string
  /** This bench after `operator/reload`: it has today's policy, and the rest as it started. */
  afterReload?(): Promise<BenchIdentity>
  /** The config's `[agent]` table. */
  agent: NonNullable<Config['agent']>
  /** The config's `[fleet]` table. */
  fleet?: Config['fleet']
}

/** Finds the config and does not read it, so a stop reaches a server whose config is broken now. */
export function locateBench(config?: string, options: BootOptions = {}): BenchLocation {
  const { home, file } = findFiles(config, options)
  return { home, configFile: realFile(file), key: benchKey(file, options) }
}

/** Reads the config, and loads no plugin. */
export async function identifyBench(
  config?: string,
  options: BootOptions = {},
): Promise<BenchIdentity> {
  const loaded = await readSetup(config, options)
  const identify = (policies: Setup['policies']): BenchIdentity => ({
    ...locateBench(config, options),
    policyDigest: digestPolicy({ ...loaded, policies }),
    settingsDigest: digestSettings(loaded),
    agent: loaded.config.agent,
    fleet: loaded.config.fleet,
    afterReload: async () => identify((await readSetup(config, options)).policies),
  })
  return identify(loaded.policies)
}

const sha256 = (text: string) => process.getBuiltinModule('node:crypto').hash('sha256', text)

/** Clients of 0.1.0 compute this too, so for a config of that release it must never change. */
function digestPolicy({ policies, config, switches }: Setup): string {
  const guards = [
    policies.map(({ source: _, ...policy }) => policy),
    config.peripherals.devices.map(({ name, pins }) => [name, pins]),
    config.chips,
    [...switches].filter(([, enabled]) => !enabled).sort(),
  ]
  return sha256(JSON.stringify(guards))
}

/** Only a board or a plugin knows which of its settings are limits, so all of them count. */
function digestSettings({ config }: Setup): string {
  const { enable, devices } = config.peripherals
  const interlocks = 'interlocks' in config ? config.interlocks : []
  const settings = devices.map(({ board_type, settings }) => [board_type, settings])
  return sha256(JSON.stringify([enable, settings, config.options, interlocks], inKeyOrder))
}

const inKeyOrder = (_key: string, value: unknown) =>
  value && typeof value === 'object' && !Array.isArray(value)
    ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))
    : value
