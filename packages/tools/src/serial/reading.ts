import { ClawError, printable, type ToolContext, type ToolResult, toHex } from '@claw/core'
import { AWAITED_BACKSLASHES, hasEscape } from './backslashes.js'
import { Bookmark, type Span } from './bookmark.js'
import { Capture } from './capture.js'
import { hasPattern, type ReadArgs } from './fields.js'
import { Matcher } from './matcher.js'
import { PAGE_BYTES } from './page.js'
import { Recording } from './recording.js'
import { compileRegex, MATCH_BYTES } from './regex.js'
import { type SearchLimit, SearchTooSlow, shareThread } from './thread-share.js'
import { Timeline } from './timeline.js'

const DEFAULT_TIMEOUT_MS = 1000
/** More than a port takes in at once, so that a shorter answer means that the read has caught up. */
const SCAN_BYTES = 256 * 1024
/** How long after the deadline a read may still work through bytes that have already arrived. */
const CATCH_UP_MS = 1000
/** A CR that no LF follows in this long ends its line by itself. */
const LONE_CR_MS = 100
/** A longer wait is several Commands, or the call would look hung. */
const LONGEST_WAIT_MS = 60_000
const QUOTED_CHARACTERS = 60

type Stop = 'len' | 'match' | 'idle' | 'timeout' | 'full'

export interface ReadOptions {
  /** The call's first I/O. If that is a command, it returns the cursor at which the reply starts. */
  begin(): Promise<number | undefined>
  /** The caller thinks in bytes, so it gets `hex` even for text. */
  asBytes?: boolean
  /** The likely reason, if the reply does not come. */
  suspicion?: string
  /** Runs at this interval until the read stops. */
  repeat?: { everyMs: number; run(): Promise<unknown> }
}

interface Parts {
  replyFrom?: number
  matcher?: Matcher
  timeline?: Timeline
  recording?: Recording
}

const quote = (text: string) => printable(JSON.stringify(text.slice(0, QUOTED_CHARACTERS)))

/** One call's wait for bytes. */
class Reading {
  readonly #bookmark: Bookmark
  readonly #capture: Capture
  /** It goes on from the client's place, and so passes over the replies that the client has had. */
  readonly #resumes: boolean
  readonly #timeoutMs: number
  readonly #limit: SearchLimit
  #cursor: number
  #lost = 0
  #matched: string | undefined
  #tooSlow = false

  constructor(
    private readonly args: ReadArgs,
    private readonly context: ToolContext,
    private readonly options: ReadOptions,
    private readonly parts: Parts,
  ) {
    // To a command, "now" is when it was sent.
    const now = args.cursor === Number.POSITIVE_INFINITY ? parts.replyFrom : undefined
    const from = now ?? args.cursor ?? parts.replyFrom
    this.#bookmark = Bookmark.of(context)
    this.#capture = new Capture(parts.matcher || parts.recording ? 'last' : 'first', parts.timeline)
    this.#resumes = from === undefined
    this.#cursor = from ?? this.#bookmark.place
    this.#timeoutMs = args.timeout_ms ?? DEFAULT_TIMEOUT_MS + (args.idle_ms ?? 0)
    const deadline = performance.now() + this.#timeoutMs + CATCH_UP_MS
    this.#limit = { deadline, signal: context.signal }
  }

  async run(): Promise<ToolResult> {
    let stop: Stop
    try {
      stop = await this.#wait()
    } catch (thrown) {
      this.#tooSlow = thrown instanceof SearchTooSlow
      if (!this.#tooSlow) return this.#fail(thrown)
      stop = 'timeout'
    }
    return this.#finish(stop, await this.parts.recording?.close())
  }

  async #fail(thrown: unknown): Promise<ToolResult> {
    const saved = await this.parts.recording?.close()
    // Nobody may be left to see a cancelled call's bytes, so they stay unread.
    if (this.context.signal.aborted && !saved) throw thrown
    const { code, message, data } = ClawError.from(thrown)
    const seen = this.#finish(code, saved)
    const output = this.#capture.size > 0 ? seen.output : ''
    return { success: false, output, error: message, code, data: { ...data, ...seen.data } }
  }

