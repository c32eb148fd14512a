import { arg, defineTool } from '@claw/core'
import { applyLineSettings, checkingRegex, lineSettings, readFields } from './fields.js'
import { read } from './reading.js'

export const serialRead = defineTool({
  name: 'serial_read',
  description:
    'Read unread serial bytes. Stops at len bytes, any of until, until_regex, idle_ms of silence ' +
    'or timeout_ms (1000). cursor: a past position, or "now". Line settings persist.',
  parameters: checkingRegex(arg.object(readFields)),
  effect: 'read',
  needs: 'serial',
  passive: true,
  touches: (args) => ({ adjusts: lineSettings(args) !== undefined }),
  async execute(args, context) {
    await applyLineSettings(args, context)
    return read(args, context)
  },
})
