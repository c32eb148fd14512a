import { benchKey, realFile } from './bench-key.js'
import type { Config } from './schema.js'
import { type BootOptions, findFiles, readSetup } from './setup.js'

export interface BenchLocation {
  home: string
  configFile?: string
  /** Equal for the same config file and `only`, so it can name a served bench. */
  key: string
}

export interface BenchIdentity extends BenchLocation {
  /** Equal while all that guards the bench is: the policies, the pins' limits, the declared chips. */
  policyDigest: string
  /** The config's `[agent]` table. */
  agent: NonNullable<Config['agent']>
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
  const { createHash } = await import('node:crypto')
  const setup = await readSetup(config, options)
  const { peripherals, chips, agent } = setup.config
  const guards = [
    setup.policies.map(({ source: _, ...policy }) => policy),
    peripherals.devices.map(({ name, pins }) => [name, pins]),
    chips,
    [...setup.switches].filter(([, enabled]) => !enabled).sort(),
  ]
  const policyDigest = createHash('sha256').update(JSON.stringify(guards)).digest('hex')
  return { ...locateBench(config, options), policyDigest, agent }
}
