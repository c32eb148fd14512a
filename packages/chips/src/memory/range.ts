import { ClawError, formatHex } from '@claw/core'

export const KIB = 1024
export const MIB = 1024 * KIB

/** The largest memory, and the largest file. */
export const MAX_IMAGE_BYTES = 256 * MIB

export interface Range {
  offset: number
  len: number
}

export const formatOffset = (offset: number) => formatHex(offset, 4)

/** `0x1000-0x1FFF` */
export const formatRange = ({ offset, len }: Range) =>
  len === 1 ? formatOffset(offset) : `${formatOffset(offset)}-${formatOffset(offset + len - 1)}`

export const formatCount = (count: number, noun = 'byte') =>
  `${count} ${noun}${count === 1 ? '' : 's'}`

export const overlaps = (a: Range, b: Range) =>
  Math.max(a.offset, b.offset) < Math.min(a.offset + a.len, b.offset + b.len)

/** A chip would wrap round to its start. */
export function checkFits(range: Range, sizeBytes: number, label: string): void {
  if (range.offset + range.len <= sizeBytes) return
  throw new ClawError(
    'invalid_argument',
    `${formatRange(range)} runs past the end of ${label}, which holds ` +
      `${formatRange({ offset: 0, len: sizeBytes })}. Check the part, the offset and the length.`,
  )
}

/** The range in parts of at most `maxBytes`. */
export function* partsOf({ offset, len }: Range, maxBytes: number): Iterable<Range> {
  for (let done = 0; done < len; done += maxBytes) {
    yield { offset: offset + done, len: Math.min(maxBytes, len - done) }
  }
}

/** The largest power of two within `count`. Steps of that size never straddle a page. */
export const powerOfTwoIn = (count: number) => 2 ** Math.floor(Math.log2(count))
