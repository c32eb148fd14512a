import { isUtf8 } from 'node:buffer'
import { formatBytes, limits, printable, toHex } from '@claw/core'

/** What fits in `output` as plain text, with room for the notes that follow it. */
export const PAGE_BYTES = limits.outputCharacters - 1000
/** Up to this many, a reply to bytes is shown as bytes even if they happen to spell something. */
const SHORT_REPLY_BYTES = 64
/** Past this share of odd characters, bytes are not text with some line noise in it. */
const MAX_NOISE = 0.25

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: they are what these look for
const NOT_TEXT = /[\0-\x06\x0e-\x1a\x1c-\x1f\ufffd]/g
const COLOUR = /\x1b\[[\d;]{0,64}m/g
const PLAIN_RUN = /[\t\n\r\x1b -~]{12,}|[\n\r -~]{4,}$/g
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: see above

export interface Page {
  /** For `output`. */
  shown: string
  text?: string
  hex?: string
}

export const isContinuation = (byte = 0) => (byte & 0xc0) === 0x80

/** The last bytes, if they begin a UTF-8 character and do not finish it. */
function unfinished(bytes: Buffer): Buffer {
  let start = bytes.length - 1
  while (start > bytes.length - 3 && isContinuation(bytes[start])) start--
  const lead = bytes[start] ?? 0
  const needed = lead >= 0xc2 && lead <= 0xf4 ? Math.clz32(~lead << 24) : 0
  return bytes.subarray(bytes.length - start < needed ? start : bytes.length)
}

const toShown = (text: string) =>
  // A search for one character is many times quicker than a pattern, and most text has none.
  printable(text.includes('\x1b') ? text.replace(COLOUR, '') : text)

/** Lines of text as text, and the noise around them as hex. Returns nothing if there is no line. */
function showLinesInNoise(bytes: Buffer): string | undefined {
  const parts: string[] = []
  let end = 0
  for (const { 0: run, index } of bytes.toString('latin1').matchAll(PLAIN_RUN)) {
    if (!/\w\r*\n/.test(run)) continue
    parts.push(formatBytes(bytes.subarray(end, index)), toShown(run).replace(/^\n|\n$/g, ''))
    end = index + run.length
  }
  if (end === 0) return undefined
  return [...parts, formatBytes(bytes.subarray(end))].filter(Boolean).join('\n')
}

/**
 * Bytes as text, as hex or as both. `hex` is always exactly these bytes. A character that began
 * in the bytes `before` them is whole in this `text`, and absent from the last.
 */
export function toPage(bytes: Buffer, before: Buffer, asBytes: boolean): Page {
  const begun = isContinuation(bytes[0]) ? unfinished(before) : undefined
  const joined = begun?.length ? Buffer.concat([begun, bytes]) : bytes
  const whole = joined.subarray(0, joined.length - unfinished(joined).length)
  const text = whole.toString()
  const shown = toShown(text)
  const mayBeNoisy = shown.includes('\\x') || text.includes('\ufffd')
  const noise = mayBeNoisy ? (text.match(NOT_TEXT)?.length ?? 0) : 0
  const exact = noise === 0 && whole.length === bytes.length && joined === bytes && isUtf8(whole)
  const hex = asBytes || !exact ? toHex(bytes) : undefined
  if (noise > text.length * MAX_NOISE) {
    const mixed = asBytes ? undefined : showLinesInNoise(bytes)
    return mixed ? { shown: mixed, text, hex } : { shown: formatBytes(bytes), hex }
  }

  const unfit = shown.length > PAGE_BYTES || (!exact && (asBytes || text === ''))
  if (unfit) return { shown: formatBytes(bytes), text, hex }
  const both = asBytes && bytes.length > 0 && bytes.length <= SHORT_REPLY_BYTES
  return { shown: both ? `${formatBytes(bytes)}\n${shown}` : shown, text, hex }
}
