import { arg, ClawError, defineTool } from '@claw/core'
import {
  applyLineSettings,
  checkingRead,
  hasPattern,
  lineSettings,
  pattern,
  readFields,
  terse,
} from './fields.js'
import { type GrepArgs, grep } from './grep.js'
import { read } from './reading.js'

const MAX_CONTEXT_LINES = 10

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
      grep: pattern.optional().orEmpty().describe('Only buffered lines matching this RE2'),
      context: terse(arg.integer({ max: MAX_CONTEXT_LINES })).describe('Lines around each'),
    }),
  ),
  effect: 'read',
  hints: { savesFiles: true },
  needs: 'serial',
  passive: true,
  background: true,
  touches(args) {
    checkSearch(args)
    return { adjusts: lineSettings(args) !== undefined }
  },
  async execute(args, context) {
    const begin = async () => void (await applyLineSettings(args, context))
    if (!args.grep) return read(args, context, { begin })
    await begin()
    return grep(args, context)
  },
})
