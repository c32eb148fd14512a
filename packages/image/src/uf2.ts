import { formatOfContent, type Refuse, refuserFor } from './format.js'
import type { Segment } from './segment.js'

export interface Uf2Block extends Segment {
  flags: number
  number: number
  count: number
  /** The kind of chip that the block is for, or 0 if it does not say. */
  family: number
}

// From the specification at https://github.com/microsoft/uf2.
const BLOCK_BYTES = 512
const HEADER_BYTES = 32
const MAX_PAYLOAD_BYTES = 476
const MAGIC = [
  [0, 0x0a324655],
  [4, 0x9e5d5157],
  [508, 0x0ab16f30],
] as const
const FLAG = { notMainFlash: 0x1, fileContainer: 0x1000, familyIdPresent: 0x2000 }
const RP2_ABSOLUTE_FAMILY = 0xe48bff57

/** Every block of the file. It does not check that they make a whole image. */
export function readUf2Blocks(content: Uint8Array, name: string): Uf2Block[] {
  const refuse = refuserFor(name, 'uf2')
  if (formatOfContent(content) !== 'uf2') refuse('it does not start as a UF2 file does')
  if (content.length % BLOCK_BYTES !== 0) refuse('it is cut short')
  return Array.from({ length: content.length / BLOCK_BYTES }, (_, index) => {
    const block = Buffer.from(content.buffer, content.byteOffset + index * BLOCK_BYTES, BLOCK_BYTES)
    const [flags, len] = [block.readUInt32LE(8), block.readUInt32LE(16)]
    if (len > MAX_PAYLOAD_BYTES || MAGIC.some(([at, word]) => block.readUInt32LE(at) !== word)) {
      refuse(`it is damaged at block ${index}`)
    }
    return {
      flags,
      address: block.readUInt32LE(12),
      number: block.readUInt32LE(20),
      count: block.readUInt32LE(24),
      family: flags & FLAG.familyIdPresent ? block.readUInt32LE(28) : 0,
      bytes: block.subarray(HEADER_BYTES, HEADER_BYTES + len),
    }
  })
}

/** picotool starts a file with this block, for erratum RP2350-E10. It is no part of the image. */
const isErratumBlock = ({ family, count, bytes }: Uf2Block, index: number) =>
  index === 0 && family === RP2_ABSOLUTE_FAMILY && count === 2 && bytes.every((b) => b === 0xef)

/** Files may be joined end to end, so each run of blocks is counted by itself. */
function checkWhole(blocks: Uf2Block[], refuse: Refuse): void {
  for (let start = 0; start < blocks.length; ) {
    const count = Math.max(blocks[start]?.count ?? 0, 1)
    const run = blocks.slice(start, start + count).filter((block) => block.number < count)
    const found = new Set(run.map(({ number }) => number)).size
    if (found !== count) refuse(`it is cut short, with ${found} of its ${count} blocks`)
    start += count
  }
}

export function decodeUf2(content: Uint8Array, name: string): Segment[] {
  const refuse = refuserFor(name, 'uf2')
  const blocks = readUf2Blocks(content, name).filter((block, at) => !isErratumBlock(block, at))
  if (blocks.some(({ flags }) => flags & FLAG.fileContainer)) {
    refuse('it holds files, not an image of a memory')
  }
  checkWhole(blocks, refuse)
  const stored = blocks.filter(({ flags }) => !(flags & FLAG.notMainFlash))
  if (new Set(stored.map(({ family }) => family)).size > 1) {
    refuse('it holds images for several kinds of chip. Use a file for one')
  }
  return stored
}
