import { createHash } from 'node:crypto'
import { arg, ClawError, defineTool, formatMemory, limits, toHex } from '@claw/core'
import { memoryTarget } from '../capability.js'
import { contains, endOf, formatAddress, formatRange, piecesOf, type Range } from '../memory.js'
import { INSTALL_GDB } from '../program/gdb-process.js'
import { dataPlace, findData } from './places.js'
import { succeed } from './report.js'
import { Target } from './target.js'

const WORD_BYTES = 4
const MAX_FILE_BYTES = 64 * 1024 * 1024
const MAX_VALUE_CHARACTERS = 4000
/** Above this, a variable's bytes are left out of the text, which has its value. */
const MAX_SHOWN_BYTES = 16

async function saveFile(target: Target, range: Range, file: string, overwrite?: boolean) {
  const { files, progress } = target.context
  const hash = createHash('sha256')
  async function* content() {
    for (const piece of piecesOf(range, limits.transferBytes)) {
      const bytes = await target.read(piece.address, piece.len)
      hash.update(bytes)
      progress(endOf(piece) - range.address, range.len)
      yield bytes
    }
  }
  const path = await files.write(file, content(), { overwrite })
  const data = { ...range, file: path, sha256: hash.digest('hex') }
  return succeed(`Saved ${range.len} bytes from ${formatRange(range)} to ${path}.`, data)
}

/** GDB formats the bytes that were read, so the value and the hex are of one moment. */
async function interpret(target: Target, name: string, range: Range, bytes: Buffer) {
  const read = async (address: number, len: number) =>
    contains(range, address) && address + len <= endOf(range)
      ? bytes.subarray(address - range.address).subarray(0, len)
      : target.read(address, len)
  const info = target.debugInfo(await target.requireProgram())
  const typed = await info.formatVariable(name, range.address, { registers: {}, read })
  if (typed) {
    const text = typed.slice(0, MAX_VALUE_CHARACTERS)
    // GDB follows a char with its letter. A 64-bit number may not fit a JSON number.
    const number = Number(/^(-?\d[\d.e+-]*)(?: '.+')?$/.exec(text)?.[1])
    return { text, value: Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : text }
  }
  const note = typed === undefined ? `${INSTALL_GDB} to see it by its type.` : undefined
  if (![1, 2, 4].includes(bytes.length)) return { note }
  const value = bytes.readUIntLE(0, bytes.length)
  return { text: `${value} (as unsigned)`, value, note }
}

export const debugRead = defineTool({
  name: 'debug_read',
  description:
    "Read a debug target's memory, or a global variable by its type. A running target keeps running.",
  parameters: arg.object({
    at: dataPlace(),
    len: arg
      .integer({ min: 1, max: MAX_FILE_BYTES })
      .optional()
      .describe("Bytes. Default: the variable's size, or 4"),
    file: arg.string().optional().orEmpty().describe('Save the bytes here'),
    overwrite: arg.boolean().optional(),
  }),
  effect: 'read',
  hints: { savesFiles: true },
  needs: 'debug',
  yields: true,
  touches: ({ at, len = WORD_BYTES }) => ({
    targets: [typeof at === 'number' ? memoryTarget({ address: at, len }) : {}],
  }),
  async execute({ at, len, file, overwrite }, context) {
    const target = new Target(context)
    const found = typeof at === 'number' ? { address: at, len: 0 } : await findData(target, at)
    const range = { address: found.address, len: len ?? (found.len || WORD_BYTES) }
    if (file !== undefined) return saveFile(target, range, file, overwrite)
    if (range.len > limits.transferBytes) {
      const message = `${range.len} bytes are over the limit of ${limits.transferBytes}. Give a smaller len, or a file.`
      throw new ClawError('invalid_argument', message)
    }

    const bytes = await target.read(range.address, range.len)
    const isVariable = typeof at === 'string' && range.len === found.len
    const { text, value, note } = isVariable ? await interpret(target, at, range, bytes) : {}
    const dump = formatMemory(bytes, range.address)
    const word =
      range.len === WORD_BYTES && !text ? ` (${formatAddress(bytes.readUInt32LE())})` : ''
    const lines = [
      text && `${at} = ${text}`,
      range.len <= MAX_SHOWN_BYTES
        ? `${formatAddress(range.address)}: ${dump}${word}`
        : !text && dump,
      note,
      typeof at === 'string' && (await target.chooseProgram()).problem,
    ]
    return succeed(lines.filter(Boolean).join('\n'), { ...range, hex: toHex(bytes), value })
  },
})
