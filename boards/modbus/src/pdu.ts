// A PDU is a request or a reply without its framing: a function code, and its data.
import { ClawError, type ErrorCode, toHex } from '@claw/core'
import { LAST_REGISTER, LAST_UNIT, TABLE_NAMES, TABLES, type TableName } from './tables.js'

interface Place {
  unit: number
  table: TableName
  /** As on the wire, from 0. */
  register: number
}

export interface Span extends Place {
  count: number
}

export interface Write extends Place {
  items: readonly number[]
}

/** One request, and what its reply must look like. */
export interface Request {
  readonly span: Span
  readonly pdu: Buffer
  /** The reply starts with these bytes, unless it is an exception. */
  readonly replyStart: Buffer
  readonly replyBytes: number
  readonly writes: boolean
}

export const EXCEPTION_FLAG = 0x80
export const EXCEPTION_BYTES = 2
export const COIL_ON = 0xff00

const EXCEPTIONS: Record<number, [ErrorCode, string]> = {
  1: ['unsupported', 'illegal function. It does not support this kind of request'],
  2: ['invalid_argument', 'illegal data address. It lacks one of these addresses in this table'],
  3: ['invalid_argument', 'illegal data value. It does not accept this value or this length'],
  4: ['protocol', 'device failure. It failed while it worked on the request'],
  5: ['protocol', 'acknowledge. It accepted the request, and has not finished it'],
  6: ['busy', 'device busy. Try again later'],
  8: ['protocol', 'memory parity error. Its own memory failed a check'],
  10: ['no_device', 'gateway path unavailable. Check the routes of the gateway'],
  11: ['no_ack', 'gateway target failed to respond. Check the unit, its wiring and its power'],
}

const isWhole = (value: number, max: number) =>
  Number.isInteger(value) && value >= 0 && value <= max

function refuse(why: string): never {
  throw new ClawError('invalid_argument', why)
}

/** Returns what a read or a write reaches, or throws unless it fits one request. */
export function checkSpan(given: Span | Write, writes = false): Span {
  const { unit, table, register } = given
  const { items = [], count: wanted = 0 } = given as Partial<Span & Write>
  const count = writes ? items.length : wanted
  if (!TABLE_NAMES.includes(table)) refuse(`the table must be one of ${TABLE_NAMES.join(', ')}.`)
  const { label, bits, read, write } = TABLES[table]
  const { max } = (writes ? write : read) ?? refuse(`${label}s are read-only.`)
  if (!isWhole(unit, LAST_UNIT)) refuse(`the unit must be from 0 to ${LAST_UNIT}.`)
  if (count === 0 || !isWhole(count, max)) {
    const why = writes ? ', and a write is never split. Make several calls' : ''
    refuse(`one request carries 1 to ${max} ${label}s, not ${count}${why}.`)
  }
  if (!isWhole(register, LAST_REGISTER + 1 - count))
    refuse(`addresses go from 0 to ${LAST_REGISTER}.`)
  if (!items.every((item) => isWhole(item, bits ? 1 : 0xffff)))
    refuse(`a value does not fit a ${label}.`)
  return { unit, table, register, count }
}

export const byteCount = (count: number, bits: boolean): number =>
  bits ? Math.ceil(count / 8) : count * 2

/** Words go high byte first, and bits lowest bit first. */
export function pack(items: readonly number[], bits: boolean): Buffer {
  const bytes = Buffer.alloc(byteCount(items.length, bits))
  for (const [index, item] of items.entries()) {
    if (bits) bytes[index >> 3] = bytes.readUInt8(index >> 3) | (item << (index & 7))
    else bytes.writeUInt16BE(item, index * 2)
  }
  return bytes
}

export const unpack = (bytes: Buffer, count: number, bits: boolean): number[] =>
  Array.from({ length: count }, (_, index) =>
    bits ? (bytes.readUInt8(index >> 3) >> (index & 7)) & 1 : bytes.readUInt16BE(index * 2),
  )

const head = (code: number, ...words: number[]) => Buffer.from([code, ...pack(words, false)])

export function readRequest(given: Span): Request {
  const span = checkSpan(given)
  const { bits, read } = TABLES[span.table]
  const length = byteCount(span.count, bits)
  const pdu = head(read.code, span.register, span.count)
  return {
    span,
    pdu,
    replyStart: Buffer.of(read.code, length),
    replyBytes: 2 + length,
    writes: false,
  }
}

/** With `singleWrites`, one item goes by function 5 or 6. */
export function writeRequest(write: Write, singleWrites: boolean): Request {
  const span = checkSpan(write, true)
  const { bits, write: codes } = TABLES[span.table]
  const { single = 0, multiple = 0 } = codes ?? {}
  const [first = 0] = write.items
  const isSingle = singleWrites && span.count === 1
  const start = isSingle
    ? head(single, span.register, bits ? first * COIL_ON : first)
    : head(multiple, span.register, span.count)
  const data = pack(write.items, bits)
  const pdu = isSingle ? start : Buffer.concat([start, Buffer.of(data.length), data])
  return { span, pdu, replyStart: start, replyBytes: start.length, writes: true }
}

/** Whether `reply` is the whole answer to the request, or an exception to it. */
export const answers = ({ pdu, replyStart, replyBytes }: Request, reply: Buffer): boolean =>
  reply[0] === (pdu.readUInt8(0) | EXCEPTION_FLAG)
    ? reply.length === EXCEPTION_BYTES
    : reply.length === replyBytes && replyStart.equals(reply.subarray(0, replyStart.length))

/** Returns the data of a reply. Throws an exception in words. */
export function dataOf(request: Request, reply: Buffer): Buffer {
  const { unit } = request.span
  if (!answers(request, reply)) {
    const why = `unit ${unit} sent a reply that does not fit the request.`
    throw new ClawError('protocol', why, { hex: toHex(reply) })
  }
  if (reply.readUInt8(0) < EXCEPTION_FLAG) return reply.subarray(request.replyStart.length)
  const exception = reply.readUInt8(1)
  const [code, words] = EXCEPTIONS[exception] ?? ['protocol', 'not a standard one. See its manual']
  const what = `unit ${unit} answered function ${request.pdu[0]} with exception ${exception}`
  throw new ClawError(code, `${what}: ${words}.`, { exception })
}
