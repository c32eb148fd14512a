import type { FlashBus } from './flash-bus.js'
import type { Erase } from './flash-parts.js'

/** What a flash says about itself in its Serial Flash Discoverable Parameters (JESD216). */
export interface Sfdp {
  /** Of the Basic Flash Parameter Table: 0 for JESD216, 5 for JESD216A. */
  minorRevision: number
  sizeBytes: number
  pageBytes?: number
  /** Smallest first. */
  erases: Erase[]
  /** Some erases work only in some regions. */
  hasSectorMap: boolean
  /** It lists 13h and 12h in a 4-byte Address Instruction Table. */
  hasFourByteInstructions: boolean
  hasFastRead444: boolean
}

const READ_SFDP = 0x5a
const HEADER_BYTES = 8
const MAX_TABLES = 8
const [SECTOR_MAP, FOUR_BYTE_TABLE] = [0xff81, 0xff84]
/** That table's bits for 13h and 12h. */
const READ_AND_PROGRAM = 0x41

export async function readSfdp(bus: FlashBus): Promise<Sfdp | undefined> {
  const instruction = (at: number) => [READ_SFDP, at >> 16, at >> 8, at, 0]
  const read = async (at: number, len: number) =>
    Buffer.from(await bus.askTwice(instruction(at), len))
  // Asked once, since a part without SFDP leaves MISO floating.
  if (String(Buffer.from(await bus.ask(instruction(0), 4))) !== 'SFDP') return undefined

  const tables = []
  const count = Math.min((await read(6, 1)).readUint8() + 1, MAX_TABLES)
  for (let number = 1; number <= count; number++) {
    const header = await read(number * HEADER_BYTES, HEADER_BYTES)
    const [low = 0, minorRevision = 0, , words = 0, , , , high = 0] = header
    tables.push({ id: (high << 8) | low, minorRevision, words, at: header.readUintLE(4, 3) })
  }
  const [basic] = tables
  if (!basic || basic.words < 9) return undefined
  const table = await read(basic.at, Math.min(basic.words, 11) * 4)
  const word = (number: number) => table.readUint32LE((number - 1) * 4)

  const density = word(2)
  const sizeBytes = (density >= 2 ** 31 ? 2 ** (density - 2 ** 31) : density + 1) / 8
  const erases = [word(8), word(8) >>> 16, word(9), word(9) >>> 16]
    .map((type) => ({ bytes: 2 ** (type & 0xff), opcode: (type >> 8) & 0xff }))
    .filter(({ bytes }) => bytes > 1 && sizeBytes % bytes === 0)
    .sort((a, b) => a.bytes - b.bytes)
  if (erases.length === 0) return undefined
  const fourByte = tables.find(({ id }) => id === FOUR_BYTE_TABLE)
  const listed = fourByte ? (await read(fourByte.at, 1)).readUint8() : 0
  return {
    minorRevision: basic.minorRevision,
    sizeBytes,
    pageBytes: basic.words < 11 ? undefined : 2 ** ((word(11) >> 4) & 0xf),
    erases,
    hasSectorMap: tables.some(({ id }) => id === SECTOR_MAP),
    hasFourByteInstructions: (listed & READ_AND_PROGRAM) === READ_AND_PROGRAM,
    hasFastRead444: Boolean(word(5) & (1 << 4)),
  }
}
