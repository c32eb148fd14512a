export const CR = 0x0d
export const LF = 0x0a

/**
 * A copy of the same length in which every line ends with LF, after any number of CRs. A last CR
 * stays as it is, because an LF may still follow it.
 */
export function unifyLineEnds(bytes: Buffer): Buffer {
  let unified = bytes
  for (let at = bytes.indexOf(CR); at >= 0; at = bytes.indexOf(CR, at + 1)) {
    const next = bytes[at + 1]
    if (next === undefined || next === CR || next === LF) continue
    if (unified === bytes) unified = Buffer.from(bytes)
    unified[at] = LF
    if (bytes[at - 1] === LF) unified[at - 1] = CR
  }
  return unified
}

/** The bytes with plain LFs, and the offset at which each of them ended in the original. */
export function dropCrsBeforeLf(bytes: Buffer): { kept: Buffer; ends: Uint32Array } {
  const kept = Buffer.allocUnsafe(bytes.length)
  const ends = new Uint32Array(bytes.length)
  let size = 0
  for (let at = 0; at < bytes.length; at++) {
    while (bytes[at] === LF && kept[size - 1] === CR) size--
    kept[size] = bytes[at] ?? 0
    ends[size++] = at + 1
  }
  return { kept: kept.subarray(0, size), ends: ends.subarray(0, size) }
}

/** Splits a stream into lines, wherever its chunks end. */
export class LineStarts {
  #last = LF
  #ended = true

  /** The offsets in this chunk at which a line starts. */
  scan(chunk: Buffer): number[] {
    const starts: number[] = []
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] ?? 0
      // CRs and one LF belong to the end of the line before them.
      const isStart = this.#ended ? byte !== CR : this.#last === CR && byte !== CR && byte !== LF
      if (isStart) starts.push(at)
      this.#ended = byte === LF || (this.#ended && !isStart)
      this.#last = byte
    }
    return starts
  }
}
