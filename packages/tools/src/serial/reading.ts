import { ClawError, printable, type ToolContext, type ToolResult } from '@claw/core'
import { AWAITED_BACKSLASHES, hasEscape } from './backslashes.js'
import { Bookmark, type Span } from './bookmark.js'
import { Capture } from './capture.js'
import { hasPattern, type ReadArgs } from './fields.js'
import { compileRegex, MATCH_BYTES, Matcher } from './matcher.js'
import { PAGE_BYTES } from './page.js'

const DEFAULT_TIMEOUT_MS = 1000
/** More than a port takes in at once, so that a shorter answer means that the read has caught up. */
const SCAN_BYTES = 256 * 1024
const QUOTED_CHARACTERS = 60

type Stop = 'len' | 'match' | 'idle' | 'timeout' | 'full'

export interface ReadOptions {
  /** Where the reply to this call's own command starts. */
  replyFrom?: number
  /** The caller thinks in bytes, so it gets `hex` even for text. */
  asBytes?: boolean
  /** The likely reason, if the reply does not come. */
  suspicion?: string
  /** Runs at this interval until the read stops. */
  repeat?: { everyMs: number; run(): Promise<unknown> }
}

const quote = (text: string) => printable(JSON.stringify(text.slice(0, QUOTED_CHARACTERS)))

/** One call's wait for bytes. */
class Reading {
  readonly #bookmark: Bookmark
  readonly #capture: Capture
  /** It goes on from the client's place, and so passes over the replies that the client has had. */
  readonly #resumes: boolean
  readonly #timeoutMs: number
  #cursor: number
  #lost = 0
  #matched: string | undefined

  constructor(
    private readonly args: ReadArgs,
    private readonly context: ToolContext,
    private readonly options: ReadOptions,
    private readonly matcher: Matcher | undefined,
  ) {
    // To a command, "now" is when it was sent.
    const now = args.cursor === Number.POSITIVE_INFINITY ? options.replyFrom : undefined
    const from = now ?? args.cursor ?? options.replyFrom
    this.#bookmark = Bookmark.of(context)
    this.#capture = new Capture(matcher ? 'last' : 'first')
    this.#resumes = from === undefined
    this.#cursor = from ?? this.#bookmark.place
    this.#timeoutMs = args.timeout_ms ?? DEFAULT_TIMEOUT_MS + (args.idle_ms ?? 0)
  }

  async run(): Promise<ToolResult> {
    try {
      return this.#finish(await this.#wait())
    } catch (thrown) {
      // Nobody may be left to see a cancelled call's bytes, so they stay unread.
      if (this.context.signal.aborted) throw thrown
      const { code, message, data } = ClawError.from(thrown)
      const seen = this.#finish(code)
      const output = this.#capture.size > 0 ? seen.output : ''
      return { success: false, output, error: message, code, data: { ...data, ...seen.data } }
    }
  }

