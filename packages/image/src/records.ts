import { setImmediate } from 'node:timers/promises'
import type { Refuse } from './format.js'

/** A record of a text format: a mark, then pairs of hex digits. */
export interface TextRecord {
  mark: string
  bytes: Buffer
  /** Refuses the file, naming this record's line. */
  refuse: Refuse
}

const COMMENTS = /(;|#|\/\/).*/g
/** With control characters, since DOS tools end a file with Ctrl-Z. */
const BLANKS = /[\s\p{Cc}]+/gu
const HEX_PAIRS = /^[\da-f]+$/i
const ASCII = /^[!-~]+$/
const RECORDS_AT_A_TIME = 4096

export const sumOf = (bytes: Uint8Array) => bytes.reduce((sum, byte) => sum + byte, 0) & 0xff

/** Calls `take` with each record. `letter` is the first character of a mark of `markLength`. */
export async function forEachRecord(
  content: Uint8Array,
  { letter, markLength }: { letter: string; markLength: number },
  { refuse: refuseFile, signal }: { refuse: Refuse; signal?: AbortSignal },
  take: (record: TextRecord) => void,
): Promise<void> {
  // Windows PowerShell redirects as UTF-16.
  const { legacyHookDecode: decode } = await import('@exodus/bytes/encoding-lite.js')
  const text = decode(content).replace(COMMENTS, '')
  let [count, at] = [0, 0]
  const refuse = (why: string) =>
    refuseFile(`${why} on line ${text.slice(0, at).split(/\r\n?|\n/).length}`)

  for (const match of text.matchAll(new RegExp(`(${letter}|^(?!${letter}))[^${letter}]*`, 'gi'))) {
    const record = match[0].replace(BLANKS, '')
    if (record === '') continue
    at = match.index + match[0].search(/\S/)
    const [mark, digits] = [record.slice(0, markLength).toUpperCase(), record.slice(markLength)]
    if (!mark.startsWith(letter) || !HEX_PAIRS.test(digits) || digits.length % 2 !== 0) {
      const start = record.slice(0, 16)
      refuse(`there is no whole record${ASCII.test(start) ? ` in "${start}"` : ''}`)
    }
    take({ mark, bytes: Buffer.from(digits, 'hex'), refuse })
    if (++count % RECORDS_AT_A_TIME === 0) await setImmediate(undefined, { signal })
  }
}
