import { arg, ClawError, defineTool, limits } from '@claw/core'
import {
  applyLineSettings,
  checkingRead,
  consoleTargets,
  hasPattern,
  lineSettings,
  pattern,
  readFields,
  terse,
} from './fields.js'
import { type GrepArgs, grep } from './grep.js'
import { read } from './reading.js'

const MAX_CONTEXT_LINES = 10
const MAX_CAPTURE_MS = 7 * 24 * 3600 * 1000

function checkDuration({ timeout_ms: timeoutMs = 0, file }: GrepArgs): void {
  if (timeoutMs <= limits.waitMs || file) return
  throw new ClawError(
    'invalid_argument',
    `timeout_ms: ${timeoutMs} is over the limit of ${limits.waitMs}. For a longer capture, give file.`,
  )
}

function checkSearch(args: GrepArgs): void {
  if (!args.grep && args.context) {
    throw new ClawError('invalid_argument', 'context is the lines around a match. Give grep too.')
  }
  if (args.grep && (hasPattern(args) || args.len || args.idle_ms || args.file)) {
    throw new ClawError(
      'invalid_argument',
      'grep searches what has already arrived. Use len, until, idle_ms or file in another call.',
    )
  }
}

export const serialRead = defineTool({
  name: 'serial_read',
  description: 'Read unread serial bytes, or search past ones with grep. Line settings persist.',
  parameters: checkingRead(
    arg.object({
      ...readFields,
      timeout_ms: terse(arg.integer({ max: MAX_CAPTURE_MS })).describe('Default 1000'),
      grep: pattern.optional().orEmpty().describe('Only buffered lines matching this RE2'),
      context: terse(arg.integer({ max: MAX_CONTEXT_LINES })).describe('Lines around each'),
    }),
  ),
  effect: 'read',
  hints: { savesFiles: true },
  needs: 'serial',
  passive: true,
  background: true,
  touches(args, scope) {
    checkSearch(args)
    checkDuration(args)
    return lineSettings(args) ? { adjusts: true, targets: consoleTargets(scope) } : {}
  },
  async execute(args, context) {
    const begin = async () => void (await applyLineSettings(args, context))
    if (!args.grep) return read(args, context, { begin })
    await begin()
    return grep(args, context)
  },
})
