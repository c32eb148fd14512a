import { arg, ClawError, defineTool } from '@claw/core'
import { planErase } from '../cortex-m/flash-plan.js'
import { endOf, formatAddress, formatRange, piecesOf, type Range, rangeOf } from '../memory.js'
import { findDifference } from '../program/compare.js'
import { examine } from './examine.js'
import { type Image, loadImage } from './image.js'
import { address } from './places.js'
import { describeExamination, succeed } from './report.js'
import { start } from './run.js'
import { Target } from './target.js'

const HEARTBEAT_MS = 1000
const SHOWN_RANGES = 4

const sizeOf = ({ segments }: Image) => segments.reduce((sum, { bytes }) => sum + bytes.length, 0)

const listRanges = (ranges: readonly Range[]) =>
  ranges.slice(0, SHOWN_RANGES).map(formatRange).join(', ') +
  (ranges.length > SHOWN_RANGES ? ', …' : '')

/** With no memory map, reading both ends of each range shows whether the image fits this chip. */
async function checkMapped(target: Target, ranges: readonly Range[]): Promise<void> {
  for (const at of ranges.flatMap((range) => [range.address, endOf(range) - 1])) {
    await target.read(at, 1).catch((error) => {
      if (ClawError.from(error).code !== 'bus_fault') throw error
      const where = `the image has data at ${formatAddress(at)}, where the target has no memory`
      throw new ClawError('invalid_argument', `${where}. Check that it was linked for this chip.`)
    })
  }
}

/** Loads the image and checks it against the target. It only reads. */
async function plan(target: Target, file?: string, base?: number) {
  const image = await loadImage(target, file, base)
  const ranges = image.segments.map(rangeOf)
  const { flash } = await target.describe()
  const erased = planErase(ranges, flash)
  if (flash.length === 0) await checkMapped(target, ranges)
  const what = `${sizeOf(image)} bytes of ${image.name} at ${listRanges(ranges)}`
  return { image, erased, what, sectors: flash.length > 0 ? listRanges(erased) : undefined }
}

/** Erases, programs and verifies. Progress counts each byte twice: written, and read back. */
async function program(target: Target, image: Image, ranges: Range[]): Promise<void> {
  const { context } = target
  let done = 0
  const advance = (len = 0) => {
    done += len
    context.progress(done, 2 * sizeOf(image))
  }
  // Erasing, and a server's own programming, report nothing for many seconds.
  const heartbeat = setInterval(advance, HEARTBEAT_MS)
  try {
    await context.send({ name: 'debug.flash_begin', params: { ranges } })
    for (const segment of image.segments) {
      for (const { address, len } of piecesOf(
        rangeOf(segment),
        context.capability('debug').maxBytes,
      )) {
        const bytes = segment.bytes.subarray(address - segment.address).subarray(0, len)
        await context.send({ name: 'debug.flash_write', params: { address, bytes } })
        advance(len)
      }
    }
    await context.send({ name: 'debug.flash_end', params: {} })
    const at = await findDifference(image.segments, async (address, len) => {
      const bytes = await target.read(address, len)
      advance(len)
      return bytes
    })
    if (at === undefined) return
    const what = `the flash differs from ${image.name} at ${formatAddress(at)}, so the core stays halted`
    const fix = "Check the chip's write protection, and that the server has a flash driver for it"
    throw new ClawError('verify_failed', `${what}. ${fix}.`, { verified: false, address: at })
  } finally {
    clearInterval(heartbeat)
  }
}

export const debugFlash = defineTool({
  name: 'debug_flash',
  description:
    'Flash a debug target with an ELF, HEX or binary file, verify it, reset and run. ' +
    'The flash sectors that the image touches are erased.',
  parameters: arg.object({
    file: arg.string().optional().orEmpty().describe("Default: the config's elf"),
    run: arg.boolean().default(true).describe('False leaves it halted at reset'),
    base: address().optional().describe("A binary's address. Default: the start of flash"),
  }),
  effect: 'write',
  needs: 'debug',
  background: true,
  yields: true,
  touches({ file }, scope) {
    const path = file ?? scope.capability('debug').elf
    return { targets: [{}], files: path ? [path] : [] }
  },
  async preview({ file, base }, context) {
    const { what, sectors } = await plan(new Target(context), file, base)
    return `It would ${sectors ? `erase ${sectors} and ` : ''}flash ${what}.`
  },
  async execute({ file, run, base }, context) {
    const target = new Target(context)
    const { image, erased, what, sectors } = await plan(target, file, base)
    await program(target, image, erased)
    await target.remember(image.program)

    const done = `Flashed and verified ${what}.${sectors ? ` Erased ${sectors}.` : ''}`
    const data = { written: sizeOf(image), verified: true }
    if (!run) return succeed(`${done}\nHalted at reset.`, { ...data, state: 'halted' })
    await start(context)
    const examination = await examine(target)
    const { state, fault } = examination.status
    const outcome = fault || state === 'halted' ? describeExamination(examination) : 'Running.'
    return succeed(`${done}\n${outcome}`, { ...data, state, fault })
  },
})
