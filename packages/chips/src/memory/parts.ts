import { type Bench, type Chip, ClawError, formatHex } from '@claw/core'
import { findTarget, type Kind, type Target, type TargetArgs } from '../target.js'

export interface EepromPart {
  sizeBytes: number
  pageBytes: number
  addressBytes: 1 | 2
}

/** The AT24C series. Some makers' pages are larger, and writing a part of a page is always safe. */
const EEPROMS: Record<string, EepromPart> = {
  '24c01': { sizeBytes: 128, pageBytes: 8, addressBytes: 1 },
  '24c02': { sizeBytes: 256, pageBytes: 8, addressBytes: 1 },
  '24c04': { sizeBytes: 512, pageBytes: 16, addressBytes: 1 },
  '24c08': { sizeBytes: 1024, pageBytes: 16, addressBytes: 1 },
  '24c16': { sizeBytes: 2048, pageBytes: 16, addressBytes: 1 },
  '24c32': { sizeBytes: 4096, pageBytes: 32, addressBytes: 2 },
  '24c64': { sizeBytes: 8192, pageBytes: 32, addressBytes: 2 },
  '24c128': { sizeBytes: 16_384, pageBytes: 64, addressBytes: 2 },
  '24c256': { sizeBytes: 32_768, pageBytes: 64, addressBytes: 2 },
  '24c512': { sizeBytes: 65_536, pageBytes: 128, addressBytes: 2 },
  '24c1024': { sizeBytes: 131_072, pageBytes: 256, addressBytes: 2 },
  '24cm02': { sizeBytes: 262_144, pageBytes: 256, addressBytes: 2 },
}

/** The parts that release 0.1.0 did not have, with their other names. */
const LATER_PARTS: Record<string, string[]> = {
  '24c1024': ['at24c1024', '24cm01', 'at24cm01', 'm24m01'],
  '24cm02': ['at24cm02', 'm24m02', '24c2048'],
}

/** A flash says what it is, so any usual part number means `spi-nor`. */
const FLASH_PART_NUMBER =
  /^(w25[pqx]|mx(25|66)[a-z]|(gd|is|en|xm|xt|by|zb|zd)25[a-z]|p25q|s25f[ls]|sst2[56][vw]f|at2[56](df|dl|sf|sl|fs?\d)|m[24]5p|n25q|mt25q)[a-z]*\d/i

const FIRST_ADDRESS = 0x50
const ADDRESS_COUNT = 8

/** The 24C04 to 24C16, 24C1024 and 24CM02 take their high address bits from the I2C address, so they have several. */
const blockCount = ({ sizeBytes, addressBytes }: EepromPart) =>
  Math.ceil(sizeBytes / 256 ** addressBytes)

const series = (first: number, length: number, step = 1) =>
  Array.from({ length }, (_, index) => first + index * step)

export const memoryChips: Chip[] = [
  ...Object.entries(EEPROMS).map(
    ([name, part]): Chip => ({
      name,
      aliases:
        LATER_PARTS[name] ??
        ['at24c', 'm24c', '24lc', '24aa'].map((prefix) => name.replace('24c', prefix)),
      ...(name in LATER_PARTS && { yields: true }),
      bus: 'i2c',
      addresses: series(FIRST_ADDRESS, ADDRESS_COUNT / blockCount(part), blockCount(part)),
      registerBytes: part.addressBytes,
    }),
  ),
  { name: 'spi-nor', bus: 'spi' },
]

const MEMORY: Kind = {
  noun: 'memory',
  fits: (chip) => memoryChips.includes(chip),
  defaultsAddress: true,
}

export interface MemoryTarget extends Target {
  chip: Chip
  /** Absent for a flash. `addresses` has one for each block. */
  eeprom?: EepromPart & { addresses: number[] }
}

export type EepromTarget = Required<Pick<MemoryTarget, 'eeprom' | 'addr'>> & MemoryTarget

export const isEeprom = (target: MemoryTarget): target is EepromTarget => 'eeprom' in target

export function findMemory(args: TargetArgs, bench: Bench): MemoryTarget {
  const isFlash = FLASH_PART_NUMBER.test(args.chip?.trim() ?? '')
  const named = isFlash ? { ...args, chip: 'spi-nor' } : args
  const { chip, ...target } = findTarget(named, bench, MEMORY)
  if (!chip) {
    throw new ClawError(
      'invalid_argument',
      'chip is required, such as "24c32": an address width is never guessed.',
    )
  }
  const [part, addr] = [EEPROMS[chip.name], target.addr]
  if (!part || addr === undefined) return { ...target, chip }
  const blocks = blockCount(part)
  if (addr % blocks !== 0) {
    throw new ClawError(
      'invalid_argument',
      `a ${chip.name} answers at ${blocks} addresses. Give the first, ` +
        `${formatHex(addr - (addr % blocks))}, and reach the others with offset.`,
    )
  }
  return { ...target, chip, eeprom: { ...part, addresses: series(addr, blocks) } }
}
