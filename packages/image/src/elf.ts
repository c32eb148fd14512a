import { formatOfContent, type Refuse, refuserFor } from './format.js'
import { joinSegments, type Segment } from './segment.js'

export interface Section {
  name: string
  type: number
  flags: number
  /** Where the program finds it as it runs, which for .data is not where it is stored. */
  address: number
  link: number
  bytes: Uint8Array
}

export interface Elf {
  /** The processor, such as "Arm". */
  machine: string
  bits: 32 | 64
  littleEndian: boolean
  entry: number
  sections: Section[]
  /** What a programmer stores, at its load addresses. */
  segments: Segment[]
}

// The numbers and layouts are from the System V ABI, as in elf.h.
const MACHINES: Record<number, string> = {
  3: 'x86',
  8: 'MIPS',
  20: 'PowerPC',
  40: 'Arm',
  62: 'x86-64',
  83: 'AVR',
  94: 'Xtensa',
  105: 'MSP430',
  183: 'AArch64',
  243: 'RISC-V',
}
const [ET_REL, PT_LOAD, SHT_NULL, SHT_NOBITS, SHF_ALLOC] = [1, 1, 0, 8, 2]
/** Firmware has a handful. Each section is looked up among them. */
const MAX_PROGRAM_HEADERS = 256
const MAX_NAME_BYTES = 256

/** Each field's offset and size in a 32-bit file, and then in a 64-bit one. */
type Layout = Record<string, readonly [number, number, number, number]>

const FILE_HEADER = {
  type: [16, 2, 16, 2],
  machine: [18, 2, 18, 2],
  entry: [24, 4, 24, 8],
  phoff: [28, 4, 32, 8],
  shoff: [32, 4, 40, 8],
  phentsize: [42, 2, 54, 2],
  phnum: [44, 2, 56, 2],
  shentsize: [46, 2, 58, 2],
  shnum: [48, 2, 60, 2],
  shstrndx: [50, 2, 62, 2],
} as const
const PROGRAM_HEADER = {
  type: [0, 4, 0, 4],
  offset: [4, 4, 8, 8],
  paddr: [12, 4, 24, 8],
  filesz: [16, 4, 32, 8],
} as const
const SECTION_HEADER = {
  name: [0, 4, 0, 4],
  type: [4, 4, 4, 4],
  flags: [8, 4, 8, 8],
  addr: [12, 4, 16, 8],
  offset: [16, 4, 24, 8],
  size: [20, 4, 32, 8],
  link: [24, 4, 40, 4],
} as const

function createReader(content: Uint8Array, refuse: Refuse) {
  const bits: 32 | 64 = content[4] === 2 ? 64 : 32
  const littleEndian = content[5] !== 2
  const slice = (offset: number, len: number) =>
    offset + len <= content.length
      ? Buffer.from(content.buffer, content.byteOffset + offset, len)
      : refuse('it is cut short. Build or copy it again')
  const number = (offset: number, len: number) => {
    const bytes = slice(offset, len)
    if (len === 8) return Number(littleEndian ? bytes.readBigUInt64LE() : bytes.readBigUInt64BE())
    return littleEndian ? bytes.readUIntLE(0, len) : bytes.readUIntBE(0, len)
  }
  const struct = <L extends Layout>(layout: L, at: number) =>
    Object.fromEntries(
      Object.entries(layout).map(([key, [offset32, len32, offset64, len64]]) => [
        key,
        bits === 32 ? number(at + offset32, len32) : number(at + offset64, len64),
      ]),
    ) as Record<keyof L, number>
  const table = <L extends Layout>(layout: L, at: number, entryBytes: number, length: number) => {
    if (length > 0) slice(at, entryBytes * length)
    return Array.from({ length }, (_, index) => struct(layout, at + index * entryBytes))
  }
  return { bits, littleEndian, slice, struct, table }
}

export function readElf(content: Uint8Array, name: string): Elf {
  const refuse = refuserFor(name, 'elf')
  if (formatOfContent(content) !== 'elf') refuse('it does not start as an ELF file does')
  const { bits, littleEndian, slice, struct, table } = createReader(content, refuse)
  const file = struct(FILE_HEADER, 0)
  if (file.type === ET_REL) refuse('it is an object file, which has no addresses yet. Link it')
  if (file.phnum > MAX_PROGRAM_HEADERS) refuse(`it has over ${MAX_PROGRAM_HEADERS} program headers`)

  const loads = table(PROGRAM_HEADER, file.phoff, file.phentsize, file.phnum).filter(
    ({ type }) => type === PT_LOAD,
  )
  const headers = table(SECTION_HEADER, file.shoff, file.shentsize, file.shnum).map((header) => {
    const isEmpty = header.type === SHT_NULL || header.type === SHT_NOBITS
    return { ...header, bytes: isEmpty ? Buffer.alloc(0) : slice(header.offset, header.size) }
  })

  // A loadable segment may start with the file's own header, which would then overwrite a boot
  // loader below the program. So only sections are stored, as by objcopy, if the file lists any.
  const stored =
    headers.length === 0
      ? loads.map(({ paddr, offset, filesz }) => ({ address: paddr, bytes: slice(offset, filesz) }))
      : headers
          .filter(({ flags }) => flags & SHF_ALLOC)
          .map(({ addr, offset, size, bytes }) => {
            const load = loads.find(
              (p) => p.offset <= offset && offset + size <= p.offset + p.filesz,
            )
            return { address: load ? load.paddr + offset - load.offset : addr, bytes }
          })
  if (stored.reduce((sum, { bytes }) => sum + bytes.length, 0) > content.length) {
    refuse('its sections hold more than the whole file')
  }

  const names = headers[file.shstrndx]?.bytes ?? Buffer.alloc(0)
  return {
    machine: MACHINES[file.machine] ?? `machine ${file.machine}`,
    bits,
    littleEndian,
    entry: file.entry,
    sections: headers.map(({ name: at, type, flags, addr, link, bytes }) => {
      const [name = ''] = names.toString('latin1', at, at + MAX_NAME_BYTES).split('\0', 1)
      return { name, type, flags, address: addr, link, bytes }
    }),
    segments: joinSegments(stored, refuse),
  }
}
