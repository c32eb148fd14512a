import { readFileSync, statSync } from 'node:fs'
import { ClawError } from '@claw/core'
import { Invalid, type Validator } from '../validator.js'

const MAX_BYTES = 1024 * 1024

export const configError = (source: string, message: string) =>
  new ClawError('invalid_config', `${source}: ${message}`)

function readText(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false })
  if (!stats) throw new Error('there is no such file. Check the path, or run claw init.')
  if (!stats.isFile()) throw new Error('it is not a file.')
  if (stats.size > MAX_BYTES) throw new Error('it is over the limit of 1 MiB.')
  const bytes = readFileSync(file)
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw new Error('it is not UTF-8 text. Save it as UTF-8.')
  }
}

/** The usual reasons why a line that looks right is not TOML. */
const HINTS: [RegExp, string][] = [
  [/\r/, 'End its lines with LF or CRLF.'],
  [/^```/, 'Remove the Markdown fences.'],
  [/[“”‘’]/, 'Use straight quotes (").'],
  [/\u00a0/, 'Replace the no-break spaces with plain ones.'],
  [/"[^"]*\\/, 'Put a path that has backslashes in single quotes.'],
  [/=\s*(True|False|TRUE|FALSE)\b/, 'Write true and false in lower case.'],
  [/=\s*(?!true|false)[A-Za-z/~.]/, 'Put text in quotes.'],
]

export async function readToml(file: string): Promise<Record<string, unknown>> {
  const { parse, TomlError } = await import('smol-toml')
  let text = ''
  try {
    text = readText(file)
    return parse(text)
  } catch (error) {
    if (!(error instanceof TomlError)) throw configError(file, ClawError.from(error).message)
    const line = text.split('\n')[error.line - 1]?.trim().slice(0, 200) ?? ''
    const cause = error.message.split('\n')[0]?.replace('Invalid TOML document: ', '')
    const fix = HINTS.find(([pattern]) => pattern.test(line))?.[1] ?? 'Correct that line.'
    throw configError(`${file}:${error.line}:${error.column}`, `${cause}. ${fix}\n  ${line}`)
  }
}

/** Checks one table of a config. `at` is its own key, and `others` are keys read elsewhere. */
export async function checkTable<T>(
  validator: Validator<T>,
  table: Record<string, unknown>,
  { source, at, others }: { source: string; at?: string; others?: string[] },
): Promise<T> {
  try {
    return await validator.parse(table, others)
  } catch (error) {
    if (!(error instanceof Invalid)) throw error
    const path = [at, error.path].filter(Boolean).join('.')
    throw configError(source, new Invalid(path, error.reason).message)
  }
}
