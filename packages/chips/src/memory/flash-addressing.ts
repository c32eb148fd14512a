import { isUniform } from './bytes.js'
import type { FlashBus } from './flash-bus.js'
import { MIB } from './range.js'
import type { Sfdp } from './sfdp.js'

export const THREE_BYTE_REACH = 16 * MIB
export const READ_DATA = 0x03
export const PAGE_PROGRAM = 0x02

/** Each instruction's twin that takes four address bytes, whatever the chip's address mode. */
const TWINS = new Map([
  [READ_DATA, 0x13],
  [PAGE_PROGRAM, 0x12],
  [0x20, 0x21],
  [0xd8, 0xdc],
])
const READ_EXTENDED_ADDRESS = 0xc8
/** Micron's N25Q shares its ids with the MT25Q, which has 44h as the id's fifth byte. */
const N25Q = /^20b[ab]....(?!44)/

/**
 * How a flash takes addresses. claw never switches the address mode, so not even a killed process
 * leaves the chip in one that its boot ROM cannot read.
 */
export interface Addressing {
  /** What the plain instructions take now. Absent if unknown, or if they reach an upper 16 MiB. */
  modeBytes?: 3 | 4
  /** The twins that it has. */
  twins: 'all' | 'read' | 'none'
}

/** By Linux's fixups in drivers/mtd/spi-nor, for the parts that share an id. */
function findTwins(id: string, sfdp?: Sfdp): Addressing['twins'] {
  // Some N25Q take 12h as a quad program with three address bytes, which could land anywhere.
  if (N25Q.test(id)) return 'read'
  if (sfdp?.hasFourByteInstructions) return 'all'
  // The W25Q256JV, and the W25Q256FV
  if (id.startsWith('ef4019')) return sfdp && sfdp.minorRevision >= 5 ? 'all' : 'read'
  // The MX25L25635F, and the MX25L25635E and MX25L25655E
  if (/^c22[06]19/.test(id)) return sfdp?.hasFastRead444 ? 'all' : 'none'
  return /^(01|9d|20b[ab]|c2|c8|ef)/.test(id) ? 'all' : 'none'
}

/** The register and the bit that show four-byte mode. */
function findModeBit(id: string, twins: Addressing['twins']) {
  // ADS in Status Register-3
  if (id.startsWith('ef')) return { opcode: 0x15, bit: 1 << 0 }
  // The Flag Status Register
  if (/^20b[ab]/.test(id)) return { opcode: 0x70, bit: 1 << 0 }
  if (!id.startsWith('c2')) return undefined
  // 4BYTE in the Configuration Register, or on the older parts in the Security Register
  return twins === 'all' ? { opcode: 0x15, bit: 1 << 5 } : { opcode: 0x2b, bit: 1 << 2 }
}

/** For a part of over 16 MiB. It only reads. */
export async function readAddressing(bus: FlashBus, id: string, sfdp?: Sfdp): Promise<Addressing> {
  const twins = findTwins(id, sfdp)
  const mode = findModeBit(id, twins)
  if (!mode) return { twins }
  if ((await bus.optionalRegister(mode.opcode)) & mode.bit) return { modeBytes: 4, twins }
  if ((await bus.optionalRegister(READ_EXTENDED_ADDRESS)) !== 0) return { twins }
  // A chip that ignores 13h would read as blank.
  const isBlankBy = async (instruction: number[]) => isUniform(await bus.ask(instruction, 32))
  const lacksTwins =
    twins !== 'none' && (await isBlankBy([0x13, 0, 0, 0, 0])) && !(await isBlankBy([3, 0, 0, 0]))
  return { modeBytes: 3, twins: lacksTwins ? 'none' : twins }
}

/** An instruction with its address, or undefined if the chip has none that reaches there. */
export function encode({ modeBytes, twins }: Addressing, opcode: number, at: number) {
  const low = [at >> 16, at >> 8, at]
  if (modeBytes === 3 && at < THREE_BYTE_REACH) return Uint8Array.of(opcode, ...low)
  if (modeBytes === 4) return Uint8Array.of(opcode, at >> 24, ...low)
  const twin = twins === 'all' || (twins === 'read' && opcode === READ_DATA)
  const twinOpcode = twin ? TWINS.get(opcode) : undefined
  return twinOpcode === undefined ? undefined : Uint8Array.of(twinOpcode, at >> 24, ...low)
}

/** An N25Q of over 32 MiB is several dies, whose busy state 05h does not show. */
export const isStackedN25q = (id: string, sizeBytes: number) =>
  N25Q.test(id) && sizeBytes > 2 * THREE_BYTE_REACH
