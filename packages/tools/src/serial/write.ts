import {
  arg,
  ClawError,
  defineTool,
  formatBytes,
  limits,
  printable,
  type ToolContext,
  type ToolResult,
  type ToolScope,
} from '@claw/core'
import { endsInEscape, hasEscape, SENT_BACKSLASHES } from './backslashes.js'
import {
  applyLineSettings,
  checkingRegex,
  hasPattern,
  type ReadArgs,
  readFields,
  terse,
  wantsReply,
} from './fields.js'
import { read } from './reading.js'

const NEWLINES = { none: '', lf: '\n', cr: '\r', crlf: '\r\n' }

interface WriteArgs extends ReadArgs {
  text?: string
  data?: Uint8Array
  newline?: keyof typeof NEWLINES
  pace_ms?: number
  repeat_ms?: number
  sensitive?: boolean
}

function refuse(why: string): never {
  throw new ClawError('invalid_argument', why)
}

function toBytes({ text, data, newline = 'none' }: WriteArgs): Uint8Array {
  if (!data) return Buffer.from((text ?? '') + NEWLINES[newline])
  return newline === 'none' ? data : Buffer.concat([data, Buffer.from(NEWLINES[newline])])
}

/** Refuses a write that cannot be sent as asked, and says what will be sent. */
function describeWrite(args: WriteArgs, scope: ToolScope): string {
  const { text, data, newline = 'none', pace_ms: paceMs = 0, repeat_ms: repeatMs } = args
  if (text && data) refuse('Give text or data, not both.')
  const bytes = toBytes(args)
  const { maxBytes } = scope.capability('serial')
  if (bytes.length === 0) refuse('There is nothing to send. Give text or data.')
  if (bytes.length > maxBytes) {
    refuse(`${bytes.length} bytes are over the limit of ${maxBytes}. Send them in parts.`)
  }
  if (paceMs * (bytes.length - 1) > limits.waitMs) {
    refuse(`At this pace_ms, sending takes over the limit of ${limits.waitMs} ms.`)
  }
  if (repeatMs && !hasPattern(args)) refuse('repeat_ms needs until or until_regex, to end it.')

  const repeats = repeatMs ? `, every ${repeatMs} ms until the reply matches` : ''
  if (args.sensitive) return `send ${bytes.length} sensitive bytes${repeats}`
  const shown = data
    ? formatBytes(bytes)
    : printable(JSON.stringify((text ?? '') + NEWLINES[newline]))
  return `send ${shown}${repeats}`
}

export async function write(
  args: WriteArgs,
  context: ToolContext,
  waits: boolean,
): Promise<ToolResult> {
  const bytes = toBytes(args)
  const { pace_ms: paceMs, timeout_ms: timeoutMs, repeat_ms: everyMs, sensitive } = args
  // No remark may tell anything of a secret.
  const text = sensitive ? undefined : args.text
  let written = 0
  async function send() {
    const params = { bytes, paceMs, timeoutMs, sensitive }
    const { cursor } = await context.send({ name: 'serial.write', params })
    written += bytes.length
    return cursor
  }

  await applyLineSettings(args, context)
  const replyFrom = await send()
  if (!waits) {
    const wrote = `Wrote ${written} ${written === 1 ? 'byte' : 'bytes'}`
    const output = endsInEscape(text) ? `${wrote}\n${SENT_BACKSLASHES}` : wrote
    return { success: true, output, data: { written, cursor: replyFrom } }
  }
  const repeat = everyMs ? { everyMs, run: send } : undefined
  const suspicion = hasEscape(text) ? SENT_BACKSLASHES : undefined
  const asBytes = Boolean(args.data)
  const reply = await read(args, context, { replyFrom, asBytes, repeat, suspicion })
  reply.data.written = written
  return reply
}

export const serialWrite = defineTool({
  name: 'serial_write',
  description:
    "Send text or data to a serial port. With serial_read's arguments, also returns the reply. " +
    'pace_ms: gap between bytes. repeat_ms: resend until matched. sensitive: not logged.',
  parameters: checkingRegex(
    arg.object({
      text: arg.string().optional(),
      data: arg.bytes().optional().orEmpty(),
      newline: arg.choice(['none', 'lf', 'cr', 'crlf']).optional().orEmpty(),
      pace_ms: terse(arg.milliseconds()),
      repeat_ms: terse(arg.milliseconds({ min: 1 })),
      sensitive: arg.boolean().optional(),
      ...readFields,
    }),
  ),
  effect: 'write',
  needs: 'serial',
  touches: (args, scope) => ({ summary: describeWrite(args, scope) }),
  execute: (args, context) => write(args, context, wantsReply(args)),
})
