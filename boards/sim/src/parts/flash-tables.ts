export const KIB = 1024
/** The most that a three-byte address reaches. */
export const THREE_BYTE_REACH = 16 * KIB * KIB

const BASIC_TABLE = 0x80

/** The 256 bytes of SFDP (JESD216): the header, and the basic table. */
export function buildSfdp(sizeBytes: number): Uint8Array {
  const sfdp = Buffer.alloc(256, 0xff)
  sfdp.write('SFDP')
  // Only its revision, JESD216A, tells a W25Q256JV from an FV, which cannot program by 12h.
  const [minor, wordCount] = sizeBytes > THREE_BYTE_REACH ? [5, 16] : [0, 9]
  sfdp.set(
    [minor, 0x01, 0x00, 0xff, 0x00, minor, 0x01, wordCount, BASIC_TABLE, 0x00, 0x00, 0xff],
    4,
  )
  const words = [
    // 4 KiB erase is 20h. Bit 17 says that addresses have three bytes or four.
    sizeBytes > THREE_BYTE_REACH ? 0xfff320e5 : 0xfff120e5,
    sizeBytes * 8 - 1,
    // Dual and quad reads, which this bus has no wires for.
    ...[0x6b08eb44, 0xbb423b08, 0xfffffffe, 0x0000ffff, 0xeb21ffff],
    // Erase types: 2^12 bytes by 20h, 2^15 by 52h, 2^16 by D8h.
    ...[0x520f200c, 0x0000d810],
    // Of that revision's further words, only the page size is given: 2^8 bytes.
    ...(wordCount > 9 ? [0xffffffff, 0xffffff8f] : []),
  ]
  for (const [index, word] of words.entries()) sfdp.writeUint32LE(word, BASIC_TABLE + index * 4)
  return sfdp
}

/** The addresses that the status registers guard, from the "Status Register Memory Protection" tables. */
export function protectedRange(sizeBytes: number, status: number): [start: number, end: number] {
  const bit = (number: number) => (status >> number) & 1
  // WPS hands over to the individual block locks, which are all set at power-up.
  if (bit(18)) return [0, sizeBytes]
  // A large part has BP3 where the others have TB, and TB where they have SEC.
  const large = sizeBytes > THREE_BYTE_REACH
  const level = (status >> 2) & (large ? 0b1111 : 0b111)
  const bottom = bit(large ? 6 : 5)
  let length = (large ? 64 * KIB : Math.max(64 * KIB, sizeBytes / 64)) * 2 ** (level - 1)
  if (!large && bit(6) && level < 7) length = Math.min(32 * KIB, 4 * KIB * 2 ** (level - 1))
  length = level === 0 ? 0 : Math.min(length, sizeBytes)
  // CMP guards the rest instead.
  if (bit(14)) return bottom ? [length, sizeBytes] : [0, sizeBytes - length]
  return bottom ? [0, length] : [sizeBytes - length, sizeBytes]
}
