import { formatBytes, formatMemory, limits, printable, type ToolResult } from '@claw/core'
import { paint } from './output.js'

const ROW = 16
/** A scan leaves out the reserved addresses below this, as i2cdetect does. */
const FIRST_SCANNED = 0x08

const hex = (value: number, digits = 2) => value.toString(16).padStart(digits, '0')
const range = (length: number) => Array.from({ length }, (_, index) => index)

/** i2cdetect's grid: `UU` is held by a kernel driver, and a blank was not probed. */
function formatScan(found: unknown[], busy: unknown[], skipped: unknown[] = []): string {
  const cell = (addr: number) => {
    if (busy.includes(addr)) return paint('yellow', 'UU')
    if (found.includes(addr)) return paint(['bold', 'green'], hex(addr))
    const reserved = addr < FIRST_SCANNED || addr > limits.lastAddress
    return reserved || skipped.includes(addr) ? '  ' : paint('dim', '--')
  }
  const header = `   ${range(ROW)
    .map((column) => `  ${hex(column, 1)}`)
    .join('')}`
  const rows = range(8).map((row) => {
    const cells = range(ROW).map((column) => cell(row * ROW + column))
    return `${hex(row * ROW)}: ${cells.join(' ')}`.trimEnd()
  })
  return [header, ...rows].join('\n')
}

/** As `hexdump -C` lays it out. */
function formatDump(bytes: Buffer, offset = 0): string {
  const digits = Math.max(4, hex(offset + bytes.length - 1).length)
  const rows = range(Math.ceil(bytes.length / ROW)).map((row) => {
    const slice = bytes.subarray(row * ROW, (row + 1) * ROW)
    const pairs = range(ROW).map((at) => (at < slice.length ? hex(slice.readUInt8(at)) : '  '))
    const halves = `${pairs.slice(0, ROW / 2).join(' ')}  ${pairs.slice(ROW / 2).join(' ')}`
    const text = slice.toString('latin1').replace(/[^ -~]/g, '.')
    return `${paint('dim', hex(offset + row * ROW, digits))}  ${halves}  |${text}|`
  })
  return rows.join('\n')
}

/** A result for a person. All of its output stays, since that may end in a warning. */
export function formatResult({ output, data, success }: ToolResult): string {
  const text = printable(output)
  const { addresses, busy, skipped, hex: pairs, offset } = data
  if (success && Array.isArray(addresses) && Array.isArray(busy)) {
    return `${formatScan(addresses, busy, Array.isArray(skipped) ? skipped : [])}\n${text}`
  }
  if (typeof pairs !== 'string' || pairs.length <= ROW * 2) return text
  const bytes = Buffer.from(pairs, 'hex')
  const start = Number(offset) || 0
  const rows = formatMemory(bytes, start)
  return text.replace(text.includes(rows) ? rows : formatBytes(bytes), () =>
    formatDump(bytes, start),
  )
}