  async #wait(): Promise<Stop> {
    const { repeat } = this.options
    const idleMs = this.args.idle_ms ?? Number.POSITIVE_INFINITY
    let now = performance.now()
    const deadline = now + this.#timeoutMs
    let repeatAt = now + (repeat?.everyMs ?? Number.POSITIVE_INFINITY)
    let idleAt = Number.POSITIVE_INFINITY
    for (;;) {
      const dueAt = Math.min(deadline, idleAt, repeatAt)
      const [size, maxBytes] = [this.#capture.size, this.#room()]
      const count = await this.#receive(maxBytes, Math.max(0, Math.ceil(dueAt - now)))
      if (this.#matched !== undefined) return 'match'
      if (this.#room() === 0) return this.args.len ? 'len' : 'full'
      now = count === 0 ? Math.max(dueAt, performance.now()) : performance.now()
      if (this.#capture.size > size) idleAt = now + idleMs
      if (count === maxBytes) continue
      if (now >= idleAt && idleAt <= deadline) return 'idle'
      if (now >= deadline) return 'timeout'
      if (repeat && now >= repeatAt) {
        await repeat.run()
        now = performance.now()
        repeatAt = now + repeat.everyMs
      }
    }
  }

  #room(): number {
    if (this.matcher && !this.args.len) return SCAN_BYTES
    return (this.args.len ?? PAGE_BYTES) - this.#capture.size
  }

  #wanted(span: Span): Span[] {
    if (this.#resumes) return this.#bookmark.unread(span)
    return span[0] < span[1] ? [span] : []
  }

  /** Takes in the next bytes, up to the end of a match, and gives how many there were. */
  async #receive(maxBytes: number, timeoutMs: number): Promise<number> {
    const from = this.#resumes ? this.#bookmark.skipRead(this.#cursor) : this.#cursor
    const params = { cursor: from, maxBytes, timeoutMs }
    const { bytes, cursor, lost } = await this.context.send({ name: 'serial.read', params })
    const first = cursor - bytes.length
    for (const [start, end] of this.#wanted([first - lost, first])) this.#lost += end - start
    this.#cursor = cursor
    for (const [start, end] of this.#wanted([first, cursor])) {
      const piece = Buffer.from(bytes.buffer, bytes.byteOffset + start - first, end - start)
      if (this.#capture.size === 0 && this.options.replyFrom === undefined) {
        this.matcher?.feed(this.#bookmark.leftoverBefore(start))
      }
      const match = this.matcher?.feed(piece)
      this.#capture.add(piece.subarray(0, match?.end), start)
      if (!match) continue
      this.#matched = match.text
      this.#cursor = start + match.end
      break
    }
    return bytes.length
  }

  /** Moves the client's place past what it is handed. */
  #advance(cursor: number): void {
    const { replyFrom } = this.options
    if (this.args.cursor !== undefined) this.#bookmark.seek(cursor)
    else this.#bookmark.markRead([replyFrom ?? 0, cursor])
    if (this.#resumes) this.#lost += this.#bookmark.takeDropped()
  }

  #finish(reason: string): ToolResult {
    const { start = this.#cursor, size } = this.#capture
    const before = this.#bookmark.leftoverBefore(start)
    const asBytes = this.options.asBytes || this.args.len !== undefined
    const { bytes, page, resume } = this.#capture.finish(before, asBytes)
    const [stop, cursor] = resume === undefined ? [reason, this.#cursor] : ['full', resume]
    const skipped = this.matcher ? size - bytes.length : 0
    this.#advance(cursor)
    if (stop !== 'match' && size > 0) {
      const leftover = Buffer.concat([before, bytes.subarray(-MATCH_BYTES)])
      this.#bookmark.keepLeftover(leftover.subarray(-MATCH_BYTES), cursor)
    }

    const [lost, matched] = [this.#lost, this.#matched]
    const data: ToolResult['data'] = { stop, cursor, lost }
    if (page.text !== undefined) data.text = page.text
    if (page.hex !== undefined) data.hex = page.hex
    if (matched !== undefined) data.matched = matched
    if (skipped > 0) data.skipped = { cursor: start, len: skipped }

    const notes = [
      size === 0 && 'nothing received',
      matched === undefined ? `stop: ${stop}` : `matched ${quote(matched)}`,
      stop === 'full' && 'read again for the rest',
      lost > 0 && `${lost} bytes were lost to a full buffer`,
      skipped > 0 && `${skipped} earlier bytes are not shown: read them from cursor ${start}`,
      `cursor ${cursor}`,
    ]
    const gap = page.shown === '' || page.shown.endsWith('\n') ? '' : '\n'
    const output = `${page.shown}${gap}[${notes.filter(Boolean).join('; ')}]`
    if (stop === 'timeout' && this.matcher) {
      return { success: false, output, error: this.#explainTimeout(), code: 'timeout', data }
    }
    const { suspicion } = this.options
    const unanswered = suspicion && size === 0 && stop === 'timeout'
    return { success: true, output: unanswered ? `${output}\n${suspicion}` : output, data }
  }

  #explainTimeout(): string {
    const { until = [], until_regex: regex } = this.args
    const wanted = [...until, ...(regex ? [regex] : [])].map(quote).join(' or ')
    return `${wanted} did not arrive within ${this.#timeoutMs} ms. ${this.#advise()}`
  }

  #advise(): string {
    if (this.options.suspicion) return this.options.suspicion
    if (this.#capture.size === 0) {
      return 'Nothing arrived: check the wiring, the baud rate and the newline.'
    }
    if (this.args.until?.some(hasEscape)) return AWAITED_BACKSLASHES
    return 'Look at what did arrive, or wait longer with timeout_ms.'
  }
}

/** Reads until one of the call's conditions holds. A failure keeps what had arrived. */
export async function read(args: ReadArgs, context: ToolContext, options: ReadOptions = {}) {
  const regex = args.until_regex ? await compileRegex(args.until_regex) : undefined
  const matcher = hasPattern(args) ? new Matcher(args.until ?? [], regex) : undefined
  return new Reading(args, context, options, matcher).run()
}
