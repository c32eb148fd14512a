import { ClawError, toHex } from '@claw/core'
import { isUniform, same } from './bytes.js'
import {
  type Addressing,
  encode,
  READ_DATA,
  readAddressing,
  THREE_BYTE_REACH,
} from './flash-addressing.js'
import { type FlashBus, READ_JEDEC_ID } from './flash-bus.js'
import { type Erase, type FlashPart, findFlashPart, isDataFlash, sizeInId } from './flash-parts.js'
import { LOOSE } from './memory.js'
import { MAX_IMAGE_BYTES, partsOf } from './range.js'
import { readSfdp, type Sfdp } from './sfdp.js'

export interface Geometry extends Pick<FlashPart, 'programs' | 'hasBootSectors'> {
  /** Three bytes, such as `ef4016`. */
  jedecId: string
  /** Six bytes, which tell some parts apart. */
  longId: string
  sizeBytes: number
  pageBytes: number
  /** Smallest first. Empty if none is known, and then the chip is only read. */
  erases: readonly Erase[]
  addressing: Addressing
  /** An erase that worked in one place may not work in another. */
  hasRegions: boolean
}

/** Some parts report 512 and are set to 256. A part of a page is always safe. */
const PAGE_BYTES = 256
const SAMPLES = 64
const SAMPLE_BYTES = 32

const invalid = (message: string) => new ClawError('invalid_argument', message)

/** A chip ignores the address bits that it does not have, so its contents repeat after its size. */
async function repeatsAfter(bus: FlashBus, addressing: Addressing, sizeBytes: number) {
  for (const { offset } of partsOf({ offset: 0, len: sizeBytes }, sizeBytes / SAMPLES)) {
    const [low, high] = [offset, offset + sizeBytes].map((at) => encode(addressing, READ_DATA, at))
    if (!low || !high) return true
    const below = await bus.askTwice(low, SAMPLE_BYTES)
    const above = await bus.askTwice(high, SAMPLE_BYTES)
    // Some chips answer with one value past their end.
    if (!same(below, above) && !isUniform(above)) return false
  }
  return true
}

/** The id's size and the SFDP table's, or else the size that the part is known to have. */
function statedSizes(id: string, sfdp?: Sfdp): number[] {
  const sizes = sfdp ? [sfdp.sizeBytes, sizeInId(id)] : [findFlashPart(id).sizeBytes]
  return [...new Set(sizes)].filter((size) => size !== undefined).sort((a, b) => a - b)
}

async function establishSize(bus: FlashBus, id: string, sfdp?: Sfdp, given?: number) {
  const name = `the flash ${id.slice(0, 6)}`
  const [smaller, larger] = statedSizes(id, sfdp)
  if (smaller === undefined) {
    if (given !== undefined) return given
    throw new ClawError(
      'unsupported',
      `${name} has no SFDP table, and claw does not know its id. If it is an SPI NOR flash, give ` +
        `its size in bytes as size to read it. If that id is not in its datasheet: ${LOOSE}`,
    )
  }
  if (larger === undefined) {
    if (given === undefined || given === smaller) return smaller
    throw invalid(`size is ${given}, but ${name} holds ${smaller} bytes. Leave size out.`)
  }
  const isLarge = larger > THREE_BYTE_REACH
  const addressing = isLarge ? await readAddressing(bus, id, sfdp) : SMALL
  const isLarger = !(await repeatsAfter(bus, addressing, larger / 2))
  if (isLarger && (given ?? larger) === larger) return larger
  if (isLarger)
    throw invalid(`size is ${given}, but ${name} holds ${larger} bytes. Leave size out.`)
  if (given === smaller || given === larger) return given
  throw invalid(
    `the id and the SFDP table of ${name} disagree, and its contents do not show whether it holds ` +
      `${smaller} or ${larger} bytes. Check its datasheet, and give one of those as size.`,
  )
}

const SMALL: Addressing = { modeBytes: 3, twins: 'none' }

function chooseErases({ erases, isIrregular }: FlashPart, sfdp?: Sfdp): readonly Erase[] {
  if (!sfdp || isIrregular) return erases ?? []
  return sfdp.hasSectorMap ? sfdp.erases.slice(0, 1) : sfdp.erases
}

/** The flash's ID check. `givenBytes` is the caller's `size`. */
export async function readGeometry(bus: FlashBus, givenBytes?: number): Promise<Geometry> {
  const jedecId = await bus.wake()
  if (isDataFlash(jedecId)) {
    throw new ClawError('unsupported', `the chip ${jedecId} is a DataFlash, which claw cannot use.`)
  }
  // Bytes past the end of an id may float, so only the makers that define them are asked.
  const hasLongId = /^(01(2018|0219|0220)|20b[ab](19|2))/.test(jedecId)
  const longId = hasLongId ? toHex(await bus.askTwice([READ_JEDEC_ID], 6)) : jedecId
  const sfdp = await readSfdp(bus)
  const sizeBytes = await establishSize(bus, longId, sfdp, givenBytes)
  if (sizeBytes > MAX_IMAGE_BYTES) {
    throw new ClawError(
      'unsupported',
      `the flash ${jedecId} reports ${sizeBytes} bytes, over the limit of 256 MiB.`,
    )
  }
  const part = findFlashPart(longId)
  return {
    jedecId,
    longId,
    sizeBytes,
    pageBytes: Math.min(sfdp?.pageBytes ?? part.pageBytes ?? PAGE_BYTES, PAGE_BYTES),
    erases: chooseErases(part, sfdp),
    addressing: sizeBytes > THREE_BYTE_REACH ? await readAddressing(bus, longId, sfdp) : SMALL,
    programs: part.programs,
    hasBootSectors: part.hasBootSectors && !sfdp,
    hasRegions: Boolean(sfdp?.hasSectorMap || (part.hasBootSectors && !sfdp)),
  }
}
