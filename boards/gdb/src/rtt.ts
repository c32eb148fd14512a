// SEGGER's Real-Time Transfer: ring buffers in the target's RAM, which a control block describes.
import { isDeviceMemory } from './cortex-m/architecture.js'
import { ifMapped, type ReadMemory } from './memory.js'
import { wordToHex } from './remote/packet.js'

export const RTT_SYMBOL = '_SEGGER_RTT'
export const RTT_ID = Buffer.from('SEGGER RTT\0')

/** The ID's 16 bytes, and the counts of up and down buffers. */
export const HEADER_BYTES = 24
/** Each buffer has six words: name, address, size, write offset, read offset and flags. */
export const RING = { BYTES: 24, ADDRESS: 4, SIZE: 8, WRITE: 12, READ: 16 }

const MAX_CHANNELS = 32
const MAX_RING_BYTES = 1024 * 1024
const SEARCH = { address: 0x2000_0000, len: 512 * 1024, pieceBytes: 1024 }

export interface Memory {
  read: ReadMemory
  write(address: number, bytes: Uint8Array): Promise<void>
}

interface Ring {
  /** Where its six words are. */
  at: number
  address: number
  size: number
  write: number
  read: number
}

const writeWord = (memory: Memory, address: number, value: number) =>
  memory.write(address, Buffer.from(wordToHex(value), 'hex'))

/** Channel 0 in one direction, unless the block is absent, half set up or overwritten. */
async function readRing(memory: Memory, block: number, direction: 'up' | 'down') {
  const header = await ifMapped(memory.read(block, HEADER_BYTES))
  if (!header?.subarray(0, RTT_ID.length).equals(RTT_ID)) return undefined
  const [ups, downs] = [header.readUInt32LE(16), header.readUInt32LE(20)]
  if (Math.max(ups, downs) > MAX_CHANNELS || (direction === 'up' ? ups : downs) < 1)
    return undefined
  const at = block + HEADER_BYTES + (direction === 'up' ? 0 : ups * RING.BYTES)
  const words = await memory.read(at, RING.BYTES)
  const ring: Ring = {
    at,
    address: words.readUInt32LE(RING.ADDRESS),
    size: words.readUInt32LE(RING.SIZE),
    write: words.readUInt32LE(RING.WRITE),
    read: words.readUInt32LE(RING.READ),
  }
  const { address, size } = ring
  const isSound = size <= MAX_RING_BYTES && ring.write < size && ring.read < size
  return isSound && !isDeviceMemory({ address, len: size }) ? ring : undefined
}

export const hasBlock = async (memory: Memory, block: number) =>
  (await readRing(memory, block, 'up')) !== undefined

/** Searches RAM from its usual start to the first unmapped address. */
export async function searchForBlock(memory: Memory): Promise<number | undefined> {
  let tail: Buffer = Buffer.alloc(0)
  for (let at = SEARCH.address; at < SEARCH.address + SEARCH.len; at += SEARCH.pieceBytes) {
    const piece = await ifMapped(memory.read(at, SEARCH.pieceBytes))
    if (!piece) break
    const bytes = Buffer.concat([tail, piece])
    for (let index = bytes.indexOf(RTT_ID); index >= 0; index = bytes.indexOf(RTT_ID, index + 1)) {
      if (await hasBlock(memory, at - tail.length + index)) return at - tail.length + index
    }
    tail = piece.subarray(1 - RTT_ID.length)
  }
  return undefined
}

/** Takes what the firmware has written. Returns undefined if the block is not there. */
export async function takeBytes(memory: Memory, block: number): Promise<Buffer | undefined> {
  const ring = await readRing(memory, block, 'up')
  if (!ring || ring.read === ring.write) return ring && Buffer.alloc(0)
  const wraps = ring.write < ring.read
  const first = await memory.read(
    ring.address + ring.read,
    (wraps ? ring.size : ring.write) - ring.read,
  )
  const second = await memory.read(ring.address, wraps ? ring.write : 0)
  await writeWord(memory, ring.at + RING.READ, ring.write)
  return Buffer.concat([first, second])
}

/** Gives the firmware as many bytes as fit. Returns their count, or undefined with no buffer. */
export async function giveBytes(memory: Memory, block: number, bytes: Uint8Array) {
  const ring = await readRing(memory, block, 'down')
  if (!ring) return undefined
  const free = (ring.read - ring.write - 1 + ring.size) % ring.size
  const count = Math.min(bytes.length, free, ring.size - ring.write)
  if (count === 0) return 0
  await memory.write(ring.address + ring.write, bytes.subarray(0, count))
  await writeWord(memory, ring.at + RING.WRITE, (ring.write + count) % ring.size)
  return count
}
