import { type Claw, ClawError, nearest, type ToolInfo } from '@claw/core'
import type { Command } from 'commander'
import { withBench } from '../bench.js'
import { callAndReport } from '../call.js'
import { untilInterrupted } from '../lifetime.js'
import { note, print } from '../output.js'
import type { GlobalFlags } from '../program.js'
import { parseToolCommand } from '../tool-command.js'
import { findFamily, guessToolName } from '../tool-names.js'
import { usageOf } from '../tool-syntax.js'

const MAX_TYPOS = 2
const ONLY_SIM = " --sim loads only the simulator. To simulate your config's boards, use --twin."

/** The tools that start with this word. What this bench lacks, the simulated one may have. */
async function findRelated(word: string, listed: ToolInfo[]): Promise<ToolInfo[]> {
  const family = findFamily(word, listed)
  if (family.length > 0) return family
  const { withSimulator } = await import('../simulator.js')
  return withSimulator(async (claw) => findFamily(word, claw.tools()))
}

/** The runtime knows best why a tool is not listed: no device, switched off, or no such name. */
async function explainUnlisted(program: Command, words: string[], claw: Claw): Promise<ClawError> {
  const [first = ''] = words
  const related = await findRelated(first, claw.tools())
  if (related.length > 0 && words.length === 1) {
    const choices = related.map((tool) => `\n  claw ${usageOf(tool)}`).join('')
    return new ClawError('invalid_argument', `say which ${first} command:${choices}`)
  }
  const name = guessToolName(words)
  const { default: chips } = await import('@claw/chips')
  const hasChips = claw.plugins().some((plugin) => plugin.name === chips.name)
  if (!hasChips && chips.tools?.some((tool) => tool.name === name)) {
    const fix = `Add "${chips.name}" to the config's plugins, or try --sim.`
    return new ClawError('unknown_tool', `${name} is not loaded. ${fix}`)
  }
  const result = await claw.call(name, {}, { client: 'cli' })
  if (result.success) return new ClawError('busy', `${name} has only just appeared. Try again.`)
  // A tool checks its arguments before it looks for a device, and this call gave it none.
  if (result.code === 'invalid_argument') {
    const fix = 'Run `claw doctor` to check the set-up, or try --sim.'
    return new ClawError('no_device', `No device can do ${name}. ${fix}`)
  }
  const commands = program.commands.map((command) => command.name())
  const meant = result.code === 'unknown_tool' && !related[0] && nearest(first, commands, MAX_TYPOS)
  if (meant)
    return new ClawError('unknown_tool', `there is no command "${first}". Did you mean "${meant}"?`)
  const isSimulated = result.code === 'unknown_tool' && program.opts<GlobalFlags>().sim
  return new ClawError(result.code, `${result.error}${isSimulated ? ONLY_SIM : ''}`, result.data)
}

/** Help needs no hardware and no sound config. */
async function showHelp(program: Command, words: string[], flags: GlobalFlags): Promise<void> {
  const [first = '', second = ''] = words
  const listed = await withBench(flags, {}, (claw) => claw.tools()).catch(() => [])
  const { withArgumentHelp } = await import('../argument-help.js')
  const related = (await findRelated(first, listed)).map(withArgumentHelp)
  // The parser shows the help of the tool that the words name, and throws.
  if (related.length < 2 || !second.startsWith('-')) parseToolCommand(program, words, related)
  if (related.length === 0) program.help()
  print((await import('./tools.js')).formatTools(related))
}

async function hold(served: boolean): Promise<void> {
  if (served) return note('The server keeps the output as set. `claw stop` ends it.')
  note('Holding. Ctrl-C drives the safe state and exits.')
  await untilInterrupted()
}

/** Runs any tool as a command: `claw i2c read 0x48 --len 2`. */
export async function runTool(program: Command, words: string[], flags: GlobalFlags) {
  const own = words.includes('--') ? words.slice(0, words.indexOf('--')) : words
  if (own.includes('--help') || own.includes('-h')) return showHelp(program, words, flags)

  const stays = own.includes('--hold') || own.includes('--watch')
  await withBench(flags, { stays }, async (claw, served) => {
    const call = parseToolCommand(program, words, claw.tools())
    if (!call) throw await explainUnlisted(program, words, claw)
    const { tool, args, watch, everyMs, readings } = call
    if (watch) {
      const watcher = await import('../watch.js')
      return watcher.watch(claw, tool.name, args, { ...flags, everyMs, readings })
    }
    if (everyMs || readings) {
      throw new ClawError('invalid_argument', '--every-ms and --readings need --watch.')
    }
    const { success } = await callAndReport(claw, tool.name, args, flags)
    if (success && call.hold) await hold(served)
    else if (success && args.for_ms && !served)
      note('Waiting for the time to run out. Ctrl-C ends it sooner.')
  })
}
