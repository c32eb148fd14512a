import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import type {
  Board,
  DeclaredChip,
  DeviceContext,
  DeviceView,
  Parsed,
  Peripheral,
  Plugin,
} from '@claw/core'
import { Validator } from '../validator.js'
import { explainConfigError } from './misplaced-plugins.js'
import { type Config, configSchema, type PolicyTable, policyFileSchema } from './schema.js'
import { readSwitches } from './switches.js'
import { checkTable, readToml } from './toml-file.js'

export interface BootOptions {
  /** These plugins take the place of the config's boards and devices. Policy still applies. */
  only?: readonly (string | Plugin)[]
  /**
   * The process ends after a call or two. It then connects only what it uses, leaves outputs as
   * they are, and refuses to turn on a pin that it cannot stay to guard.
   */
  oneShot?: boolean
  /** The process is a server, which outlives its clients. Its interlocks run from the start. */
  served?: boolean
  /** Runs the config's own devices, chips, rules and interlocks on simulated hardware. */
  twin?: boolean
  /** A file of the program. Plugins that the config's folder lacks are resolved from it. */
  install?: string | URL
  env?: Record<string, string | undefined>
  cwd?: string
  /** What is wrong but stops nothing, such as a plugin that failed. */
  onWarning?(message: string): void
  /** Closing could not put a device in its safe state. `onWarning` is told too. */
  onUnsafe?(message: string): void
  /** Returns the Peripheral to use in place of one that a board has just created. */
  substitute?(
    real: Peripheral,
    about: {
      board: Board
      settings: unknown
      context: DeviceContext
      device: DeviceView
      chips(): readonly DeclaredChip[]
    },
  ): Peripheral
}

export interface PolicyFile extends PolicyTable {
  /** The file that it came from, for messages. */
  source: string
}

/** Everything that the config, the policy file, the environment and the caller say. */
export interface Setup extends BootOptions {
  config: Parsed<typeof configSchema>
  file?: string
  /** Names the config in messages. */
  source: string
  home: string
  /** Where the log, the latches and the plugins' files are: `home`, or a twin's own folder in it. */
  dataHome: string
  /** Where plugins' names and paths start. */
  configFolder: string
  /** Where tools' paths and `policy.files` start. */
  workFolder: string
  env: Record<string, string | undefined>
  policies: PolicyFile[]
  switches: Map<string, boolean>
}

export const expandHome = (path: string) => path.replace(/^~(?=$|[/\\])/, homedir)

export const findHome = (env: Setup['env'], cwd = '.') =>
  resolve(cwd, expandHome(env.CLAW_HOME || '~/.claw'))

/** claw's home, and the config file if there is one. */
export function findFiles(
  given: string | Config | undefined,
  { env = process.env, cwd = process.cwd() }: BootOptions,
) {
  const home = findHome(env, cwd)
  const usual = () => [cwd, home].map((folder) => join(folder, 'claw.toml')).find(existsSync)
  const named = typeof given === 'object' ? undefined : given || env.CLAW_CONFIG || usual()
  return { home, file: named && resolve(cwd, expandHome(named)) }
}

export const dataHomeOf = (home: string, twin = false) => (twin ? join(home, 'twin') : home)

export const homePolicyFile = (home: string) => join(home, 'policy.toml')

async function readHomePolicy(home: string): Promise<PolicyFile[]> {
  const source = homePolicyFile(home)
  if (!existsSync(source)) return []
  const validator = new Validator(policyFileSchema)
  const { policy } = await checkTable(validator, await readToml(source), { source })
  return [{ ...policy, source }]
}

/** The policies as their files are now. A config that was given as an object cannot change. */
export async function rereadPolicies({ file, home, config, source }: Setup): Promise<PolicyFile[]> {
  const { policy } = file ? await readConfig(await readToml(file), source) : config
  return [{ ...policy, source }, ...(await readHomePolicy(home))]
}

const readConfig = (table: Record<string, unknown>, source: string) =>
  checkTable(new Validator(configSchema), table, { source })

export async function readSetup(
  given: string | Config | undefined,
  options: BootOptions,
): Promise<Setup> {
  const { env = process.env, cwd = process.cwd() } = options
  const { home, file } = findFiles(given, options)
  const source = file ?? 'config'
  const table = file ? await readToml(file) : { ...(given as Config | undefined) }
  const config = await readConfig(table, source).catch((error) => explainConfigError(error, file))
  const policies = [{ ...config.policy, source }, ...(await readHomePolicy(home))]

  const configFolder = file ? dirname(file) : cwd
  const workFolder = configFolder === home ? cwd : configFolder
  const switches = readSwitches(config.tools, env)
  return {
    ...options,
    config,
    file,
    source,
    home,
    dataHome: dataHomeOf(home, options.twin),
    configFolder,
    workFolder,
    env,
    policies,
    switches,
  }
}
