import { type ChipLink, ClawError, type ToolContext, toHex } from '@claw/core'
import { withLink } from '../link.js'
import { Differences, readAlongside } from './compare.js'
import { describeDuration, writeMs } from './duration.js'
import { openEepromToRead } from './eeprom.js'
import { openFlash } from './flash.js'
import { clip, countBytes, type Image, spanOf } from './image.js'
import type { Memory } from './memory.js'
import type { WriteArgs } from './parameters.js'
import { isEeprom, type MemoryTarget } from './parts.js'
import { formatCount, KIB } from './range.js'
import { loadSource } from './source.js'

/** A refusal should not keep its caller waiting, so only the start of a long image is compared. */
const COMPARE_MS = 1000
/** What a second reads at 100 kHz. An undeclared EEPROM is read all round before it is addressed. */
const EEPROM_BYTES = 8 * KIB
const SHOWN = { ranges: 4, bytes: 16 }
/** These would stop the write too, so they are worth knowing before it is confirmed. */
const REFUSALS = ['invalid_argument', 'permission', 'unsupported']

async function describeChange(memory: Memory, image: Image, speedHz?: number): Promise<string> {
  const [differences, total] = [new Differences(), countBytes(image)]
  const startedAtMs = performance.now()
  let [compared, values] = [0, '']
  for await (const { part, found, wanted } of readAlongside(memory, image)) {
    differences.add(part.offset, found, wanted)
    compared += part.len
    if (part.len === total && total <= SHOWN.bytes)
      values = ` (${toHex(found)} to ${toHex(wanted)})`
    if (performance.now() - startedAtMs > COMPARE_MS) break
  }
  await memory.finish?.()

  const isAll = compared === total
  if (isAll && differences.bytes === 0)
    return 'It would change nothing: the chip holds these bytes.'
  const among = isAll ? formatCount(total) : `the first ${compared} of ${formatCount(total)}`
  const where = differences.bytes > 0 ? `: ${differences.describe(SHOWN.ranges)}${values}` : ''
  const change = `It would change ${differences.bytes} of ${among}${where}.`
  if (speedHz === undefined) return change
  const ms = writeMs(total, differences.bytes + total - compared, speedHz)
  const subject = isAll ? 'The write' : 'If the rest differs, the write'
  return `${change} ${describeDuration(subject, ms, speedHz)}`
}

/** What a write would change, found by reading. */
export async function previewWrite(args: WriteArgs, context: ToolContext, target: MemoryTarget) {
  if (isEeprom(target) && !target.declared?.chip && target.eeprom.sizeBytes > EEPROM_BYTES) {
    return undefined
  }
  async function describe(link: ChipLink): Promise<string> {
    const placeOn = await loadSource(args, context, target)
    if (isEeprom(target)) {
      const eeprom = await openEepromToRead(context, link, target)
      const { image, warnings } = placeOn(eeprom)
      return [await describeChange(eeprom, image), ...warnings].join(' ')
    }
    const flash = await openFlash(context, target, link, args)
    const { image, warnings } = placeOn(flash)
    const span = spanOf(image)
    flash.checkWritable?.(span)
    await flash.prepare?.(clip(image, { ...span, len: 1 }).pieces, args.unlock ?? false)
    return [await describeChange(flash, image, args.speed), ...warnings].join(' ')
  }
  return withLink(context, target, describe).catch((error) => {
    const { code, message } = ClawError.from(error)
    if (REFUSALS.includes(code)) return `It would fail: ${message}`
    throw error
  })
}
