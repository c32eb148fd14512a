import { limits } from '@claw/core'
import { LineStarts } from './line-ends.js'
import { isContinuation, PAGE_BYTES, type Page, toPage } from './page.js'
import { stamp, type Timeline } from './timeline.js'

const MAX_STAMPED_LINES = 400

export interface Captured {
  bytes: Buffer
  page: Page
  lines?: { cursor: number; time: string | null }[]
  /** The cursor of the first byte that is left for a later read. */
  resume?: number
}

/** The bytes of one read, in memory that stays flat however long it runs. */
export class Capture {
  /** All that was added, kept or not. */
  size = 0
  /** The cursor of the first byte. */
  start: number | undefined
  #pieces: { bytes: Buffer; start: number }[] = []
  #keptBytes = 0

  /** `keeps` says which end survives when there is more than a page. */
  constructor(
    private readonly keeps: 'first' | 'last',
    private readonly timeline?: Timeline,
  ) {}

  add(bytes: Buffer, start: number): void {
    this.start ??= start
    this.size += bytes.length
    this.#keptBytes += bytes.length
    this.#pieces.push({ bytes, start })
    while (this.#keptBytes - (this.#pieces[0]?.bytes.length ?? 0) >= PAGE_BYTES) {
      this.#keptBytes -= this.#pieces.shift()?.bytes.length ?? 0
    }
    this.timeline?.forget(this.#pieces[0]?.start ?? start)
  }

  /** As much as fits in `output`. */
  finish(before: Buffer, asBytes: boolean): Captured {
    const all = Buffer.concat(this.#pieces.map(({ bytes }) => bytes))
    // Hex takes three characters a byte, and a timestamp sixteen a line.
    for (let max = PAGE_BYTES; ; max = Math.min(limits.transferBytes, max >> 1)) {
      const bytes = this.keeps === 'first' ? all.subarray(0, max) : lastOf(all, max)
      const starts = this.timeline ? new LineStarts().scan(bytes) : []
      if (starts.length > MAX_STAMPED_LINES) continue
      const page = toPage(bytes, before, asBytes)
      const offset = this.keeps === 'first' ? 0 : all.length - bytes.length
      const lines = this.timeline && this.#stamp(page, bytes, starts, offset)
      if (page.shown.length > PAGE_BYTES) continue
      const resume = this.keeps === 'first' ? this.#cursorAt(bytes.length) : undefined
      return { bytes, page, lines, resume }
    }
  }

  /** Puts its time before each line of the page. */
  #stamp(page: Page, bytes: Buffer, starts: number[], offset: number): Captured['lines'] {
    const shown: string[] = []
    const lines = starts.map((start, index) => {
      const cursor = this.#cursorAt(offset + start) ?? 0
      const time = this.timeline?.timeAt(cursor) ?? null
      const line = toPage(bytes.subarray(start, starts[index + 1]), Buffer.alloc(0), false)
      shown.push(stamp(time) + line.shown.replace(/(?:\n|\\x0d){1,8}$/, ''))
      return { cursor, time }
    })
    page.shown = shown.join('\n')
    return lines
  }

  #cursorAt(offset: number): number | undefined {
    let rest = offset
    for (const { bytes, start } of this.#pieces) {
      if (rest < bytes.length) return start + rest
      rest -= bytes.length
    }
    return undefined
  }
}

/** The last bytes, from the start of a character. */
function lastOf(bytes: Buffer, maxBytes: number): Buffer {
  if (bytes.length <= maxBytes) return bytes
  const start = bytes.length - maxBytes
  return bytes.subarray(start + ([0, 1, 2].find((n) => !isContinuation(bytes[start + n])) ?? 3))
}
