// A plugin written for 0.1.0 could name a tool or an argument anything that 0.1.0 left free. So
// where a command or a global flag that came later has the same name, the plugin's wins.
import type { ToolInfo } from '@claw/core'
import { createProgram, type Flag, type GlobalFlags, takeGlobalFlags } from './program.js'
import { findTools } from './tool-names.js'
import { flagsOf } from './tool-syntax.js'

/** The tools that these words could run. A bench that does not open has none. */
export async function toolsNamedBy(words: string[], flags: GlobalFlags): Promise<ToolInfo[]> {
  // The fleet came after these commands and flags, so there they always win.
  if (!flags.sim && !flags.twin && (flags.nats ?? process.env.CLAW_NATS)) return []
  const { withBench } = await import('./bench.js')
  const use = { allowStale: true, onWarning() {} }
  const tools = await withBench(flags, use, (claw) => claw.tools()).catch(() => [])
  return findTools(words, tools).map(({ tool }) => tool)
}

const nameOf = ([syntax]: Flag) => syntax.replace(/^--([\w-]+).*/, '$1')

/**
 * The later flags that are global on this line: all but those that its tool has as arguments.
 * `reserved` are the commands that no tool can replace.
 */
export async function globalFlagsFor(
  argv: string[],
  later: Flag[],
  reserved: string[],
): Promise<Flag[]> {
  const isTyped = (flag: Flag) => argv.some((word) => word.split('=')[0] === `--${nameOf(flag)}`)
  if (!later.some(isTyped)) return later
  const program = createProgram([])
  const words = takeGlobalFlags(program, argv)
  const [first = '-'] = words
  if (first.startsWith('-') || reserved.includes(first)) return later
  const flags = program.opts<GlobalFlags>()
  // The twin is asked first, so that a command for it loads nothing of the real bench.
  const simulated = argv.includes('--twin')
    ? await toolsNamedBy(words, { ...flags, twin: true })
    : []
  const tools = simulated.length > 0 ? simulated : await toolsNamedBy(words, flags)
  const taken = tools.flatMap(flagsOf)
  return later.filter((flag) => !taken.includes(nameOf(flag)))
}