  async #wait(): Promise<Stop> {
    const { repeat } = this.options
    const { matcher } = this.parts
    const idleMs = this.args.idle_ms ?? Number.POSITIVE_INFINITY
    let now = performance.now()
    const deadline = now + this.#timeoutMs
    let repeatAt = now + (repeat?.everyMs ?? Number.POSITIVE_INFINITY)
    let heardAt = Number.POSITIVE_INFINITY
    for (;;) {
      const settleAt = matcher?.endsInCr ? heardAt + LONE_CR_MS : deadline
      const dueAt = Math.min(deadline, heardAt + idleMs, repeatAt, settleAt, now + LONGEST_WAIT_MS)
      const [size, maxBytes] = [this.#capture.size, this.#room()]
      const count = await this.#receive(maxBytes, Math.max(0, Math.ceil(dueAt - now)))
      if (this.#matched !== undefined) return 'match'
      if (this.#room() === 0) return this.args.len ? 'len' : 'full'
      now = count === 0 ? Math.max(dueAt, performance.now()) : performance.now()
      if (this.#capture.size > size) heardAt = now
      if (count === maxBytes && now < this.#limit.deadline) continue
      const idleAt = heardAt + idleMs
      if (matcher?.endsInCr && now >= Math.min(heardAt + LONE_CR_MS, idleAt, deadline)) {
        this.#matched = await matcher.settle(this.#limit)
        if (this.#matched !== undefined) return 'match'
      }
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
    const { matcher, recording } = this.parts
    const maxBytes = this.args.len ?? (matcher || recording ? Number.POSITIVE_INFINITY : PAGE_BYTES)
    return Math.min(SCAN_BYTES, maxBytes - this.#capture.size)
  }

  #wanted(span: Span): Span[] {
    if (this.#resumes) return this.#bookmark.unread(span)
    return span[0] < span[1] ? [span] : []
  }

  /** Takes in the next bytes, up to the end of a match, and returns how many there were. */
  async #receive(maxBytes: number, timeoutMs: number): Promise<number> {
    const { matcher, timeline, recording, replyFrom } = this.parts
    const from = this.#resumes ? this.#bookmark.skipRead(this.#cursor) : this.#cursor
    const params = { cursor: from, maxBytes, timeoutMs, ...(timeline && { arrivals: true }) }
    const response = await this.context.send({ name: 'serial.read', params })
    const { bytes, cursor, lost } = response
    const first = cursor - bytes.length
    timeline?.add(response)
    // Bytes that are already in the buffer never wait for the event loop, so this has to.
    if (bytes.length === SCAN_BYTES) await shareThread()
    for (const [start, end] of this.#wanted([first - lost, first])) this.#lost += end - start
    this.#cursor = first
    for (const [start, end] of this.#wanted([first, cursor])) {
      const piece = Buffer.from(bytes.buffer, bytes.byteOffset + start - first, end - start)
      if (this.#capture.size === 0 && replyFrom === undefined) {
        matcher?.prime(this.#bookmark.leftoverBefore(start))
      }
      const match = await matcher?.feed(piece, this.#limit)
      const taken = piece.subarray(0, match?.end)
      if (recording) await recording.add(taken, start)
      this.#capture.add(taken, start)
      this.#cursor = start + taken.length
      this.#matched = match?.text
      if (match) return bytes.length
    }
    this.#cursor = cursor
    if (recording) this.context.progress(this.#capture.size, this.args.len)
    return bytes.length
  }

  /** Moves the client's read position past what it is handed, unless the result never gets there. */
  #advance(cursor: number): void {
    if (this.context.signal.aborted) return
    const bookmark = this.#bookmark
    const { replyFrom = 0 } = this.parts
    const seeks = this.args.cursor !== undefined
    const handed = bookmark.unread([Math.max(bookmark.place, seeks ? 0 : replyFrom), cursor])
    if (seeks) bookmark.seek(cursor)
    else bookmark.markRead([replyFrom, cursor])
    if (this.#resumes) this.#lost += bookmark.takeDropped()
    this.context.onDiscarded?.(() => {
      for (const span of handed) bookmark.markUnread(span)
    })
  }

  #finish(reason: string, saved?: Awaited<ReturnType<Recording['close']>>): ToolResult {
    const { matcher } = this.parts
    const { start = this.#cursor, size } = this.#capture
    const before = this.#bookmark.leftoverBefore(start)
    const asBytes = this.options.asBytes || (this.args.len ?? this.args.until_hex) !== undefined
    const { bytes, page, lines, resume } = this.#capture.finish(before, asBytes)
    const [stop, cursor] = resume === undefined ? [reason, this.#cursor] : ['full', resume]
    const skipped = matcher && !saved ? size - bytes.length : 0
    this.#advance(cursor)
    if (stop !== 'match' && size > 0) {
      const leftover = Buffer.concat([before, bytes.subarray(-MATCH_BYTES)])
      this.#bookmark.keepLeftover(leftover.subarray(-MATCH_BYTES), cursor)
    }

    const [lost, matched] = [this.#lost, this.#matched]
    const data: ToolResult['data'] = { stop, cursor, lost, ...saved }
    if (!saved && page.text !== undefined) data.text = page.text
    if (!saved && page.hex !== undefined) data.hex = page.hex
    if (!saved && lines) data.lines = lines
    if (matched !== undefined) data.matched = matched
    if (skipped > 0) data.skipped = { cursor: start, len: skipped }

    const notes = [
      size === 0 && 'nothing received',
      matched === undefined ? `stop: ${stop}` : `matched ${quote(matched)}`,
      stop === 'full' && 'read again for the rest',
      lost > 0 && `${lost} bytes were lost to a full buffer`,
      skipped > 0 &&
        `${skipped} earlier bytes are not shown: read or grep them from cursor ${start}`,
      `cursor ${cursor}`,
    ]
    const shown = saved
      ? `Saved ${saved.len} bytes to ${printable(saved.file)}, sha256 ${saved.sha256}`
      : page.shown
    const gap = shown === '' || shown.endsWith('\n') ? '' : '\n'
    const output = `${shown}${gap}[${notes.filter(Boolean).join('; ')}]`
    if (stop === 'timeout' && matcher) {
      return { success: false, output, error: this.#explainTimeout(), code: 'timeout', data }
    }
    const { suspicion } = this.options
    const unanswered = suspicion && size === 0 && stop === 'timeout'
    return { success: true, output: unanswered ? `${output}\n${suspicion}` : output, data }
  }

  #explainTimeout(): string {
    const { until = [], until_regex: regex, until_hex: hex, cursor } = this.args
    const patterns = [...until, ...(regex ? [regex] : []), ...(hex ? [toHex(hex)] : [])]
    const wanted = patterns.map(quote).join(' or ')
    if (this.#tooSlow) {
      return `the search for ${wanted} ran out of time, and the bytes from cursor ${this.#cursor} on are still unread. Use a simpler pattern, or raise timeout_ms.`
    }
    const looksBack = (Number.isFinite(cursor) || this.#timeoutMs === 0) && !until.some(hasEscape)
    if (looksBack && this.parts.replyFrom === undefined && this.#cursor > 0) {
      return `No match for ${wanted} up to the end of the buffer. grep lists every matching line.`
    }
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
export async function read(args: ReadArgs, context: ToolContext, options: ReadOptions) {
  const { until = [], until_regex: source, until_hex: bytes, file, overwrite } = args
  const regex = source ? await compileRegex(source) : undefined
  const matcher = hasPattern(args) ? new Matcher(until, regex, bytes) : undefined
  const timeline = args.timestamps ? new Timeline() : undefined
  const recording = file ? new Recording(context.files, file, overwrite, timeline) : undefined
  await recording?.opened
  const replyFrom = await options.begin().catch(async (error) => {
    await recording?.discard()
    throw error
  })
  return new Reading(args, context, options, { replyFrom, matcher, timeline, recording }).run()
}
