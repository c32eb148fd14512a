import type { Refuse } from './format.js'
import { forEachRecord, sumOf } from './records.js'
import { createCollector, type Segment } from './segment.js'

// From Intel's Hexadecimal Object File Format Specification, revision A. nrf-intel-hex is not used
// to read, since it refuses addresses from 0x80000000 and srec_cat's records that cross 64 KiB.
const TYPE = { data: 0, end: 1, segment: 2, startSegment: 3, linear: 4, startLinear: 5 }
/** The length, two of address, the type and the checksum. */
const FRAME_BYTES = 5
const SEGMENT_BYTES = 0x10000

export async function decodeIntelHex(
  content: Uint8Array,
  options: { refuse: Refuse; signal?: AbortSignal },
): Promise<Segment[]> {
  const collector = createCollector(content.length >> 1)
  let [base, isSegmented, hasEnded] = [0, false, false]

  await forEachRecord(content, { letter: ':', markLength: 1 }, options, ({ bytes, refuse }) => {
    if (hasEnded) refuse('there is more after the end record')
    if (bytes.length !== bytes.readUInt8(0) + FRAME_BYTES) refuse('a record has the wrong length')
    if (sumOf(bytes) !== 0) refuse('a checksum is wrong')
    const [offset, type, data] = [bytes.readUInt16BE(1), bytes.readUInt8(3), bytes.subarray(4, -1)]
    if (type === TYPE.data) {
      // The specification wraps such a record within its segment, and objcopy does not.
      if (isSegmented && offset + data.length > SEGMENT_BYTES) {
        refuse('a record runs past the end of its segment')
      }
      collector.add(base + offset, data)
    } else if (type === TYPE.segment || type === TYPE.linear) {
      if (data.length !== 2) refuse('an address record has the wrong length')
      isSegmented = type === TYPE.segment
      base = data.readUInt16BE(0) * (isSegmented ? 16 : SEGMENT_BYTES)
    } else if (type === TYPE.end) hasEnded = true
    else if (type > TYPE.startLinear) refuse(`a record has the unknown type ${type}`)
  })
  if (!hasEnded) options.refuse('it has no end record, so it may be cut short')
  return collector.segments()
}
