import { ClawError } from '@claw/core'
import type { Span } from './bookmark.js'
import { findInWorker } from './regex-worker.js'
import { nextSlice, type SearchLimit, SearchTooSlow, shareThread } from './thread-share.js'

/** The longest string to wait for, and the longest match that a pattern is sure to find. */
export const MATCH_BYTES = 1024

/** RE2's time is at most its instructions times the bytes. This much takes a few milliseconds. */
const SLICE_STEPS = 48 * 1024
const MAX_SMALL_INSTRUCTIONS = 32
/** Counted repeats and Unicode classes can take seconds just to compile. */
const COMPILES_QUICKLY = /^(?!.*(?:\{|\\p))[\0-\x7f]{1,64}$/is
const WORKER_SLICE_BYTES = 32 * 1024
const COMPILE_MS = 10_000

/** Quoted text, an escape, a class, or a line's end. Only the last means one outside the others. */
const REGEX_TOKEN = /\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]?|[$\n]/gs
/** Devices end their lines with CRLF, and `output` does not show that. */
const LINE_ENDS = new Map([
  ['$', '(?:\\r*$)'],
  ['\\n', '(?:\\r*\\n)'],
  ['\n', '(?:\\r*\\n)'],
])

interface Engine {
  sliceBytes: number
  find(
    bytes: Buffer,
    from: number,
    limit: SearchLimit,
  ): Span | undefined | Promise<Span | undefined>
}

/** An RE2 pattern whose search never holds up the thread, whatever the pattern is. */
export class Regex {
  constructor(
    readonly source: string,
    private readonly engine: Engine,
  ) {}

  /** The first match that starts at or after `from`. */
  async find(bytes: Buffer, from: number, limit: SearchLimit): Promise<Span | undefined> {
    for (let at = from; ; ) {
      // The byte before `at` decides whether ^ and \b match there.
      const base = Math.max(0, at - 1)
      const end = Math.min(bytes.length, at + MATCH_BYTES + this.engine.sliceBytes)
      await nextSlice(limit)
      const span = await this.engine.find(bytes.subarray(base, end), at - base, limit)
      const found: Span | undefined = span && [base + span[0], base + span[1]]
      if (end === bytes.length) return found
      at = end - MATCH_BYTES
      // A match that reaches the cut may be false or partial. The next slice has all of it.
      if (found && (found[1] < end || found[0] < at)) return found
    }
  }
}

/** A small pattern runs on this thread, which keeps up with a faster port than a worker does. */
async function compileSmall(source: string, tolerant: string): Promise<Engine | undefined> {
  if (!COMPILES_QUICKLY.test(source)) return undefined
  const { RE2JS } = await import('re2js')
  await shareThread()
  RE2JS.compile(source)
  const regex = RE2JS.compile(tolerant, RE2JS.MULTILINE)
  if (regex.programSize() > MAX_SMALL_INSTRUCTIONS) return undefined
  return {
    sliceBytes: Math.floor(SLICE_STEPS / regex.programSize()),
    find(bytes, from) {
      // Asking only whether it matches is several times quicker than asking where.
      if (!regex.test(bytes)) return undefined
      const search = regex.matcher(bytes)
      return search.find(from) ? [search.start(), search.end()] : undefined
    },
  }
}

const inWorker = (source: string): Engine => ({
  sliceBytes: WORKER_SLICE_BYTES,
  find: (bytes, from, limit) => findInWorker(source, bytes, from, limit),
})

/** Rejects with `invalid_argument` if the pattern is not RE2, or if it matches nothing at all. */
export async function compileRegex(source: string, { mayBeEmpty = false } = {}): Promise<Regex> {
  const tolerant = source.replace(REGEX_TOKEN, (token) => LINE_ENDS.get(token) ?? token)
  const limit = { deadline: performance.now() + COMPILE_MS }
  let why = 'it matches before anything arrives. Make it need a byte.'
  try {
    const engine = (await compileSmall(source, tolerant)) ?? inWorker(tolerant)
    const matchesEmpty = await engine.find(Buffer.alloc(0), 0, limit)
    if (mayBeEmpty || !matchesEmpty) return new Regex(source, engine)
  } catch (error) {
    const fix = 'It is RE2, which has no lookaround or backreference. Put \\ before punctuation.'
    why =
      error instanceof SearchTooSlow
        ? 'it is too complex to compile. Use smaller repeat counts.'
        : `${ClawError.from(error).message}. ${fix}`
  }
  throw new ClawError('invalid_argument', why)
}
