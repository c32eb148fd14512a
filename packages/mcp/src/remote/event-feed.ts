import { randomUUID } from 'node:crypto'
import { setImmediate } from 'node:timers/promises'
import { type BenchEvent, type Claw, ClawError } from '@claw/core'
import type { EventsAnswer, EventsRequest } from './protocol.js'

const BATCH_EVENTS = 256
/** A request is answered after this long even with no events, so an abandoned one does not stay. */
const LONGEST_POLL_MS = 60_000

const feeds = new WeakMap<Claw, EventFeed>()

/**
 * A bench's events, in batches that clients ask for. The server keeps nothing for a reader, so a
 * slow one costs no memory and one that reconnects carries on where it was.
 */
export class EventFeed {
  readonly epoch = randomUUID()
  private latest = 0

  private constructor(private readonly claw: Claw) {}

  static of(claw: Claw): EventFeed {
    let feed = feeds.get(claw)
    if (!feed) {
      feed = new EventFeed(claw)
      feeds.set(claw, feed)
      // A bench whose events cannot be read says so again at each request.
      feed.follow().catch(() => {})
    }
    return feed
  }

  async next({ after, types }: EventsRequest, left: AbortSignal): Promise<EventsAnswer> {
    if (!this.claw.events) throw new ClawError('unsupported', 'this bench has no events.')
    if (after === undefined) return { events: [], after: this.latest }
    const enough = new AbortController()
    const end = () => enough.abort()
    const timer = setTimeout(end, LONGEST_POLL_MS).unref()
    left.addEventListener('abort', end)
    const events: BenchEvent[] = []
    try {
      for await (const event of this.claw.events({ after, types, signal: enough.signal })) {
        if (events.push(event) === BATCH_EVENTS) break
        if (events.length === 1) setImmediate().then(end)
      }
    } finally {
      clearTimeout(timer)
      left.removeEventListener('abort', end)
    }
    if (events.length === 0 && !enough.signal.aborted) {
      throw new ClawError('disconnected', 'the bench has closed.')
    }
    return { events, after: events.at(-1)?.seq ?? after }
  }

  private async follow(): Promise<void> {
    for await (const { seq } of this.claw.events?.({ after: 0 }) ?? []) this.latest = seq
  }
}
