import { arg, ClawError, type Field } from '@claw/core'
import { codeAddress } from '../cortex-m/architecture.js'
import { ADDRESS_SPACE, contains, endOf, type Range } from '../memory.js'
import { FUNCTION, SOURCE_LINE, VARIABLE } from '../program/debug-info.js'
import { INSTALL_GDB } from '../program/gdb-process.js'
import type { Target } from './target.js'

const MAX_NAME_CHARACTERS = 256

export const address = () => arg.hex({ max: ADDRESS_SPACE - 1 })

/** An address, or a name in one of these forms. */
const place = (forms: RegExp[], examples: string): Field<number | string> =>
  arg.custom({ type: 'string' }, (input, refuse) => {
    const text = typeof input === 'string' ? input.trim() : undefined
    if (text === undefined || /^\d\w*$/.test(text)) return address().parse(input)
    const fits = text.length <= MAX_NAME_CHARACTERS && forms.some((form) => form.test(text))
    return fits ? text : refuse(`it must be an address or a name, such as ${examples}.`)
  })

export const dataPlace = () =>
  place([VARIABLE], '"0x20000000", "ticks" or "config.gains[2]"').describe(
    'Address such as "0x20000000", or a variable',
  )

export const codePlace = () =>
  place([FUNCTION, SOURCE_LINE], '"0x08000100", "main" or "main.c:42"').describe(
    'Stop at this function, FILE:LINE or address',
  )

const invalid = (message: string) => new ClawError('invalid_argument', message)

const needsGdb = (what: string) =>
  new ClawError('unsupported', `${what} needs GDB. ${INSTALL_GDB}, or use an address.`)

/** The addresses to break at. */
export async function findCode(target: Target, place: number | string): Promise<number[]> {
  if (typeof place === 'number') return [codeAddress(place)]
  const program = await target.requireProgram()
  const symbol = program.symbols.find(place)
  if (symbol?.isFunction || (symbol && program.symbols.isCode(symbol.address))) {
    return [codeAddress(symbol.address)]
  }
  if (symbol) throw invalid(`${place} is a variable. until takes a function, a line or an address.`)
  // GDB also knows C++ names, and functions that were inlined.
  const addresses = await target.debugInfo(program).findCode(place)
  if (addresses?.length) return addresses
  if (!SOURCE_LINE.test(place)) throw program.symbols.unknown(place)
  if (!addresses) throw needsGdb('a source line')
  throw invalid(`${program.name} has no code at ${place}. Check the name, and build with -g.`)
}

/** A symbol, or a member or an element of one. `len` is 0 for a symbol that has no size. */
export async function findData(target: Target, name: string): Promise<Range> {
  const program = await target.requireProgram()
  const symbol = program.symbols.find(name)
  if (symbol) return { address: symbol.address, len: symbol.len }
  const [rootName = ''] = name.split(/[.[]/, 1)
  const root = program.symbols.find(rootName)
  if (!root) throw program.symbols.unknown(rootName)
  const part = await target.debugInfo(program).findVariable(name)
  if (!part) throw needsGdb('a member or an element')
  if (part.len > 0 && contains(root, part.address) && endOf(part) <= endOf(root)) return part
  throw invalid(`${name} is not a part of ${rootName}. Pointers are not followed: use the address.`)
}
