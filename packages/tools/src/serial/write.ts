import {
  arg,
  ClawError,
  defineTool,
  type Footprint,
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
  checkingRead,
  consoleTargets,
  hasPattern,
  lineSettings,
  type ReadArgs,
  readFields,
  terse,
  wantsReply,
} from './fields.js'
import { read } from './reading.js'
import { FileTransfer, type Upload } from './send-file.js'
import { textTargets } from './text-rule.js'

const NEWLINES = { none: '', lf: '\n', cr: '\r', crlf: '\r\n' }

interface WriteArgs extends ReadArgs {
  text?: string
  data?: Uint8Array
  newline?: keyof typeof NEWLINES
  protocol?: Upload['protocol']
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

/** With `text` or `data`, `file` is where the reply goes. */
const sendsFile = (args: WriteArgs): args is WriteArgs & Upload =>
  args.file !== undefined && !args.text && !args.data

function describeUpload(args: WriteArgs & Upload): string {
  const { file, protocol = 'raw', newline = 'none' } = args
  if (newline !== 'none' || args.overwrite || args.repeat_ms) {
    refuse(
      'With no text or data, file is sent, so newline, overwrite and repeat_ms do not apply. ' +
        'To save a reply in it, give text or data.',
    )
  }
  if ((args.len ?? 0) > limits.transferBytes) {
    refuse(`len is over the limit of ${limits.transferBytes} for the reply to a file.`)
  }
  return `send the file ${printable(file)}${protocol === 'raw' ? '' : ` by ${protocol.toUpperCase()}`}`
}

/** Refuses a write that cannot be sent as asked, and says what will be sent. */
function describeWrite(args: WriteArgs, scope: ToolScope): string {
  const { text, data, newline = 'none', pace_ms: paceMs = 0, repeat_ms: repeatMs } = args
  if ((args.protocol ?? 'raw') !== 'raw') {
    refuse('protocol sends a file. Give file alone, after a call that starts the receiver.')
  }
  if (text && data) refuse('Give text or data, not both.')
  const bytes = toBytes(args)
  const { maxBytes } = scope.capability('serial')
  if (bytes.length === 0) refuse('There is nothing to send. Give text, data or file.')
  if (bytes.length > maxBytes) {
    refuse(
      `${bytes.length} bytes are over the limit of ${maxBytes}. Send them in parts, or as a file.`,
    )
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

function footprint(args: WriteArgs, scope: ToolScope): Footprint {
  const whole = consoleTargets(scope)
  if (sendsFile(args)) return { summary: describeUpload(args), files: [args.file], targets: whole }
  const summary = describeWrite(args, scope)
  // A rule on text does not allow a change of the line settings.
  const lines = lineSettings(args) ? undefined : textTargets(toBytes(args), args.pace_ms)
  return { summary, targets: whole ?? lines }
}

async function upload(args: WriteArgs & Upload, context: ToolContext): Promise<ToolResult> {
  const { file, protocol = 'raw', ...wait } = args
  const transfer = await FileTransfer.load(args, context)
  await applyLineSettings(args, context)
  await transfer.run()
  const { written, retries, replyFrom } = transfer
  const sha256 = args.sensitive ? undefined : await transfer.sha256()
  const data = { written, ...(sha256 && { sha256 }), ...(protocol !== 'raw' && { retries }) }
  const output = [
    `Sent ${written} bytes${protocol === 'raw' ? '' : ` by ${protocol.toUpperCase()}`}`,
    retries > 0 && `${retries} ${retries === 1 ? 'block was' : 'blocks were'} sent again`,
    protocol === 'xmodem' && written % 128 > 0 && 'padded with 0x1A to a multiple of 128',
    sha256 && `sha256 ${sha256}`,
  ]
    .filter(Boolean)
    .join(', ')
  // With a protocol, timeout_ms alone is only how long the receiver may take to start.
  if (!wantsReply(protocol === 'raw' ? wait : { ...wait, timeout_ms: undefined })) {
    return { success: true, output, data: { ...data, cursor: replyFrom } }
  }
  const reply = await read(wait, context, { begin: async () => replyFrom })
  return { ...reply, output: `${output}\n${reply.output}`, data: { ...reply.data, ...data } }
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

  const begin = () => applyLineSettings(args, context).then(send)
  if (!waits) {
    const replyFrom = await begin()
    const wrote = `Wrote ${written} ${written === 1 ? 'byte' : 'bytes'}`
    const output = endsInEscape(text) ? `${wrote}\n${SENT_BACKSLASHES}` : wrote
    return { success: true, output, data: { written, cursor: replyFrom } }
  }
  const repeat = everyMs ? { everyMs, run: send } : undefined
  const suspicion = hasEscape(text) ? SENT_BACKSLASHES : undefined
  const asBytes = Boolean(args.data)
  const reply = await read(args, context, { begin, asBytes, repeat, suspicion })
  reply.data.written = written
  return reply
}

export const serialWrite = defineTool({
  name: 'serial_write',
  description:
    "Send text, data or a file to a serial port. Add serial_read's arguments to get the reply.",
  parameters: checkingRead(
    arg.object({
      text: arg.string().optional().describe('Sent as UTF-8'),
      data: arg.bytes().optional().orEmpty(),
      newline: arg.choice(['none', 'lf', 'cr', 'crlf']).optional().orEmpty().describe('Appended'),
      protocol: arg.choice(['raw', 'xmodem', 'ymodem']).optional().orEmpty().describe('For file'),
      pace_ms: terse(arg.milliseconds()).describe('Gap between bytes'),
      repeat_ms: terse(arg.milliseconds({ min: 1 })).describe('Resend until matched'),
      sensitive: arg.boolean().optional().describe('Keep out of the log'),
      ...readFields,
      file: readFields.file.describe('Send it. With text or data: save the reply here'),
    }),
  ),
  hints: { savesFiles: true },
  background: true,
  effect: 'write',
  needs: 'serial',
  touches: footprint,
  execute: (args, context) =>
    sendsFile(args) ? upload(args, context) : write(args, context, wantsReply(args)),
})
