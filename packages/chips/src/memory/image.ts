import { partsOf, type Range } from './range.js'

export interface Segment {
  offset: number
  bytes: Uint8Array
}

/** What is to be written: segments in ascending order, none empty. Gaps are left as they are. */
export type Image = readonly Segment[]

/** A page or a sector, and the pieces of an image that lie in it. */
export interface Unit extends Range {
  pieces: Segment[]
}

export const countBytes = (image: Image) => image.reduce((sum, { bytes }) => sum + bytes.length, 0)

export const isWhole = ({ pieces, len }: Unit) => countBytes(pieces) === len

/** From the first byte to the last, gaps included. */
export function spanOf(image: Image): Range {
  const offset = image[0]?.offset ?? 0
  const last = image.at(-1)
  return { offset, len: last ? last.offset + last.bytes.length - offset : 0 }
}

export function* unitsOf(image: Image, unitBytes: number): Iterable<Unit> {
  let unit: Unit | undefined
  for (const { offset, bytes } of image) {
    const lead = offset % unitBytes
    for (const part of partsOf({ offset: offset - lead, len: lead + bytes.length }, unitBytes)) {
      if (unit?.offset !== part.offset) {
        if (unit) yield unit
        unit = { offset: part.offset, len: unitBytes, pieces: [] }
      }
      const from = Math.max(offset, part.offset)
      const piece = bytes.subarray(from - offset, part.offset + part.len - offset)
      unit.pieces.push({ offset: from, bytes: piece })
    }
  }
  if (unit) yield unit
}

/** A copy of the unit's contents, with its pieces written over them. */
export function overlay(contents: Uint8Array, { offset, pieces }: Unit): Uint8Array {
  const result = new Uint8Array(contents)
  for (const piece of pieces) result.set(piece.bytes, piece.offset - offset)
  return result
}

/** The pieces of an image that lie in a range. */
export function clip(image: Image, { offset, len }: Range): Unit {
  // By bisection, since a sparse image has many segments and is clipped to each block.
  let [low, high] = [0, image.length]
  while (low < high) {
    const middle = (low + high) >> 1
    const segment = image[middle] as Segment
    if (segment.offset + segment.bytes.length <= offset) low = middle + 1
    else high = middle
  }
  const pieces = []
  for (let next = image[low]; next && next.offset < offset + len; next = image[++low]) {
    const from = Math.max(next.offset, offset)
    const bytes = next.bytes.subarray(from - next.offset, offset + len - next.offset)
    pieces.push({ offset: from, bytes })
  }
  return { offset, len, pieces }
}
