import { arg, ClawError } from '@claw/core'
import { Command, type CommanderError } from 'commander'
import manifest from '../package.json' with { type: 'json' }
import { paint } from './output.js'

/** The flags that every command takes, before or after its name. */
export interface GlobalFlags {
  json?: boolean
  config?: string
  sim?: boolean
  twin?: boolean
  server?: string
  nats?: string
  bench?: string
  yes?: boolean
}

export type Flag = [syntax: string, summary: string]

/** The global flags of 0.1.0. This list is closed. */
const RESERVED_FLAGS: Flag[] = [
  ['--sim', 'Use the simulated bench'],
  ['--config <file>', 'Read this config in place of ./claw.toml'],
  ['--json', 'Print the result as JSON'],
  ['--yes', 'Confirm a write without being asked'],
]

/** New global flags go here. After the name of a tool, its argument of the same name wins. */
export const LATER_FLAGS: Flag[] = [
  ['--server <url>', 'Use the bench of `claw serve --http` at this URL'],
  ['--nats <url>', 'Use the fleet of benches on this NATS server'],
  ['--bench <name>', 'Use only this bench of the fleet'],
  ['--twin', 'Run your own config on simulated hardware'],
]

const guide = () => `
${paint('bold', 'Every tool is a command:')}
  claw device list
  claw i2c scan
  claw i2c read 0x48 --register 0 --len 2
  claw gpio write 17 high --yes
  claw sensor read --addr 0x76 --watch

${paint('bold', 'To start:')}
  claw demo               needs no hardware
  claw tools --sim        shows what the simulated bench can do
  claw init               writes a claw.toml for the attached hardware
  claw i2c read --help    explains a command`

/** The root command. It throws on bad usage, so that every failure is printed in one place. */
export function createProgram(laterFlags = LATER_FLAGS): Command {
  const program = new Command('claw')
  for (const flag of [...RESERVED_FLAGS, ...laterFlags]) program.option(...flag)
  return program
    .description('Safe tools for real hardware, for AI agents, scripts and people.')
    .usage('<command> [options]')
    .version(manifest.version, '--version', 'Show the version')
    .helpOption('-h, --help', 'Show help')
    .helpCommand(false)
    .configureHelp({
      showGlobalOptions: true,
      styleTitle: (title) => paint('bold', title),
      styleOptionTerm: (term) => paint('cyan', term),
      styleArgumentTerm: (term) => paint('cyan', term),
      styleSubcommandTerm: (term) => paint('cyan', term),
    })
    .configureOutput({ outputError: () => {} })
    .addHelpText('after', guide)
    .exitOverride()
}

/** The flag with which `claw lock` chose a simulated bench for this process, if it did. */
export function lockedSimulation(): 'sim' | 'twin' | undefined {
  const simulated = process.env.CLAW_LOCK?.trim() && process.env.CLAW_LOCK_SIM?.trim()
  if (!simulated) return undefined
  return simulated === 'twin' ? 'twin' : 'sim'
}

function inheritSimulation(program: Command): void {
  const inherited = lockedSimulation()
  if (!inherited) return
  const { sim, twin, server, nats, bench } = program.opts<GlobalFlags>()
  if ((sim ?? twin ?? server ?? nats ?? bench) === undefined)
    program.setOptionValue(inherited, true)
}

/** Sets the program's flags, and returns the other words in order. `help X` is `X --help`. */
export function takeGlobalFlags(program: Command, argv: string[]): string[] {
  const end = argv.includes('--') ? argv.indexOf('--') : argv.length
  const { operands, unknown } = program.parseOptions(argv.slice(0, end))
  inheritSimulation(program)
  if (operands[0] === 'help') return [...operands.slice(1), '--help']
  return [...operands, ...unknown, ...argv.slice(end)]
}

export function toUsageError({ message }: CommanderError): ClawError {
  const [cause = '', guess] = message.replace(/^error: /, '').split('\n')
  const fix = guess?.replace(/^\((.*)\)$/, '$1') ?? 'Add --help to see the usage.'
  return new ClawError('invalid_argument', `${cause.replace(/\.$/, '')}. ${fix}`)
}

/** The parser of a flag that takes a whole number from 1 up. */
export const wholeNumber = (flag: string, max?: number) => (text: string) => {
  try {
    return arg.integer({ min: 1, max }).parse(text)
  } catch (error) {
    throw new ClawError('invalid_argument', `${flag}: ${(error as Error).message}`)
  }
}
