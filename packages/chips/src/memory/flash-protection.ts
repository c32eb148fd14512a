import { formatHex, toHex } from '@claw/core'
import { THREE_BYTE_REACH } from './flash-addressing.js'
import type { FlashArray } from './flash-array.js'
import { WINBOND } from './flash-bus.js'
import { KIB, type Range } from './range.js'

/** Not for every maker: to a Macronix part, 35h means "enter quad mode". */
export const READ_STATUS_2 = 0x35
export const READ_STATUS_3 = 0x15
export const CMP = 1 << 6
export const WPS = 1 << 2

const READ_BLOCK_LOCKS = 0x72

/** These two series lock every sector at each power-up. */
export const SST26 = /^bf264[1-3]/
export const AT25DF = /^1f(0400|4[3-8]0)/

const BP0_TO_BP2 = 0x1c
/** Block-protect bits, where they are not those three. From flashrom's spi25_statusreg.c. */
const PROTECT_BITS: [id: RegExp, bits: number][] = [
  // Bit 4 only shows the /WP pin.
  [AT25DF, 0x0c],
  // So it does on the AT25DF011 and AT25F512B, which have only BP0.
  [/^1f(42|65)00/, 0x04],
  // AT25FS010 and AT25FS040
  [/^1f6601/, 0x6c],
  [/^1f6604/, 0x7c],
  // EON, ISSI, Macronix, the SST25VF064C, and parts of over 16 MiB from GigaDevice, Spansion's
  // S25FL-L and Winbond have a BP3 in bit 5.
  [/^(1c|9d|c2|bf254b|(c8..|0160|ef..)(1[9a]|2))/, 0x3c],
  [/^20/, 0x5c],
]

export const protectBitsOf = (jedecId: string) =>
  PROTECT_BITS.find(([id]) => id.test(jedecId))?.[1] ?? BP0_TO_BP2

/** The SST26's Block-Protection Register: a bit for each 64 KiB, and 16 for its small blocks. */
export const readBlockLocks = ({ bus, sizeBytes }: FlashArray) =>
  bus.askTwice([READ_BLOCK_LOCKS], 2 + sizeBytes / (64 * KIB) / 8)

export interface Protection extends Range {
  /** The registers that say so. */
  evidence: string
}

/** The W25Q datasheets' tables of "Status Register Memory Protection". */
function winbondRange(sizeBytes: number, status1: number, status2: number): Range {
  const bit = (number: number) => Boolean(status1 & (1 << number))
  // Above 16 MiB, BP3 takes the place of TB, and TB that of SEC.
  const large = sizeBytes > THREE_BYTE_REACH
  const level = (status1 >> 2) & (large ? 0b1111 : 0b111)
  const bySector = !large && bit(6) && level < 7
  const step = bySector ? 4 * KIB : Math.max(64 * KIB, large ? 0 : sizeBytes / 64)
  const marked = level && Math.min(step * 2 ** (level - 1), bySector ? 32 * KIB : sizeBytes)
  const complement = Boolean(status2 & CMP)
  const len = complement ? sizeBytes - marked : marked
  return { offset: bit(large ? 6 : 5) === complement ? sizeBytes - len : 0, len }
}

/** What the status registers guard. Where their meaning is not known, any bit guards it all. */
export async function readProtection(flash: FlashArray): Promise<Protection> {
  const { bus, sizeBytes } = flash
  const { jedecId } = flash.geometry
  if (SST26.test(jedecId)) {
    const locks = await readBlockLocks(flash)
    const evidence = `block locks ${toHex(locks)}`
    return { offset: 0, len: locks.some(Boolean) ? sizeBytes : 0, evidence }
  }
  const status1 = await bus.status()
  if (!jedecId.startsWith(WINBOND)) {
    const guarded = status1 & protectBitsOf(jedecId)
    return { offset: 0, len: guarded ? sizeBytes : 0, evidence: `status ${formatHex(status1)}` }
  }
  const status2 = await bus.optionalRegister(READ_STATUS_2)
  const status3 = await bus.optionalRegister(READ_STATUS_3)
  const evidence = `status ${[status1, status2, status3].map((each) => formatHex(each)).join(' ')}`
  // WPS hands over to a lock on each block, and all of those are set at power-up.
  if (status3 & WPS) return { offset: 0, len: sizeBytes, evidence }
  return { ...winbondRange(sizeBytes, status1, status2), evidence }
}
