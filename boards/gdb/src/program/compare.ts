import type { Segment } from '@claw/image'
import { piecesOf, type Range, type ReadMemory, rangeOf } from '../memory.js'

const PIECE_BYTES = 4096
const SAMPLE_BYTES = 64
const SAMPLES = 16

/** Evenly spread pieces of a range, from its first bytes to its last. */
function samplesOf(range: Range): Range[] {
  if (range.len <= PIECE_BYTES) return [range]
  const stride = (range.len - SAMPLE_BYTES) / (SAMPLES - 1)
  return Array.from({ length: SAMPLES }, (_, index) => ({
    address: range.address + Math.floor(index * stride),
    len: SAMPLE_BYTES,
  }))
}

/**
 * The first address where memory differs from the image. It reads the bytes, because a server's
 * own checksum runs code in the target's RAM.
 */
export async function findDifference(
  segments: readonly Segment[],
  read: ReadMemory,
  { sample = false } = {},
): Promise<number | undefined> {
  for (const segment of segments) {
    const range = rangeOf(segment)
    for (const { address, len } of sample ? samplesOf(range) : piecesOf(range, PIECE_BYTES)) {
      const expected = segment.bytes.subarray(address - segment.address)
      const index = (await read(address, len)).findIndex((byte, at) => byte !== expected[at])
      if (index >= 0) return address + index
    }
  }
  return undefined
}
