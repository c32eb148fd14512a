import { printable, type ToolInfo } from '@claw/core'
import { type Command, CommanderError } from 'commander'
import { inMilliseconds } from './duration.js'
import { wholeNumber } from './program.js'
import { findTools } from './tool-names.js'
import { defineArguments, usageOf } from './tool-syntax.js'

const STAY_FLAGS = ['hold', 'watch', 'every-ms', 'readings']
/** These have no reading to repeat and no output to hold. Scripts may still pass the flags. */
const ENDS_AT_ONCE = [
  'clock_set',
  'datasheet',
  'debug_flash',
  'device_lock',
  'device_stop',
  'device_unlock',
  'job_cancel',
  'memory_write',
  'nucleo_flash',
  'pico_flash',
]
const DAY_MS = 86_400_000

interface StayFlags {
  hold?: boolean
  watch?: boolean
  everyMs?: number
  readings?: number
}

function createToolCommand(program: Command, tool: ToolInfo): Command {
  const command = program.createCommand(tool.name).copyInheritedSettings(program)
  command.parent = program
  command.description(printable(tool.description)).configureHelp({
    ...program.configureHelp(),
    commandUsage: () => `claw ${usageOf(tool)} [options]`,
  })
  return command
}

function addStayFlags(command: Command, tool: ToolInfo): void {
  if (!tool.canWrite || tool.name.endsWith('_read')) {
    command
      .option('--watch', 'Repeat the reading: a live plot, or CSV when piped')
      .option('--every-ms <n>', 'With --watch, the time between readings (1000)', (text) =>
        wholeNumber('--every-ms', DAY_MS)(inMilliseconds(text)),
      )
      .option('--readings <n>', 'With --watch, stop after this many', wholeNumber('--readings'))
  } else {
    command.option('--hold', 'Keep running and hold the output until Ctrl-C')
  }
  if (!ENDS_AT_ONCE.includes(tool.name)) return
  for (const option of command.options) if (STAY_FLAGS.includes(option.name())) option.hideHelp()
}

/** It repeats by itself, and `--every-ms` is its own argument. */
const startsWatch = ({ name, parameters }: ToolInfo) =>
  name === 'watch_start' && parameters.required?.includes('every_ms') === true

/** The first tool that these words name and whose flags they use, with its arguments. */
export function parseToolCommand(program: Command, words: string[], tools: ToolInfo[]) {
  let refusal: CommanderError | undefined
  for (const { tool, rest } of findTools(words, tools)) {
    const command = createToolCommand(program, tool)
    const mayStay = !startsWatch(tool)
    const readArguments = defineArguments(command, tool, mayStay ? STAY_FLAGS : [])
    if (mayStay) addStayFlags(command, tool)
    try {
      const args = readArguments(rest)
      const stay: StayFlags = mayStay ? command.opts() : {}
      return { tool, args, ...stay }
    } catch (error) {
      if (!(error instanceof CommanderError && error.code === 'commander.unknownOption'))
        throw error
      refusal ??= error
    }
  }
  if (refusal) throw refusal
  return undefined
}
