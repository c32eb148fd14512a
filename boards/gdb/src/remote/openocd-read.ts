import { ClawError } from '@claw/core'
import { isDeviceMemory } from '../cortex-m/architecture.js'
import { formatAddress, type Range } from '../memory.js'
import type { RemoteClient } from './client.js'

const MAX_VALUES = 256

/** Reads the start of a range, or all of it. Returns undefined if it is unmapped. */
export type ReadPiece = (piece: Range) => Promise<Buffer | undefined>

/**
 * Unless it was started with an option, OpenOCD answers a failed read with zeros. Its read_memory
 * command does report the failure, so that checks zeros, and reads whatever must be read only once.
 */
export const withoutFalseZeros =
  (client: RemoteClient, read: ReadPiece): ReadPiece =>
  async (piece) => {
    if (!isDeviceMemory(piece)) {
      const bytes = await read(piece)
      if (!bytes || bytes.some(Boolean)) return bytes
    }
    const { address, len } = piece
    const size = [4, 2].find((each) => address % each === 0 && len >= each) ?? 1
    const count = Math.min(Math.floor(len / size), address % 4 === 0 ? MAX_VALUES : 1)
    const { text } = await client.monitor(
      `read_memory ${formatAddress(address)} ${8 * size} ${count}`,
    )
    if (text.includes('invalid command')) {
      throw new ClawError('unsupported', 'this OpenOCD is too old. Install 0.12 or later.')
    }
    const values = text
      .slice(text.lastIndexOf('\n') + 1)
      .split(' ')
      .map(Number)
    if (!text || values.length !== count || values.some(Number.isNaN)) return undefined
    const bytes = Buffer.alloc(size * count)
    for (const [index, value] of values.entries()) bytes.writeUIntLE(value, size * index, size)
    return bytes
  }
