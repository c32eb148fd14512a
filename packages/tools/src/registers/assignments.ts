import { arg, ClawError, type Register, type RegisterField } from '@claw/core'
import { sameName, unknownName } from './names.js'

export type Assignment = [field: string, value: string]

const invalid = (message: string) => new ClawError('invalid_argument', `fields: ${message}`)

/** `"LED0=on LED1=1"`, a list of such texts, or a table. */
export const assignments = arg.custom(
  { type: 'string', description: 'Such as "LED0=on LED1=1"' },
  (input, refuse): Assignment[] => {
    const isText = Array.isArray(input) || (typeof input === 'string' && !/^\s*\{/.test(input))
    const pairs = isText
      ? arg
          .list(arg.string())
          .parse(input)
          .flatMap((text) => text.match(/=|[^\s,;=]+/g) ?? [])
          .join(' ')
          .replaceAll(' = ', '=')
          .split(' ')
          .map((word) => word.split('='))
      : Object.entries(arg.record(arg.string()).parse(input))
    const isWhole = (pair: string[]): pair is Assignment => pair.length === 2 && pair.every(Boolean)
    if (pairs.length > 0 && pairs.every(isWhole)) return pairs
    return refuse('write each field as NAME=VALUE, such as "LED0=on LED1=1".')
  },
)

function parseValue({ name, width, values = {} }: RegisterField, text: string): bigint {
  if (!/^(\d{1,16}|0x[\da-f]{1,16}|0b[01]{1,64})$/i.test(text)) {
    const named = Object.entries(values).find(([each]) => sameName(each, text))
    if (named) return BigInt(named[1])
    if (Object.keys(values).length > 0) {
      throw unknownName(`fields: ${name} has no value`, text, Object.keys(values))
    }
    throw invalid(`${name} takes a number, such as 1, 0x1 or 0b1.`)
  }
  const value = BigInt(text)
  // Datasheets write a field's value as one binary digit for each bit.
  const mayBeBinary =
    /^[01]+$/.test(text) && value > 1 && (text.length === width || text[0] === '0')
  if (mayBeBinary) {
    const decimal = value >> BigInt(width) ? '' : `, or 0x${value.toString(16)} for ${value}`
    throw invalid(`${name}=${text} is ambiguous. Write 0b${text} for binary${decimal}.`)
  }
  if (value >> BigInt(width)) throw invalid(`${name} takes 0 to ${2 ** width - 1}, not ${text}.`)
  return value
}

/** The fields that are assigned, and their values, each in its place in the register. */
export function resolveAssignments(register: Register, given: Assignment[]) {
  const all = register.fields ?? []
  if (all.length === 0) throw invalid(`${register.name} has none in its map. Give value instead.`)
  const fields: RegisterField[] = []
  let bits = 0n
  for (const [wanted, text] of given) {
    const field = all.find(({ name }) => sameName(name, wanted))
    if (!field) {
      const names = all.map(({ name }) => name)
      throw unknownName(`fields: ${register.name} has no field`, wanted, names)
    }
    if (fields.includes(field)) throw invalid(`${field.name} is given twice.`)
    if (field.access === 'r') throw invalid(`${field.name} is read-only.`)
    fields.push(field)
    bits |= parseValue(field, text) << BigInt(field.lowBit)
  }
  return { fields, bits }
}
