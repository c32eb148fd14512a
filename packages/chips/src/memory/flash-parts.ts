import { KIB, MIB } from './range.js'

export interface Erase {
  bytes: number
  opcode: number
}

/** What a JEDEC id says about a part. An absent fact is unknown, and is never guessed. */
export interface FlashPart {
  sizeBytes?: number
  /** Smallest first. Only those on which every part with this id agrees. */
  erases?: readonly Erase[]
  /** It has sectors of several sizes, so these erases are used even if it has an SFDP table. */
  isIrregular?: boolean
  /** At one end, an erase reaches only a small boot sector within the block. */
  hasBootSectors?: boolean
  /** If it is not 256. */
  pageBytes?: number
  /** How it is programmed, if not by pages. */
  programs?: 'aai' | 'byte'
}

const SECTOR = { bytes: 4 * KIB, opcode: 0x20 }
const block = (kib: number) => ({ bytes: kib * KIB, opcode: 0xd8 })
const USUAL = [SECTOR, block(64)]

/**
 * The first row that matches the six bytes of an id applies. The facts are from flashrom's
 * flashchips/ folder, and for Spansion's fifth byte from Linux's drivers/mtd/spi-nor/spansion.c.
 */
const FAMILIES: [id: RegExp, part: FlashPart][] = [
  // Spansion S25FL-A, S25FL-P and S25FL-S. The S25FS, whose id ends in 81h, is left to its SFDP.
  [/^01021[2-6]/, { erases: [block(64)], isIrregular: true }],
  [/^01(2018|0219|0220)(03|4d)00(?!81)/, { erases: [block(256)], isIrregular: true }],
  [/^01(2018|0219)(03|4d)01(?!81)/, { erases: [block(64)], isIrregular: true }],
  // Spansion S25FL-K and S25FL-L
  [/^01[46]01/, { erases: USUAL }],
  // EON EN25P, and the EN25B that has its ids
  [/^1c201[01]/, { erases: [block(32)], hasBootSectors: true }],
  [/^1c20/, { erases: [block(64)], hasBootSectors: true }],
  // EON EN25F, EN25Q and EN25S. D8h erases 32 KiB on the small ones, and on the EN25S16.
  [/^1c(3[018]1[01]|3815)/, { erases: [SECTOR] }],
  [/^1c(3[018]|7[01])/, { erases: USUAL }],
  // Atmel AT26F004 and AT26DF041, AT25DF and AT26DF, and AT25F and AT25FS
  [/^1f(0400|4400)/, { erases: [SECTOR], programs: 'byte' }],
  [/^1f4[3-8]0/, { erases: USUAL }],
  [/^1f(4200|6500|660[14])/, { erases: [SECTOR] }],
  // ST M25P
  [/^20201[01]/, { erases: [block(32)] }],
  [/^202018/, { erases: [block(256)] }],
  [/^2020/, { erases: [block(64)] }],
  // ST M25PX. The two ids of the M25PX32-S are from Linux's micron-st.c.
  [/^20(71|[67]316)/, { erases: USUAL }],
  // ST M45PE and M25PE, and Micron N25Q. Some have no 20h, or have it for a few sectors only.
  [/^20(40|80|ba|bb)/, { erases: [block(64)] }],
  // Intel S33
  [/^89891[1-35-7]/, { erases: [block(64)] }],
  // ISSI IS25LQ, IS25LP and IS25WP
  [/^9d[467]01[2-9a]/, { erases: USUAL }],
  // SST25WF and SST25VF. Only the SST25VF064C has pages.
  [/^bf254b/, { erases: USUAL }],
  [/^bf250[12]/, { erases: [SECTOR], programs: 'aai' }],
  [/^bf25(0[3-5]|41|4a|8[c-e])/, { erases: USUAL, programs: 'aai' }],
  // SST26VF, whose D8h erases 8, 32 or 64 KiB, depending on the address
  [/^bf264[1-3]/, { erases: [SECTOR], isIrregular: true }],
  // Macronix MX25L1605, MX25L3205 and MX25L6405, whose 20h erases 64 KiB. Later parts have their ids.
  [/^c2201[5-7]/, { erases: [block(64)] }],
  // Macronix MX25L5121E and MX25L1021E
  [/^c2221[01]/, { erases: USUAL, pageBytes: 32 }],
  // Other Macronix parts
  [/^c2(2[02-68]|5e|9[5e])/, { erases: USUAL }],
  // GigaDevice GD25Q512, and other GD25 parts
  [/^c84010/, { erases: [SECTOR] }],
  [/^c8(4[023]|6[0357])/, { erases: USUAL }],
  // Winbond W25P, and W25X and W25Q
  [/^ef20/, { erases: [block(64)] }],
  [/^ef[3-8]0/, { erases: USUAL }],
]

/**
 * Makers whose third id byte is the size's logarithm: EON, Micron, ISSI, Macronix, GigaDevice, and
 * Winbond except for its W77Q.
 */
const REGULAR_MAKERS = /^(1c|20|9d|c2|c8|ef(?!8a))/

/** Other makers' sizes, from the same sources, by how the id starts. */
const SIZES: [sizeBytes: number, id: RegExp][] = [
  [64 * KIB, /^(1f6500|bf2501)/],
  [128 * KIB, /^(1f4200|1f6601|bf2502)/],
  [256 * KIB, /^(1f430|bf2503|bf258c)/],
  [512 * KIB, /^(010212|014013|1f0400|1f440|1f6604|bf2504|bf258d)/],
  [1 * MIB, /^(010213|014014|1f450|bf2505|bf258e)/],
  [2 * MIB, /^(010214|014015|1f460|89891[15]|bf2[56]41)/],
  [4 * MIB, /^(010215|014016|1f470|89891[26]|bf254a|bf2642)/],
  [8 * MIB, /^(010216|014017|1f480|89891[37]|bf254b|bf2643)/],
  [16 * MIB, /^01[26]018/],
  [32 * MIB, /^01(02|60)19/],
  [64 * MIB, /^010220/],
]

/** The size that a regular maker's id states. */
export function sizeInId(id: string): number | undefined {
  const code = Number.parseInt(id.slice(4, 6), 16)
  // After 19h, Micron and Winbond count on as if in decimal. The MX25U series counts from 20h.
  const log = id.startsWith('c2253') ? code - 0x20 : code >= 0x20 ? code - 6 : code
  return REGULAR_MAKERS.test(id) && log >= 16 && log <= 28 ? 2 ** log : undefined
}

export const findFlashPart = (id: string): FlashPart => ({
  sizeBytes: sizeInId(id) ?? SIZES.find(([, pattern]) => pattern.test(id))?.[0],
  ...FAMILIES.find(([pattern]) => pattern.test(id))?.[1],
})

/** Atmel's AT45DB, where 03h skips the spare bytes of a page and 02h is another instruction. */
export const isDataFlash = (id: string) => /^1f2/.test(id)
