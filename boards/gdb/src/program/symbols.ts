import { ClawError, nearest, printable } from '@claw/core'
import type { Elf } from '@claw/image'
import { codeAddress } from '../cortex-m/architecture.js'
import { contains, formatAddress, type Range } from '../memory.js'

// From elf.h.
const [SHT_SYMTAB, SHF_EXECINSTR, STT_FUNC, STB_GLOBAL, SHN_UNDEF] = [2, 4, 2, 1, 0]
const SYMBOL_BYTES = 16
const MAX_NAME_BYTES = 512

export interface ProgramSymbol extends Range {
  name: string
  isFunction: boolean
  isGlobal: boolean
}

function* readSymbols({ sections }: Elf): Generator<ProgramSymbol> {
  const table = sections.find(({ type }) => type === SHT_SYMTAB)
  if (!table) return
  const entries = Buffer.from(table.bytes)
  const names = Buffer.from(sections[table.link]?.bytes ?? [])
  for (let at = 0; at + SYMBOL_BYTES <= entries.length; at += SYMBOL_BYTES) {
    const type = entries.readUInt8(at + 12) & 0xf
    if (type > STT_FUNC || entries.readUInt16LE(at + 14) === SHN_UNDEF) continue
    const rest = names.subarray(entries.readUInt32LE(at)).subarray(0, MAX_NAME_BYTES)
    const name = printable(rest.toString('utf8', 0, Math.max(rest.indexOf(0), 0)))
    // $t and $d only mark where code and data begin.
    if (name === '' || name.startsWith('$')) continue
    const value = entries.readUInt32LE(at + 4)
    yield {
      name,
      address: type === STT_FUNC ? codeAddress(value) : value,
      len: entries.readUInt32LE(at + 8),
      isFunction: type === STT_FUNC,
      isGlobal: entries.readUInt8(at + 12) >> 4 === STB_GLOBAL,
    }
  }
}

/** The functions and variables of a 32-bit little-endian ELF file. */
export class Symbols {
  readonly all: readonly ProgramSymbol[]
  readonly #code: Range[]

  constructor(elf: Elf) {
    this.all = [...readSymbols(elf)]
    this.#code = elf.sections
      .filter(({ flags }) => flags & SHF_EXECINSTR)
      .map(({ address, bytes }) => ({ address, len: bytes.length }))
  }

  isCode(address: number): boolean {
    return this.#code.some((range) => contains(range, address))
  }

  /** Where several names share the code, such as a default handler's, the global one wins. */
  functionAt(address: number): ProgramSymbol | undefined {
    const around = this.all.filter(
      (symbol) => symbol.isFunction && (contains(symbol, address) || symbol.address === address),
    )
    return around.find(({ isGlobal }) => isGlobal) ?? around[0]
  }

  find(name: string): ProgramSymbol | undefined {
    const named = this.all.filter((symbol) => symbol.name === name)
    const addresses = new Set(named.map(({ address }) => formatAddress(address)))
    if (addresses.size <= 1) return named[0]
    const list = [...addresses].slice(0, 8).join(', ')
    throw new ClawError(
      'invalid_argument',
      `several files define ${name}. Use an address: ${list}.`,
    )
  }

  unknown(name: string): ClawError {
    const names = this.all.map((symbol) => symbol.name)
    const guess = nearest(name, names, 3)
    const hint = guess ? `Did you mean "${guess}"?` : 'The compiler may have optimized it away.'
    return new ClawError('invalid_argument', `the program has no symbol ${name}. ${hint}`)
  }
}
