import { toHex } from '@claw/core'
import { EscapeFilter } from './escapes.js'
import { CR, dropCrsBeforeLf, unifyLineEnds } from './line-ends.js'
import { MATCH_BYTES, type Regex } from './regex.js'
import { nextSlice, type SearchLimit } from './thread-share.js'

/** A search for a string can take its length times this many steps. */
const SLICE_BYTES = 4096
/** A line end with more CRs than this may be missed where two chunks meet. */
const MAX_CRS = 4
const NAMES_ESCAPE = /\\x1b|\\033|\\x\{1b\}/i
const NAMES_CR = /\r|\\r|\\x0d|\\015|\\x\{0?d\}/i
const NOTHING: Buffer = Buffer.alloc(0)
const NO_LIMIT = { deadline: Number.POSITIVE_INFINITY }

export interface Match {
  text: string
  /** Where it ends in the chunk. */
  end: number
}

interface Needle {
  text: string
  /** The most bytes that a match can have. */
  maxBytes: number
  /** It searches the bytes as `unifyLineEnds` returns them. */
  unifies: boolean
  /** The end of the first match that ends after `after`. */
  findEnd(bytes: Buffer, after: number): number | undefined
}

function exactNeedle(text: string, wanted: Uint8Array): Needle {
  function findEnd(bytes: Buffer, after: number) {
    const at = bytes.indexOf(wanted, Math.max(0, after - wanted.length + 1))
    return at < 0 ? undefined : at + wanted.length
  }
  return { text, maxBytes: wanted.length, unifies: false, findEnd }
}

/** Its line ends match every way to end a line. A CR by itself asks for exactly that byte. */
function textNeedle(text: string): Needle {
  const wanted = Buffer.from(text)
  const lines = wanted.toString('latin1').split(/\r*\n/)
  if (lines.length === 1 || lines.join().includes('\r')) return exactNeedle(text, wanted)
  const plain = exactNeedle(text, Buffer.from(lines.join('\n'), 'latin1'))
  function findEnd(bytes: Buffer, after: number) {
    const { kept, ends } = dropCrsBeforeLf(bytes)
    const end = plain.findEnd(kept, ends.findLastIndex((each) => each <= after) + 1)
    return end && ends[end - 1]
  }
  return { text, maxBytes: wanted.length + lines.length * MAX_CRS, unifies: true, findEnd }
}

async function findNeedle(needle: Needle, bytes: Buffer, after: number, limit: SearchLimit) {
  for (let at = after; at < bytes.length; at += SLICE_BYTES) {
    await nextSlice(limit)
    const base = Math.max(0, at - needle.maxBytes)
    const end = needle.findEnd(bytes.subarray(base, at + SLICE_BYTES), at - base)
    if (end !== undefined) return { text: needle.text, end: base + end }
  }
  return undefined
}

const earlier = (one?: Match, other?: Match) =>
  other && (!one || other.end < one.end) ? other : one

const join = (kept: Buffer, chunk: Buffer) => (kept.length ? Buffer.concat([kept, chunk]) : chunk)

/** Finds the first of several patterns in a stream, and keeps only the stream's last few bytes. */
export class Matcher {
  readonly #needles: Needle[]
  readonly #binary: Needle | undefined
  readonly #escapes: EscapeFilter | undefined
  readonly #keepBytes: number
  #kept = NOTHING
  #keptRaw = NOTHING
  /** The stream began before `#kept`, so `^` does not match at its first byte. */
  #cut = false
  /** The last chunk ended with a CR, which may turn out to end a line by itself. */
  endsInCr = false

  constructor(
    strings: readonly string[],
    private readonly regex?: Regex,
    bytes?: Uint8Array,
  ) {
    this.#needles = strings.map(textNeedle)
    this.#binary = bytes && exactNeedle(toHex(bytes), bytes)
    const source = regex?.source ?? ''
    const wantsEscapes = NAMES_ESCAPE.test(source) || [source, ...strings].join().includes('\x1b')
    this.#escapes = wantsEscapes ? undefined : new EscapeFilter()
    this.#keepBytes = Math.max(regex ? MATCH_BYTES : 1, ...this.#needles.map((n) => n.maxBytes))
  }

  /** Bytes that were handed out earlier. A match may begin in them, but not end there. */
  prime(chunk: Buffer): void {
    this.#keptRaw = chunk
    this.#keep(this.#escapes?.filter(chunk).visible ?? chunk)
  }

  /** Of the matches that end in this chunk, the one that ends first. */
  async feed(chunk: Buffer, limit: SearchLimit = NO_LIMIT): Promise<Match | undefined> {
    const { visible, ends } = this.#escapes?.filter(chunk) ?? { visible: chunk }
    const old = this.#kept.length
    const window = join(this.#kept, visible)
    const found = await this.#findText(window, old, limit)
    this.#keep(window)
    if (visible.length > 0) this.endsInCr = visible.at(-1) === CR
    const text = found && { ...found, end: ends?.[found.end - old - 1] ?? found.end - old }
    return earlier(text, await this.#findBinary(chunk, limit))
  }

  /** After a silence: the match that the last CR completes, if it is taken as a line's end. */
  async settle(limit: SearchLimit = NO_LIMIT): Promise<string | undefined> {
    const { length } = this.#kept
    const found = await this.#findText(Buffer.concat([this.#kept, Buffer.of(0)]), length, limit)
    this.endsInCr = false
    return found?.end === length ? found.text : undefined
  }

  #keep(window: Buffer): void {
    this.#cut ||= window.length > this.#keepBytes
    this.#kept = window.subarray(-this.#keepBytes)
  }

  async #findText(window: Buffer, old: number, limit: SearchLimit): Promise<Match | undefined> {
    const unifies = this.regex || this.#needles.some((needle) => needle.unifies)
    const unified = unifies ? unifyLineEnds(window) : window
    const afterUnified = this.endsInCr && unified[old - 1] !== CR ? old - 1 : old
    let first = NAMES_CR.test(this.regex?.source ?? '')
      ? await this.#findRegex(window, window, old, limit)
      : await this.#findRegex(unified, window, afterUnified, limit)
    for (const needle of this.#needles) {
      const [bytes, after] = needle.unifies ? [unified, afterUnified] : [window, old]
      first = earlier(first, await findNeedle(needle, bytes.subarray(0, first?.end), after, limit))
    }
    return first
  }

  async #findRegex(bytes: Buffer, original: Buffer, after: number, limit: SearchLimit) {
    for (let from = this.#cut ? 1 : 0; this.regex && from <= bytes.length; ) {
      const [start, end] = (await this.regex.find(bytes, from, limit)) ?? []
      if (end === undefined) break
      if (end > after) return { text: original.toString('utf8', start, end), end }
      from = Math.max(end, from + 1)
    }
    return undefined
  }

  async #findBinary(chunk: Buffer, limit: SearchLimit): Promise<Match | undefined> {
    if (!this.#binary) return undefined
    const old = this.#keptRaw.length
    const window = join(this.#keptRaw, chunk)
    this.#keptRaw = window.subarray(-this.#binary.maxBytes)
    const found = await findNeedle(this.#binary, window, old, limit)
    return found && { ...found, end: found.end - old }
  }
}
