import { type ChipLink, ClawError, type ToolContext, type ToolResult } from '@claw/core'
import { withLink } from '../link.js'
import { describeDuration, isLong, writeMs } from './duration.js'
import { openEeprom } from './eeprom.js'
import { openFlash } from './flash.js'
import { countBytes, type Image, spanOf, unitsOf } from './image.js'
import type { Ledger, WritableMemory, WriteJob } from './memory.js'
import type { WriteArgs } from './parameters.js'
import { isEeprom, type MemoryTarget } from './parts.js'
import { trackProgress } from './progress.js'
import { formatCount, formatOffset, formatRange, type Range } from './range.js'
import { succeed } from './result.js'
import { loadSource } from './source.js'

/** Of the second that a cancelled call is given. A sector takes about a tenth of it. */
const GRACE_MS = 600
/** Errors that would only happen again. */
const LASTING = ['permission', 'unsupported', 'invalid_argument', 'denied']

/** A link that outlasts a cancel for a moment, so that the page or sector at hand is completed. */
function withGrace({ send, signal: cancelled, ...link }: ChipLink): ChipLink {
  const late = new AbortController()
  const abortSoon = () => setTimeout(() => late.abort(cancelled.reason), GRACE_MS).unref()
  cancelled.throwIfAborted()
  cancelled.addEventListener('abort', abortSoon, { once: true })
  // The caller must learn how far the write got, even from a board that cannot end a transfer.
  const sendUntil: ChipLink['send'] = (command, signal = late.signal) =>
    new Promise((resolve, reject) => {
      const abort = () => reject(signal.reason)
      signal.addEventListener('abort', abort, { once: true })
      send(command, signal)
        .then(resolve, reject)
        .finally(() => signal.removeEventListener('abort', abort))
    })
  return { ...link, signal: late.signal, send: sendUntil }
}

function adviseRerun({ code, data }: ClawError): string[] {
  if (LASTING.includes(code) || data?.retry === false) return []
  const start = code === 'verify_failed' ? 'Once the cause is fixed' : 'To complete it'
  return [`${start}, run the same write again.`]
}

/** What a write that stopped at `offset` has left behind. */
function describeStop({ inDoubt }: Ledger, offset: number, written: number): string {
  const done =
    written > 0 ? `The image is written and verified below ${formatOffset(offset)}. ` : ''
  const doubt = inDoubt
    ? `${formatRange(inDoubt)} is in doubt, and the rest is as it was.`
    : `No byte is in doubt: from ${formatOffset(offset)} on, it is as it was.`
  return done + doubt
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

/** What stays in doubt once a unit has verified: the rest of a block that was erased with it. */
function beyond(unit: Range, doubt?: Range): Range | undefined {
  const offset = unit.offset + unit.len
  const len = doubt ? doubt.offset + doubt.len - offset : 0
  return len > 0 ? { offset, len } : undefined
}

async function program(context: ToolContext, memory: WritableMemory, image: Image) {
  const span = spanOf(image)
  const advance = trackProgress(context, countBytes(image))
  const ledger: Ledger = { pages: 0, erased: 0, restored: 0 }
  const job: WriteJob = { image, ledger, signal: context.signal, pause: () => advance(0) }
  let [written, offset] = [0, span.offset]
  try {
    for (const unit of unitsOf(image, memory.unitBytes)) {
      offset = spanOf(unit.pieces).offset
      context.signal.throwIfAborted()
      await memory.update(unit, job)
      ledger.inDoubt = beyond(unit, ledger.inDoubt)
      written += countBytes(unit.pieces)
      await advance(countBytes(unit.pieces))
    }
    // If the chip went at some point, whatever read back as blank since then proves nothing.
    ledger.inDoubt = span
    written = 0
    offset = span.offset
    await memory.finish?.()
    return ledger
  } catch (thrown) {
    const error = ClawError.from(thrown)
    const story = [error.message, describeStop(ledger, offset, written), ...adviseRerun(error)]
    const state = { written, verified: false, stopped_at: offset, in_doubt: ledger.inDoubt ?? null }
    const message = [...story, ...(memory.warnings?.() ?? [])].join(' ')
    throw new ClawError(error.code, message, { ...error.data, ...state })
  }
}

export async function writeMemory(
  args: WriteArgs,
  context: ToolContext,
  target: MemoryTarget,
): Promise<ToolResult> {
  const placeOn = await loadSource(args, context, target)
  return withLink(context, target, async (prompt) => {
    const link = withGrace(prompt)
    const memory = isEeprom(target)
      ? await openEeprom(link, target)
      : await openFlash(context, target, link, args)
    const { image, warnings } = placeOn(memory)
    const [span, count] = [spanOf(image), countBytes(image)]
    memory.checkWritable?.(span)
    await memory.prepare?.(image, args.unlock ?? false)
    context.signal.throwIfAborted()
    const job = () => program(context, memory, image)
    const ledger = await (memory.whileWritable?.(job) ?? job())

    const { pages, erased, restored } = ledger
    const where = `${formatRange(span)} of ${memory.label}`
    const ms = isEeprom(target) ? 0 : writeMs(count, erased * memory.unitBytes, args.speed)
    return succeed(
      [
        `Wrote and verified ${formatCount(count)} at ${where}. ${describeWork(ledger)}`,
        ...(isLong(ms) ? [describeDuration('Such a write', ms, args.speed)] : []),
      ],
      { written: count, verified: true, ...span, pages, erased, restored },
      [...warnings, ...(memory.warnings?.() ?? [])],
    )
  })
}
