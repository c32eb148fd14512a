import { createRequire } from 'node:module'
import { ClawError, type RuleKey, type Target } from '@claw/core'
import type { RE2JS } from 're2js'

/** A query such as `MEAS:VOLT?` or `*IDN?`. As a pattern, its `?` would allow other commands. */
const PLAIN_QUERY = /^\*?[\w:]+\?(?: [\w ,]+)?$/
const LINE_END = /\r\n?|\n/
const PRINTABLE = /^[ -~]*$/

const compiled = new Map<string, RE2JS>()

/** The text comes from a model, so the engine must be one whose time is linear in it. */
function compile(pattern: string): RE2JS {
  const { RE2JS }: typeof import('re2js') = createRequire(import.meta.url)('re2js')
  const regex =
    compiled.get(pattern) ??
    RE2JS.compile(PLAIN_QUERY.test(pattern) ? RE2JS.quote(pattern) : pattern)
  compiled.set(pattern, regex)
  return regex
}

/**
 * What a write reaches under the key `text`. Only whole printable lines have such a target. A paced
 * write has none, because cancelling it would leave the start of a line for the next to finish.
 */
export function textTargets(bytes: Uint8Array, paceMs = 0): Target[] | undefined {
  const text = Buffer.from(bytes).toString('latin1')
  const lines = text.split(LINE_END)
  const isWhole = lines.pop() === '' && lines.length > 0
  return isWhole && !paceMs && lines.every((line) => PRINTABLE.test(line)) ? [{ text }] : undefined
}

export const textRule: RuleKey = {
  parse(value) {
    if (typeof value !== 'string' || value === '') {
      throw new ClawError('invalid_config', "it must be a pattern, such as 'MEAS:.*\\?'.")
    }
    try {
      compile(value)
      return value
    } catch (error) {
      const cause = ClawError.from(error).message
      throw new ClawError('invalid_config', `${cause}. It is RE2, so put \\ before punctuation.`)
    }
  },
  allows(patterns, text) {
    const regexes = patterns.map((pattern) => compile(String(pattern)))
    const parts = String(text).split(LINE_END).slice(0, -1).join(';').split(';')
    return [...new Set(parts)].every((part) => regexes.some((regex) => regex.testExact(part)))
  },
  // The text may be sensitive.
  describe: () => 'this text',
}
