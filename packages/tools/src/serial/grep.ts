import { printable, type ToolContext, type ToolResult } from '@claw/core'
import { EscapeFilter } from './escapes.js'
import type { ReadArgs } from './fields.js'
import { LineStarts } from './line-ends.js'
import { PAGE_BYTES } from './page.js'
import { compileRegex, type Regex } from './regex.js'
import { nextSlice, type SearchLimit, SearchTooSlow } from './thread-share.js'
import { stamp, Timeline } from './timeline.js'

const DEFAULT_TIMEOUT_MS = 10_000
const CHUNK_BYTES = 4096
/** A longer line is searched as several. */
const MAX_LINE_BYTES = 65_536
const SHOWN_CHARACTERS = 300
const LINE_BREAK = Buffer.from('\n')

interface Line {
  cursor: number
  /** What a terminal would show of it. */
  bytes: Buffer
  /** Where the pattern matched in `bytes`. */
  matchAt?: number
}

export interface GrepArgs extends ReadArgs {
  grep?: string
  context?: number
}

function toLine(raw: Buffer, cursor: number): Line {
  const { visible } = new EscapeFilter().filter(raw)
  const end = visible.findLastIndex((byte) => byte !== 0x0a && byte !== 0x0d) + 1
  return { cursor, bytes: visible.subarray(0, end) }
}

/** A long line is cut down to the part around its match. */
function textOf({ bytes, matchAt = 0 }: Line): string {
  if (bytes.length <= SHOWN_CHARACTERS) return String(bytes)
  const start = Math.max(0, matchAt - SHOWN_CHARACTERS / 3)
  const end = start + SHOWN_CHARACTERS
  return `${start > 0 ? '…' : ''}${bytes.subarray(start, end)}${end < bytes.length ? '…' : ''}`
}

/** Sets `matchAt`. One search of all the lines finds the few that are worth a search of their own. */
async function markMatches(lines: Line[], regex: Regex, limit: SearchLimit): Promise<void> {
  const all = Buffer.concat(lines.flatMap(({ bytes }) => [bytes, LINE_BREAK]))
  let [offset, candidate] = [0, -1]
  for (const line of lines) {
    if (candidate < offset) candidate = (await regex.find(all, offset, limit))?.[0] ?? all.length
    offset += line.bytes.length + 1
    if (candidate < offset) line.matchAt = (await regex.find(line.bytes, 0, limit))?.[0]
  }
}

/** One search of what the buffer holds. It moves no read position. */
class Search {
  readonly #timeline: Timeline | undefined
  readonly #matches: object[] = []
  readonly #shown: string[] = []
  #characters = 0
  #lost = 0
  /** All lines before this cursor have been searched. */
  #cursor = 0
  #start: number | undefined
  /** The latest lines that were not shown, and whether any before them were left out too. */
  #before: Line[] = []
  #gap = false
  /** The context that follows the last match, while it still wants more. */
  #after: string[] | undefined

  constructor(
    private readonly args: GrepArgs,
    private readonly context: ToolContext,
  ) {
    this.#timeline = args.timestamps ? new Timeline() : undefined
  }

  async run(regex: Regex): Promise<ToolResult> {
    const deadline = performance.now() + (this.args.timeout_ms || DEFAULT_TIMEOUT_MS)
    const limit = { deadline, signal: this.context.signal }
    try {
      for await (const lines of this.#lines(limit)) {
        await markMatches(lines, regex, limit)
        for (const line of lines) {
          this.#cursor = line.cursor
          if (!this.#take(line)) return this.#finish('full')
        }
      }
      return this.#finish('end')
    } catch (error) {
      if (error instanceof SearchTooSlow) return this.#finish('timeout')
      throw error
    }
  }

  async *#lines(limit: SearchLimit): AsyncGenerator<Line[]> {
    const read = (cursor: number, maxBytes: number) => {
      const params = { cursor, maxBytes, timeoutMs: 0, arrivals: this.args.timestamps }
      return this.context.send({ name: 'serial.read', params })
    }
    const { cursor: end } = await read(Number.POSITIVE_INFINITY, 1)
    this.#cursor = Math.min(this.args.cursor ?? 0, end)
    let open = Buffer.alloc(0)
    for (let next = this.#cursor; next < end; ) {
      await nextSlice(limit)
      const response = await read(next, Math.min(CHUNK_BYTES, end - next))
      if (response.cursor <= next) return
      this.#timeline?.add(response)
      if (response.lost > 0) {
        this.#lost += response.lost + open.length
        open = Buffer.alloc(0)
      }
      next = response.cursor
      const bytes = Buffer.concat([open, response.bytes])
      const base = next - bytes.length
      this.#start ??= base
      const starts = new LineStarts().scan(bytes)
      const last = starts.at(-1) ?? bytes.length
      const rest = next >= end || bytes.length - last > MAX_LINE_BYTES ? bytes.length : last
      open = bytes.subarray(rest)
      yield starts
        .filter((start) => start < rest)
        .map((start, index) => toLine(bytes.subarray(start, starts[index + 1]), base + start))
      this.#cursor = base + rest
      this.#timeline?.forget(this.#before[0]?.cursor ?? this.#cursor)
    }
  }

  /** Returns false if `output` has no room for this line. */
  #take(line: Line): boolean {
    const { context = 0 } = this.args
    if (this.#after?.length === context) this.#after = undefined
    if (line.matchAt === undefined && !this.#after) {
      if (this.#before.push(line) > context) this.#gap = Boolean(this.#before.shift())
      return true
    }
    const parted = this.#gap && context > 0 && this.#shown.length > 0
    const rows = [...(parted ? ['--'] : []), ...[...this.#before, line].map((l) => this.#row(l))]
    this.#characters += rows.join('\n').length + 1
    if (this.#characters > PAGE_BYTES) return false
    this.#shown.push(...rows)
    if (line.matchAt === undefined) this.#after?.push(textOf(line))
    else {
      this.#after = []
      this.#matches.push({
        cursor: line.cursor,
        line: textOf(line),
        ...(this.#timeline && { time: this.#timeline.timeAt(line.cursor) }),
        ...(context > 0 && { before: this.#before.map(textOf), after: this.#after }),
      })
    }
    this.#before = []
    this.#gap = false
    return true
  }

  #row(line: Line): string {
    const time = this.#timeline ? stamp(this.#timeline.timeAt(line.cursor)) : ''
    return `${line.cursor}${line.matchAt === undefined ? '-' : ':'} ${time}${printable(textOf(line))}`
  }

  #finish(stop: 'end' | 'full' | 'timeout'): ToolResult {
    const [matches, cursor, lost] = [this.#matches, this.#cursor, this.#lost]
    const count = matches.length === 1 ? '1 line matches' : `${matches.length} lines match`
    const notes = [
      `${matches.length === 0 ? 'No match' : count} from cursor ${this.#start ?? cursor} to ${cursor}`,
      stop !== 'end' && `stop: ${stop}; search again from cursor ${cursor} for the rest`,
      lost > 0 && `${lost} bytes had already left the buffer`,
    ]
    const output = [...this.#shown, `[${notes.filter(Boolean).join('; ')}]`].join('\n')
    const data = { matches, stop, cursor, lost }
    if (stop !== 'timeout') return { success: true, output, data }
    const error = 'the search ran out of time. Use a simpler pattern, or raise timeout_ms.'
    return { success: false, output, error, code: 'timeout', data }
  }
}

export async function grep(args: GrepArgs, context: ToolContext): Promise<ToolResult> {
  return new Search(args, context).run(await compileRegex(args.grep ?? '', { mayBeEmpty: true }))
}
