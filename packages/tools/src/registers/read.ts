import {
  arg,
  ClawError,
  formatHex,
  type Parsed,
  printable,
  type Register,
  type Tool,
} from '@claw/core'
import { ok } from '../result.js'
import { fieldValue, formatFields, formatValue, fromBytes, readableFields } from './bits.js'
import { findRegister, groupOf, sameName } from './names.js'
import { deviceOf, findSource, hasRegisters, type Source, sourceFields } from './source.js'

const MOST_REGISTERS = 256

const parameters = arg.object({
  ...sourceFields,
  registers: arg
    .list(arg.string(), { max: MOST_REGISTERS })
    .describe('Such as CONFIG, USART2.SR or the group USART2')
    .map((items) => items.flatMap((item) => item.match(/[^\s,]+/g) ?? []))
    .default([]),
})

interface Reading {
  source: Source
  registers: Register[]
  /** They were not named, and are write-only or change when read. */
  skipped: Register[]
  /** With no names, a group is only listed: reading a whole microcontroller can upset it. */
  groups: string[]
}

function select(source: Source, map: readonly Register[], wanted: string[]): Reading {
  const named = new Set<Register>()
  const expand = (name: string) => {
    const group = map.filter((register) => sameName(groupOf(register) ?? '', name))
    if (group.length > 0 && !map.some((register) => sameName(register.name, name))) return group
    const register = findRegister(map, name, source.name)
    if (register.access === 'w') {
      throw new ClawError('invalid_argument', `${register.name} is write-only.`)
    }
    named.add(register)
    return register
  }
  const chosen = wanted.length > 0 ? wanted.flatMap(expand) : map.filter((each) => !groupOf(each))
  const all = [...new Set(chosen)]
  const isRead = (each: Register) => named.has(each) || (each.access !== 'w' && !each.readChanges)
  const registers = all.filter(isRead)
  if (registers.length > MOST_REGISTERS) {
    throw new ClawError(
      'invalid_argument',
      `${registers.length} registers are over the limit of ${MOST_REGISTERS}. Name fewer in "registers".`,
    )
  }
  const groups = wanted.length > 0 ? [] : [...new Set(map.flatMap((each) => groupOf(each) ?? []))]
  return { source, registers, skipped: all.filter((each) => !isRead(each)), groups }
}

function toLine(register: Register, value: bigint): string {
  const fields = formatFields(readableFields(register), value)
  const head = `${register.name} (${formatHex(register.address)}) = ${formatValue(register, value)}`
  return fields ? `${head}: ${fields}` : head
}

function toEntry(register: Register, value: bigint) {
  const fields = readableFields(register).map((field) => [field.name, fieldValue(field, value)])
  return [register.name, { value: Number(value), fields: Object.fromEntries(fields) }]
}

function notes({ skipped, groups }: Reading): string[] {
  const names = (registers: Register[]) => registers.map(({ name }) => name)
  const lists = {
    'Read only when named, since reading changes them': names(
      skipped.filter(({ access }) => access !== 'w'),
    ),
    'Write-only': names(skipped.filter(({ access }) => access === 'w')),
    'Groups to name in "registers"': groups,
  }
  return Object.entries(lists)
    .filter(([, list]) => list.length > 0)
    .map(([title, list]) => `${title}: ${list.join(', ')}`)
}

export const registerRead: Tool<Reading, unknown, Parsed<typeof parameters>> = {
  name: 'register_read',
  description:
    "Read registers by name, with their fields. By default reads all of a chip's that are safe " +
    "to read, or lists a device's groups.",
  parameters,
  yields: true,
  hints: { destructive: false },
  serves: hasRegisters,
  device: deviceOf,
  async prepare(args, scope) {
    const source = findSource(args, scope)
    return select(source, await source.load(), args.registers)
  },
  effect: ({ source }) => (source.writesToRead ? 'write' : 'read'),
  touches({ source, registers }) {
    const footprint = source.footprint(registers)
    const names = registers.map(({ name }) => name).join(', ')
    return footprint && { ...footprint, summary: `read ${names} of ${source.name}` }
  },
  async execute(reading, context) {
    const { source, registers, skipped, groups } = reading
    const values: [Register, bigint][] = []
    await source.reach(context, async () => {
      for (const register of registers) {
        values.push([register, fromBytes(register, await source.read(register, context.send))])
      }
    })
    const lines = [...values.map((pair) => toLine(...pair)), ...notes(reading)]
    return ok(printable(lines.join('\n')), {
      registers: Object.fromEntries(values.map((pair) => toEntry(...pair))),
      ...(skipped.length > 0 && { skipped: skipped.map(({ name }) => name) }),
      ...(groups.length > 0 && { groups }),
    })
  },
}
