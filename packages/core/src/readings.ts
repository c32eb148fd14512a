import type { ToolResult } from './result.js'
import { printable } from './text.js'

/** What a reading measured: its `values`, or else the plain members of its `data`. */
export const valuesOf = ({ data }: ToolResult): Record<string, unknown> =>
  Object.fromEntries(
    Object.entries(Object(data.values ?? data)).filter(
      ([, value]) => typeof value !== 'object' && value !== undefined,
    ),
  )

/** Text that starts as a formula does gets an apostrophe, so that a spreadsheet will not run it. */
function toCell(value: unknown): string {
  if (typeof value !== 'string') return String(value ?? '')
  const text = printable(value).replace(/^\s*[=+\-@]|^\t/, "'$&")
  return /[",;\t\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text
}

/** One row of a CSV file, without its line ending. */
export const formatCsvRow = (cells: readonly unknown[]): string => cells.map(toCell).join(',')
