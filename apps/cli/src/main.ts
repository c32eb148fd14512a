import { ClawError } from '@claw/core'
import { type Command, CommanderError } from 'commander'
import { exit, guardProcess } from './lifetime.js'
import { failure, report } from './output.js'
import { globalFlagsFor, toolsNamedBy } from './precedence.js'
import {
  createProgram,
  type GlobalFlags,
  LATER_FLAGS,
  takeGlobalFlags,
  toUsageError,
} from './program.js'

interface CommandModule {
  /** Gives the command its arguments, flags and action. The process ends when the action does. */
  define(command: Command, flags: GlobalFlags): void
}

type Entry = [name: string, summary: string, load: () => Promise<CommandModule>]

/** The commands of 0.1.0, which no tool can replace. This list is closed. */
const RESERVED_COMMANDS: Entry[] = [
  ['demo', 'Run a short demo on a simulated board', () => import('./commands/demo.js')],
  ['init', 'Write a claw.toml for the attached hardware', () => import('./commands/init.js')],
  ['doctor', 'Find set-up problems, and say how to fix them', () => import('./commands/doctor.js')],
  ['tools', 'List the tools of this bench', () => import('./commands/tools.js')],
  ['call', 'Call a tool with JSON arguments', () => import('./commands/call.js')],
  ['monitor', 'Open a terminal on a serial port', () => import('./commands/monitor.js')],
  ['ask', "Ask a model to use the bench's tools", () => import('./commands/ask.js')],
  ['mcp', 'Serve an agent over MCP, on stdio', () => import('./commands/mcp.js')],
  ['serve', 'Share the bench with other commands and agents', () => import('./commands/serve.js')],
  ['stop', 'Put the hardware in its safe state', () => import('./commands/stop.js')],
  ['log', 'Show who called what, and how it ended', () => import('./commands/log.js')],
  [
    'plugins',
    'Show which plugins loaded, and why others did not',
    () => import('./commands/plugins.js'),
  ],
  ['plugin', 'Start a plugin of your own', () => import('./commands/plugin.js')],
]

/** New commands go here. A plugin's tool that is typed with the same words wins. */
const LATER_COMMANDS: Entry[] = [
  ['ui', 'See the bench, approve and stop, in a browser', () => import('./commands/ui.js')],
  ['resume', 'Allow writes again after a latched stop', () => import('./commands/resume.js')],
  ['who', 'Show clients, calls, jobs, locks and latches', () => import('./commands/who.js')],
  [
    'approve',
    'Approve or deny the calls that need approval',
    () => import('./commands/approve.js'),
  ],
  ['reload', 'Apply the policy files as they are now', () => import('./commands/reload.js')],
  ['lock', 'Lock the bench, and run a command', () => import('./commands/lock.js')],
  ['unlock', "Break somebody else's lock", () => import('./commands/unlock.js')],
  ['bench', 'List the benches of a fleet', () => import('./commands/bench.js')],
  ['fleet', 'Set up a NATS server for many benches', () => import('./commands/fleet.js')],
]

/** These work on this machine's own files and hardware, so they refuse these flags. */
const LOCAL_COMMANDS = new Map<string, (keyof GlobalFlags)[]>([
  ['init', ['server', 'nats', 'bench']],
  ['log', ['server', 'nats', 'bench']],
  ['serve', ['server']],
])

const namesOf = (commands: Entry[]) => commands.map(([name]) => name)

async function isToolLine(words: string[], flags: GlobalFlags): Promise<boolean> {
  const [first = '-'] = words
  if (first.startsWith('-') || namesOf(RESERVED_COMMANDS).includes(first)) return false
  return !namesOf(LATER_COMMANDS).includes(first) || (await toolsNamedBy(words, flags)).length > 0
}

async function run(program: Command, argv: string[]): Promise<void> {
  const flags = program.opts<GlobalFlags>()
  const words = takeGlobalFlags(program, argv)
  const [first = '--help'] = words
  const refused = LOCAL_COMMANDS.get(first) ?? []
  for (const flag of refused) program.options.find(({ long }) => long === `--${flag}`)?.hideHelp()
  const remote = refused.find((flag) => flags[flag] !== undefined)
  if (remote) {
    const message = `claw ${first} has no --${remote}. Run it on that machine.`
    throw new ClawError('invalid_argument', message)
  }
  const isTool = await isToolLine(words, flags)
  for (const [name, summary, load] of [...RESERVED_COMMANDS, ...LATER_COMMANDS]) {
    const command = program.command(name).description(summary)
    if (name === first && !isTool) (await load()).define(command, flags)
  }
  if (isTool) await (await import('./commands/tool.js')).runTool(program, words, flags)
  else await program.parseAsync(words.length > 0 ? words : [first], { from: 'user' })
}

async function main(): Promise<void> {
  guardProcess()
  const argv = process.argv.slice(2)
  let program = createProgram()
  try {
    program = createProgram(await globalFlagsFor(argv, LATER_FLAGS, namesOf(RESERVED_COMMANDS)))
    await run(program, argv)
  } catch (error) {
    // Commander throws after --help and --version too.
    if (!(error instanceof CommanderError)) report(failure(error), program.opts())
    else if (error.exitCode !== 0) report(failure(toUsageError(error)), program.opts())
  }
  await exit()
}

void main()
