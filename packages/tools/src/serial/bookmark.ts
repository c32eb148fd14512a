import type { ToolContext } from '@claw/core'

/** From one cursor up to, but not including, another. */
export type Span = [start: number, end: number]

const MAX_REPLIES = 4096
const NOTHING = Buffer.alloc(0)

/**
 * What one client has been handed of a port's bytes: all before `place`, and the replies to its
 * commands after it. The bytes between those replies are still unread.
 */
export class Bookmark {
  place = 0
  /** In order, and apart. */
  #replies: Span[] = []
  /** Unread bytes that were passed over to keep `#replies` short. */
  #dropped = 0
  #leftover = { end: 0, bytes: NOTHING as Buffer }

  static of({ memory }: ToolContext): Bookmark {
    if (!memory.has('serial')) memory.set('serial', new Bookmark())
    return memory.get('serial') as Bookmark
  }

  /** The first unread cursor from this one on. */
  skipRead(cursor: number): number {
    return this.#replies.find(([start, end]) => start <= cursor && cursor < end)?.[1] ?? cursor
  }

  /** The unread parts of a span that starts at or after `place`. */
  unread([start, end]: Span): Span[] {
    const parts: Span[] = []
    let from = start
    for (const reply of this.#replies) {
      if (reply[0] >= end) break
      if (reply[0] > from) parts.push([from, reply[0]])
      from = Math.max(from, reply[1])
    }
    if (from < end) parts.push([from, end])
    return parts
  }

  markRead([start, end]: Span): void {
    if (end <= start) return
    const replies = this.#replies
    const first = replies.findLastIndex((reply) => reply[1] < start) + 1
    const after = replies.findLastIndex((reply) => reply[0] <= end) + 1
    const joined: Span = [
      Math.min(start, replies[first]?.[0] ?? start),
      Math.max(end, replies[after - 1]?.[1] ?? end),
    ]
    replies.splice(first, after - first, joined)
    const [oldest = joined] = replies
    if (oldest[0] > this.place && replies.length <= MAX_REPLIES) return
    this.#dropped += Math.max(0, oldest[0] - this.place)
    this.place = Math.max(this.place, oldest[1])
    replies.shift()
  }

  /** Takes back `markRead`, for bytes whose result nobody received. */
  markUnread([start, end]: Span): void {
    const read: Span[] = [[0, this.place], ...this.#replies]
    const parts = read.flatMap(([from, to]): Span[] => [
      [from, Math.min(to, start)],
      [Math.max(from, end), to],
    ])
    this.place = Math.min(this.place, start)
    this.#replies = parts.filter(([from, to]) => from < to && from > this.place)
  }

  seek(cursor: number): void {
    this.place = cursor
    this.#replies = []
    this.#dropped = 0
  }

  takeDropped(): number {
    const dropped = this.#dropped
    this.#dropped = 0
    return dropped
  }

  /** Keeps the end of a read, where a character or a prompt may have been cut in two. */
  keepLeftover(bytes: Buffer, end: number): void {
    this.#leftover = { end, bytes }
  }

  leftoverBefore(cursor: number): Buffer {
    return this.#leftover.end === cursor ? this.#leftover.bytes : NOTHING
  }
}
