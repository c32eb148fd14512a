// The file that `registers` names in a `[[chips]]` entry: one table for each register.
import { arg, formatHex, type Register, type RegisterBytes, type RegisterField } from '@claw/core'
import { isTable, Validator } from '../validator.js'
import { checkTable, configError, readToml } from './toml-file.js'

/** A field is set as `NAME=VALUE`, and a value's name must not pass for a number. */
const NAME = /^(?!(\d+|0x[\da-f]+|0b[01]+)$)[^\s\p{C}=,;]{1,64}$/iu

const access = arg.choice(['rw', 'r', 'w', 'ro', 'wo', 'r/w']).map((word) => {
  const short = { ro: 'r', wo: 'w', 'r/w': 'rw', rw: 'rw', r: 'r', w: 'w' } as const
  return short[word]
})

/** `3`, `"7:4"`, or `"[7:4]"` as datasheets print it. */
const bits = arg.string().map((text, refuse) => {
  const [, first, second = first] =
    /^\[?(\d+)(?:(?::|-|–|\.\.)(\d+))?\]?$/.exec(text.replace(/\s/g, '')) ?? []
  if (first === undefined) refuse('write one bit as 3, and several as "7:4".')
  const ends = [Number(first), Number(second)]
  return { lowBit: Math.min(...ends), width: Math.max(...ends) - Math.min(...ends) + 1 }
})

/** A table keyed by names, which users type in any case. */
const named = <T>(member: Parameters<typeof arg.record<T>>[0]) =>
  arg.record(member).map((table, refuse) => {
    const seen = new Set<string>()
    for (const name of Object.keys(table)) {
      if (!NAME.test(name)) {
        refuse(`${JSON.stringify(name)} cannot be a name. Use one word that is not a number.`)
      }
      if (seen.has(name.toLowerCase()))
        refuse(`"${name}" is there twice, in two cases. Rename one.`)
      seen.add(name.toLowerCase())
    }
    return table
  })

export function checkValues(
  { width, values = {} }: Pick<RegisterField, 'width' | 'values'>,
  refuse: (why: string) => never,
): void {
  const [tooLarge] = Object.entries(values).find(([, n]) => n >= 2 ** width) ?? []
  if (tooLarge) refuse(`values.${tooLarge} does not fit in its bits. Use 0 to ${2 ** width - 1}.`)
}

const field = arg
  .object({
    bits,
    values: named(arg.integer()).optional(),
    access: access.optional(),
    write_one_clears: arg.boolean().optional(),
    write_zero_clears: arg.boolean().optional(),
    description: arg.string().optional(),
  })
  .map(({ bits, values, access, write_one_clears: one, write_zero_clears: zero }, refuse) => {
    checkValues({ ...bits, values }, refuse)
    if (one && zero) refuse('keep only one of write_one_clears and write_zero_clears.')
    const noChangeBit: RegisterField['noChangeBit'] = one ? 0 : zero ? 1 : undefined
    return { ...bits, values, access, noChangeBit }
  })

export function checkLayout(
  fields: RegisterField[],
  bytes: number,
  refuse: (why: string) => never,
) {
  const inOrder = [...fields].sort((a, b) => a.lowBit - b.lowBit)
  for (const [index, { name, lowBit, width }] of inOrder.entries()) {
    const next = inOrder[index + 1]
    if (lowBit + width > 8 * bytes) {
      refuse(`fields.${name} goes past bit ${8 * bytes - 1}. Correct its bits, or raise "bytes".`)
    }
    if (next && next.lowBit < lowBit + width) {
      refuse(`fields.${name} and fields.${next.name} share bit ${next.lowBit}. Correct their bits.`)
    }
  }
}

const register = arg
  .object({
    register: arg.hex({ max: 0xffff }),
    bytes: arg.integer({ min: 1, max: 6 }).default(1),
    order: arg.choice(['big', 'little']).optional(),
    access: access.optional(),
    read_changes: arg.boolean().optional(),
    fields: named(field).default({}),
    description: arg.string().optional(),
  })
  .map(({ register: address, bytes, order, access, read_changes, fields: table }, refuse) => {
    const fields = Object.entries(table).map(([name, rest]) => ({ name, ...rest }))
    checkLayout(fields, bytes, refuse)
    return { address, bytes, order, access, readChanges: read_changes, fields }
  })

/** `width` is how many bytes the chip takes as a register number. */
export async function readRegisterMap(file: string, width: RegisterBytes): Promise<Register[]> {
  const { version = 1, ...tables } = await readToml(file)
  // A chip may have a register of that name.
  if (isTable(version)) tables.version = version
  else if (version !== 1 && version !== '1') {
    throw configError(file, 'version: this claw reads version 1. Correct it, or update claw.')
  }

  const map = await checkTable(new Validator(named(register)), tables, { source: file })
  const registers = Object.entries(map).map(([name, rest]) => ({ name, ...rest }))
  if (registers.length === 0) {
    throw configError(file, 'it has no registers. Add one, such as [CONFIG] with register = 0x01.')
  }
  const tooHigh = registers.find(({ address }) => address >= 256 ** width)
  if (!tooHigh) return registers
  throw configError(
    file,
    `${tooHigh.name}.register: ${formatHex(tooHigh.address)} does not fit in register_bytes = ` +
      `${width}. Correct it, or raise register_bytes in the chip's [[chips]] entry.`,
  )
}
