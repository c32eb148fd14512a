import { closest, distance } from 'fastest-levenshtein'

const SHORT_BYTES = 16
const ROW_BYTES = 16
const LONGEST_NAME = 64

/** `0x48`: an address, a register or one byte. */
export const formatHex = (value: number, digits = 2): string =>
  `0x${value.toString(16).toUpperCase().padStart(digits, '0')}`

/** Bytes as `data.hex` has them: lower-case pairs with no separator. */
export const toHex = (bytes: Uint8Array): string => Buffer.from(bytes).toString('hex')

/** Bytes as `output` has them: `0xAB 0xCD` up to 16, rows of plain pairs above that. */
export function formatBytes(bytes: Uint8Array): string {
  if (bytes.length <= SHORT_BYTES)
    return bytes.reduce((text, byte) => `${text} ${formatHex(byte)}`, '').slice(1)
  const rowEnd = ROW_BYTES * 2 - 2
  return toHex(bytes)
    .toUpperCase()
    .replace(
      /..(?=.)/g,
      (pair, at: number) => pair + (at % (ROW_BYTES * 2) === rowEnd ? '\n' : ' '),
    )
}

/** A memory's bytes as `output` has them: where there are rows, each starts with its offset. */
export function formatMemory(bytes: Uint8Array, offset: number): string {
  const rows = formatBytes(bytes).split('\n')
  if (rows.length === 1) return rows.join('')
  return rows.map((row, index) => `${formatHex(offset + index * ROW_BYTES, 4)}: ${row}`).join('\n')
}

/** Text from a device or a user, with every control character but tab and newline escaped. */
export const printable = (text: string): string =>
  text.replaceAll('\r\n', '\n').replace(/[^\P{Cc}\t\n]|\p{Bidi_Control}/gu, (control) => {
    const code = control.charCodeAt(0).toString(16)
    return code.length > 2 ? `\\u${code.padStart(4, '0')}` : `\\x${code.padStart(2, '0')}`
  })

/** The candidate most like `name`, if one is at most `maxEdits` away. */
export function nearest(
  name: string,
  candidates: readonly string[],
  maxEdits = Number.POSITIVE_INFINITY,
): string | undefined {
  if (candidates.length === 0) return undefined
  const wanted = name.slice(0, LONGEST_NAME).toLowerCase()
  const lowered = candidates.map((candidate) => candidate.toLowerCase())
  const best = closest(wanted, lowered)
  return distance(wanted, best) <= maxEdits ? candidates[lowered.indexOf(best)] : undefined
}

const sortLetters = (name: string) => [...name].sort().join('')

/** A typo, two swapped letters, or a shortened name such as `timeout` for `timeout_ms`. */
function isClose(typed: string, name: string): boolean {
  const edits = distance(typed, name)
  if (edits <= Math.max(1, Math.floor(typed.length / 3))) return true
  if (edits === 2 && sortLetters(typed) === sortLetters(name)) return true
  return typed.length >= 3 && name.startsWith(typed)
}

/** The sentence that follows an unknown name: the one that was likely meant, or else all of them. */
export function suggest(name: string, valid: readonly string[]): string {
  if (valid.length === 0) return 'It takes none.'
  const typed = name.slice(0, LONGEST_NAME).toLowerCase()
  const guess = nearest(
    typed,
    valid.filter((each) => isClose(typed, each.toLowerCase())),
  )
  return guess ? `Did you mean "${guess}"?` : `The valid names are ${valid.join(', ')}.`
}

/** A user's value, short enough for a message. */
export function quote(value: unknown): string {
  const text = typeof value === 'string' ? JSON.stringify(value.slice(0, 200)) : describe(value)
  return text.length > LONGEST_NAME ? `${text.slice(0, LONGEST_NAME)}…` : text
}

function describe(value: unknown): string {
  if (Array.isArray(value)) return 'a list'
  return typeof value === 'object' && value !== null ? 'a table' : String(value)
}
