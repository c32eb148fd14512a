import { setImmediate as yieldToTimers } from 'node:timers/promises'
import type { Register, RegisterAccess, RegisterField } from '@claw/core'
import { childrenOf, parseXml, textOf, type XmlElement } from '../xml.js'
import {
  derive,
  expand,
  membersOf,
  nameOf,
  numberOf,
  parseNumber,
  requiredNumber,
} from './elements.js'

const MAX_ENTRIES = 1_000_000
const MAX_DEPTH = 16
const SLICE_MS = 10
const SIZES = [8, 16, 32]

const ACCESS: Record<string, RegisterAccess> = {
  'read-only': 'r',
  'write-only': 'w',
  writeOnce: 'w',
  'read-write': 'rw',
  'read-writeOnce': 'rw',
}

/** Reading one of these takes a byte from a queue, though many SVD files do not say so. */
const DATA_REGISTER = /^(?:DR\d?|RDR|RXDR?|DOUTR?|DMAR|DATA|RBR|RHR)$|FIFO|^RX_?DATA/i

/** A property of the innermost element that has it. */
const inherited = (scopes: readonly XmlElement[], tag: string) =>
  scopes.findLast((element) => textOf(element, tag) !== undefined)

const accessOf = (element?: XmlElement) => ACCESS[textOf(element, 'access') ?? '']

function bitsOf(field: XmlElement): { lowBit: number; width: number } {
  const [, high, low] = /^\[(\d+):(\d+)\]$/.exec(textOf(field, 'bitRange') ?? '') ?? []
  const offset = numberOf(field, 'bitOffset')
  if (!low && offset !== undefined)
    return { lowBit: offset, width: numberOf(field, 'bitWidth') ?? 1 }
  const lowBit = low ? Number(low) : requiredNumber(field, 'lsb')
  return { lowBit, width: (high ? Number(high) : requiredNumber(field, 'msb')) - lowBit + 1 }
}

function valuesOf(field: XmlElement, scopes: readonly XmlElement[]): RegisterField['values'] {
  const values = childrenOf(field, 'enumeratedValues')
    .flatMap((list) => childrenOf(derive(list, [...scopes, field]), 'enumeratedValue'))
    .map((value) => [nameOf(value), parseNumber(textOf(value, 'value') ?? '')] as const)
    .filter(([, number]) => !Number.isNaN(number))
  return values.length > 0 ? Object.fromEntries(values) : undefined
}

function noChangeBitOf(scopes: readonly XmlElement[]): 0 | 1 | undefined {
  const effect = textOf(inherited(scopes, 'modifiedWriteValues'), 'modifiedWriteValues')
  if (effect?.startsWith('oneTo')) return 0
  return effect?.startsWith('zeroTo') ? 1 : undefined
}

/** Everything about a register that its copies share. It is the last of `scopes`. */
function describeRegister(register: XmlElement, scopes: readonly XmlElement[]) {
  const sized = inherited(scopes, 'size')
  const bits = sized ? requiredNumber(sized, 'size') : 32
  const members = membersOf(register).map((field) => derive(field, scopes))
  const fields = members.flatMap((field) => {
    const { lowBit, width } = bitsOf(field)
    const shared = {
      width,
      values: valuesOf(field, scopes),
      access: accessOf(field),
      noChangeBit: noChangeBitOf([register, field]),
    }
    return expand(field).map(({ name, offset }) => ({ ...shared, name, lowBit: lowBit + offset }))
  })
  const hasReadAction = [register, ...members].some((each) => childrenOf(each, 'readAction')[0])
  const size = SIZES.find((each) => bits <= each) ?? 32
  return {
    bytes: size / 8,
    order: 'little',
    access: accessOf(inherited(scopes, 'access')) ?? 'rw',
    readChanges: hasReadAction || DATA_REGISTER.test(nameOf(register).replace(/\[?%s\]?/, '')),
    // Of a 64-bit register, only the low word is reached.
    fields: [...new Map(fields.map((field) => [field.name, field])).values()].filter(
      ({ lowBit, width }) => width > 0 && lowBit + width <= size,
    ),
  } as const
}

/** Every register of a CMSIS-SVD file, named as in `USART2.SR` or `DMA.CH0.CTRL`. */
export async function parseSvd(text: string): Promise<Register[]> {
  const [device] = childrenOf(await parseXml(text), 'device')
  if (!device) throw new Error('it has no <device>, so it is not an SVD file')
  const registers = new Map<string, Register>()
  let entries = 0
  let sliceEndMs = 0

  async function visit(given: XmlElement, outer: XmlElement[], prefix: string, base: number) {
    const element = derive(given, outer)
    const scopes = [...outer, element]
    const isPeripheral = outer.length === 1
    const start = base + requiredNumber(element, isPeripheral ? 'baseAddress' : 'addressOffset')
    const isGroup =
      isPeripheral || ['register', 'cluster'].some((tag) => childrenOf(element, tag)[0])
    const shared = isGroup ? undefined : describeRegister(element, scopes)
    for (const copy of expand(element)) {
      entries += 1 + (shared?.fields.length ?? 0)
      if (entries > MAX_ENTRIES || outer.length > MAX_DEPTH) {
        throw new Error(
          `it has over ${MAX_ENTRIES} registers and fields, or clusters nest too deep`,
        )
      }
      if (performance.now() > sliceEndMs) {
        await yieldToTimers()
        sliceEndMs = performance.now() + SLICE_MS
      }
      const [name, address] = [prefix + copy.name, start + copy.offset]
      if (shared) registers.set(name, { name, address, ...shared })
      else for (const member of membersOf(element)) await visit(member, scopes, `${name}.`, address)
    }
  }

  for (const peripheral of membersOf(device)) await visit(peripheral, [device], '', 0)
  if (registers.size === 0) throw new Error('it has no registers')
  return [...registers.values()]
}
