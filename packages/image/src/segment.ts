import type { Refuse } from './format.js'

/** Bytes, and the address at which they are to be stored. */
export interface Segment {
  address: number
  bytes: Uint8Array
}

const ERASED = 0xff

const endOf = ({ address, bytes }: Segment) => address + bytes.length

/** From the first byte to the last, with each gap as erased flash. */
export function flatten(segments: readonly Segment[]): Buffer {
  const [first, last] = [segments[0], segments.at(-1)]
  if (!first || !last) return Buffer.alloc(0)
  const whole = Buffer.alloc(endOf(last) - first.address, ERASED)
  for (const { address, bytes } of segments) whole.set(bytes, address - first.address)
  return whole
}

/** Sorts the pieces, joins those that touch, and refuses an address that two of them give. */
export function joinSegments(pieces: readonly Segment[], refuse: Refuse): Segment[] {
  const runs: Segment[][] = []
  let end = -1
  for (const piece of pieces.toSorted((a, b) => a.address - b.address)) {
    if (piece.bytes.length === 0) continue
    if (piece.address < end) {
      refuse(`it gives 0x${piece.address.toString(16).padStart(4, '0')} twice`)
    }
    if (piece.address > end) runs.push([])
    runs.at(-1)?.push(piece)
    end = endOf(piece)
  }
  return runs.map((run) => ({ address: run[0]?.address ?? 0, bytes: flatten(run) }))
}

/** Gathers short records into long segments, so that a large file costs no object for each. */
export function createCollector(maxBytes: number) {
  const store = Buffer.alloc(maxBytes)
  const runs: { address: number; from: number; to: number }[] = []
  return {
    add(address: number, bytes: Uint8Array): void {
      const last = runs.at(-1)
      const from = last?.to ?? 0
      store.set(bytes, from)
      if (last && last.address + last.to - last.from === address) last.to += bytes.length
      else runs.push({ address, from, to: from + bytes.length })
    },
    segments: (): Segment[] =>
      runs.map(({ address, from, to }) => ({ address, bytes: store.subarray(from, to) })),
  }
}
