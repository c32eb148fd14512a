import { contains, endOf, piecesOf, type Range } from '../memory.js'

const PAGE_BYTES = 4096

/** A 32-bit address space that stores only the pages that were used. */
export class SparseMemory {
  readonly #pages = new Map<number, Buffer>()

  /** `erased` reads as 0xFF until it is written, and everything else as 0. */
  constructor(private readonly erased: readonly Range[]) {}

  read(address: number, len: number): Buffer {
    return Buffer.concat([...this.#slices({ address, len })])
  }

  write(address: number, bytes: Uint8Array): void {
    let done = 0
    for (const slice of this.#slices({ address, len: bytes.length })) {
      slice.set(bytes.subarray(done, done + slice.length))
      done += slice.length
    }
  }

  fill(range: Range, byte: number): void {
    for (const slice of this.#slices(range)) slice.fill(byte)
  }

  readWord(address: number): number {
    return this.read(address, 4).readUInt32LE()
  }

  writeWords(address: number, ...words: number[]): void {
    this.write(address, new Uint8Array(Uint32Array.from(words).buffer))
  }

  *#slices(range: Range): Generator<Buffer> {
    const first = range.address - (range.address % PAGE_BYTES)
    for (const { address, len } of piecesOf(
      { address: first, len: endOf(range) - first },
      PAGE_BYTES,
    )) {
      const blank = this.erased.some((area) => contains(area, Math.max(address, range.address)))
      const page = this.#pages.get(address) ?? Buffer.alloc(PAGE_BYTES, blank ? 0xff : 0)
      this.#pages.set(address, page)
      yield page.subarray(Math.max(range.address - address, 0), len)
    }
  }
}
