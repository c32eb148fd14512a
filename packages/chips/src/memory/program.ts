import { type ChipLink, ClawError, type ToolContext, type ToolResult } from '@claw/core'
import { withLink } from '../link.js'
import { describeTarget } from '../target.js'
import { openEeprom } from './eeprom.js'
import { openFlash } from './flash.js'
import { countBytes, type Image, isIntelHex, spanOf, unitsOf } from './image.js'
import { parseIntelHex } from './intel-hex.js'
import type { Ledger, WritableMemory } from './memory.js'
import type { WriteArgs } from './parameters.js'
import { isEeprom, type MemoryTarget } from './parts.js'
import { trackProgress } from './progress.js'
import { checkFits, formatCount, formatOffset, formatRange, MAX_IMAGE_BYTES } from './range.js'
import { succeed } from './result.js'

/** Of the second that a cancelled call is given. A sector takes about a tenth of it. */
const GRACE_MS = 600

const invalid = (message: string) => new ClawError('invalid_argument', message)

async function loadImage({ data, file = '', offset, len }: WriteArgs, context: ToolContext) {
  if (data) return [{ offset, bytes: data }]
  const bytes = await context.files.read(file, MAX_IMAGE_BYTES)
  if (bytes.length === 0) throw invalid(`${file} is empty, so there is nothing to write.`)
  if (isIntelHex(file)) {
    const image = await parseIntelHex(file, bytes, context.signal)
    if (image.length > 0) return image
    throw invalid(`${file} has no data records, so there is nothing to write.`)
  }
  if (len === undefined || len <= bytes.length) return [{ offset, bytes: bytes.subarray(0, len) }]
  throw invalid(`len is ${len}, but ${file} has only ${formatCount(bytes.length)}. Leave len out.`)
}

/** A link that outlasts a cancel for a moment, so that the page or sector at hand is completed. */
function withGrace({ send, signal: cancelled, ...link }: ChipLink): ChipLink {
  const late = new AbortController()
  const abortSoon = () => setTimeout(() => late.abort(cancelled.reason), GRACE_MS).unref()
  cancelled.throwIfAborted()
  cancelled.addEventListener('abort', abortSoon, { once: true })
  return { ...link, signal: late.signal, send: (command) => send(command, late.signal) }
}

/** What a write that stopped at `offset` has left behind. */
function describeStop({ inDoubt }: Ledger, offset: number, written: number): string {
  const done =
    written > 0 ? `The image is written and verified below ${formatOffset(offset)}. ` : ''
  const doubt = inDoubt
    ? `${formatRange(inDoubt)} is in doubt, and the rest is as it was.`
    : `No byte is in doubt: from ${formatOffset(offset)} on, it is as it was.`
  return `${done}${doubt} To complete it, run the same write again.`
}

function describeWork({ pages, erased, restored }: Ledger): string {
  if (pages + erased === 0) return 'It already held them, so nothing was changed.'
  const work = [
    erased > 0 && `${formatCount(erased, 'sector')} erased`,
    `${formatCount(pages, 'page')} programmed`,
    restored > 0 && `${formatCount(restored, 'sector')} completed from the journal`,
  ]
  return `${work.filter(Boolean).join(', ')}.`
}

async function program(
  context: ToolContext,
  memory: WritableMemory,
  image: Image,
): Promise<ToolResult> {
  const span = spanOf(image)
  checkFits(span, memory.sizeBytes, memory.label)
  await memory.prepare?.(image)
  const advance = trackProgress(context, countBytes(image))
  const ledger: Ledger = { pages: 0, erased: 0, restored: 0 }
  let [written, offset] = [0, span.offset]
  try {
    for (const unit of unitsOf(image, memory.unitBytes)) {
      offset = spanOf(unit.pieces).offset
      context.signal.throwIfAborted()
      await memory.update(unit, ledger)
      ledger.inDoubt = undefined
      written += countBytes(unit.pieces)
      await advance(countBytes(unit.pieces))
    }
    // If the chip went at some point, whatever read back as blank since then proves nothing.
    ledger.inDoubt = span
    written = 0
    offset = span.offset
    await memory.finish?.()
  } catch (error) {
    const { code, message, data } = ClawError.from(error)
    const story = [message, describeStop(ledger, offset, written), ...(memory.warnings?.() ?? [])]
    const state = { written, verified: false, stopped_at: offset, in_doubt: ledger.inDoubt ?? null }
    throw new ClawError(code, story.join(' '), { ...data, ...state })
  }
  const { pages, erased, restored } = ledger
  const count = countBytes(image)
  const where = `${formatRange(span)} of ${memory.label}`
  return succeed(
    [`Wrote and verified ${formatCount(count)} at ${where}. ${describeWork(ledger)}`],
    { written: count, verified: true, ...span, pages, erased, restored },
    memory.warnings?.(),
  )
}

export async function writeMemory(args: WriteArgs, context: ToolContext, target: MemoryTarget) {
  const image = await loadImage(args, context)
  if (target.eeprom) checkFits(spanOf(image), target.eeprom.sizeBytes, describeTarget(target))
  return withLink(context, target, async (prompt) => {
    const link = withGrace(prompt)
    const memory = isEeprom(target)
      ? await openEeprom(link, target)
      : await openFlash(context, target, link, args.speed)
    return program(context, memory, image)
  })
}
