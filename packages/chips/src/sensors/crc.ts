import { type ChipLink, ClawError, formatBytes } from '@claw/core'
import { theChip } from './conversion.js'

/** SHT3x-DIS, table 20: polynomial 0x31. Over data and its own CRC it comes to 0. */
export function checkCrc(link: ChipLink, bytes: Buffer, initial = 0xff): void {
  let crc = initial
  for (const byte of bytes) {
    crc ^= byte
    for (let bit = 0; bit < 8; bit++) crc = ((crc << 1) ^ (crc & 0x80 ? 0x31 : 0)) & 0xff
  }
  if (crc === 0) return
  throw new ClawError(
    'protocol',
    `${theChip(link)} sent ${formatBytes(bytes)}, which fails its CRC. Check the wiring and ` +
      'pull-ups, and that it is this part.',
  )
}

/** One word of a reply in which each word is followed by its CRC. */
export function checkedWord(
  link: ChipLink,
  reply: Buffer,
  index: number,
  initial?: number,
): number {
  checkCrc(link, reply.subarray(3 * index, 3 * index + 3), initial)
  return reply.readUint16BE(3 * index)
}
