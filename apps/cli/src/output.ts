import { stripVTControlCharacters, styleText } from 'node:util'
import { ClawError, type ErrorCode, printable, type ToolResult } from '@claw/core'

const EXIT_STATUS: Partial<Record<ErrorCode, number>> = {
  invalid_argument: 2,
  invalid_config: 2,
  unknown_tool: 2,
  confirmation_required: 3,
  denied: 3,
}

export type Style = Parameters<typeof styleText>[0]

/** Colours text, if the stream that it is for is a terminal. */
export const paint = (
  style: Style,
  text: string,
  stream: NodeJS.WriteStream = process.stdout,
): string => (stream.isTTY ? styleText(style, text, { stream }) : text)

/** A line of the result, on stdout. Text from a device or a user must be `printable` already. */
export function print(line: string): void {
  process.stdout.write(`${line}\n`)
}

function remark(style: Style, label: string, message: string): void {
  process.stderr.write(`${paint(style, label, process.stderr)} ${printable(message)}\n`)
}

export const note = (message: string): void => remark('cyan', 'note:', message)

export const warn = (message: string): void => remark('yellow', 'warning:', message)

/** Anything thrown, in the one shape of a result. */
export function failure(thrown: unknown): ToolResult {
  const { message, code, data = {} } = ClawError.from(thrown)
  return { success: false, output: '', error: message, code, data }
}

/** JSON leaves some control characters bare that a terminal would obey. */
const toJson = (result: ToolResult) =>
  JSON.stringify(result).replace(
    /[\p{Cc}\p{Bidi_Control}]/gu,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )

/** Prints a result and sets the exit status. People see `view`, which is by default its output. */
export function report(
  result: ToolResult,
  { json }: { json?: boolean },
  view = printable(result.output),
): void {
  if (!result.success) process.exitCode = EXIT_STATUS[result.code] ?? 1
  if (json) {
    print(toJson(result))
    return
  }
  if (view) print(view.replace(/\n$/, ''))
  if (!result.success) remark('red', 'error:', result.error)
}

/** Reports for claw's own commands, whose output is what people see, less its colour. */
export function reportView(
  view: string,
  data: ToolResult['data'],
  flags: { json?: boolean },
  fault?: { error: string; code: ErrorCode },
): void {
  const output = stripVTControlCharacters(view)
  const result: ToolResult = fault
    ? { success: false, output, ...fault, data }
    : { success: true, output, data }
  report(result, flags, view)
}
