import { ClawError } from '@claw/core'
import {
  contains,
  endOf,
  type FlashRegion,
  formatAddress,
  formatRange,
  overlaps,
  type Range,
} from '../memory.js'
import { isDeviceMemory } from './architecture.js'

interface Reserved extends Range {
  what: string
  /** Other chips have ordinary flash there, so it counts only as a flash region of its own. */
  onlyAsRegion?: boolean
}

/** A write here can be permanent, or lock the chip. Servers list these areas as plain flash. */
const RESERVED: readonly Reserved[] = [
  { address: 0x1ff0_0000, len: 0x10_0000, what: "an STM32's OTP, option bytes and boot ROM" },
  { address: 0x08ff_f000, len: 0x1000, what: "an STM32's OTP" },
  { address: 0x0bfa_0000, len: 0x1000, what: "an STM32's OTP" },
  { address: 0x0080_0000, len: 0x1_0000, what: "a SAM's fuses and user row" },
  { address: 0x00ff_8000, len: 0x1000, what: "an nRF's UICR" },
  { address: 0x1000_1000, len: 0x1000, what: "an nRF's UICR", onlyAsRegion: true },
]

const refuse = (message: string) => new ClawError('invalid_argument', message, { changed: false })

export function refuseReserved(range: Range, flash: readonly FlashRegion[]): void {
  const reserved = RESERVED.find(
    (area) =>
      overlaps(area, range) &&
      (!area.onlyAsRegion || flash.some(({ address }) => address === area.address)),
  )
  if (!reserved) return
  const where = `${formatRange(range)} reaches the addresses of ${reserved.what}`
  throw refuse(`${where}. claw does not program OTP or option bytes: remove them from the image.`)
}

/** The whole blocks around a range. */
function blocksOf(range: Range, flash: readonly FlashRegion[]): Range[] {
  const blocks: Range[] = []
  for (let at = range.address; at < endOf(range); ) {
    const region = flash.find((each) => contains(each, at))
    if (!region) {
      const known = join(flash).map(formatRange).join(', ')
      const where = `the image has data at ${formatAddress(at)}, outside the target's flash (${known})`
      throw refuse(`${where}. Check that it was linked for this chip.`)
    }
    const address = at - ((at - region.address) % region.blockBytes)
    blocks.push({ address, len: region.blockBytes })
    at = address + region.blockBytes
  }
  return blocks
}

/** Joins ascending ranges that touch or overlap. */
function join(ranges: readonly Range[]): Range[] {
  const joined: Range[] = []
  for (const range of ranges) {
    const last = joined.at(-1)
    if (last && range.address <= endOf(last)) last.len = endOf(range) - last.address
    else joined.push({ address: range.address, len: range.len })
  }
  return joined
}

/** What must be erased to store an image's ascending ranges. With no map, it is those ranges. */
export function planErase(image: readonly Range[], flash: readonly FlashRegion[]): Range[] {
  for (const range of image) refuseReserved(range, flash)
  if (flash.length > 0) return join(image.flatMap((range) => blocksOf(range, flash)))
  const stray = image.find(isDeviceMemory)
  if (stray) throw refuse(`the image has data at ${formatRange(stray)}, which is not memory.`)
  return join(image)
}
