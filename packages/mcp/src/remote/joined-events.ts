import { setTimeout as sleep } from 'node:timers/promises'
import { type BenchEvent, ClawError, type EventFilter } from '@claw/core'
import type { Link } from './link.js'
import type { EventsAnswer, EventsRequest } from './protocol.js'

const RETRY_MS = 500

/** Sends on the current link, in order with the client's calls. */
type Send = <T>(use: (link: Link) => Promise<T>) => Promise<T>

/** A served bench's events, through lost connections and restarts, until `signal` aborts. */
export function followEvents(
  send: Send,
  { after: first, types, signal, reconnect = true }: EventFilter & { signal: AbortSignal },
): AsyncIterable<BenchEvent> {
  let after = first
  let epoch: string | undefined

  async function ask(link: Link): Promise<BenchEvent[]> {
    if (epoch !== undefined && epoch !== link.epoch) {
      ;[epoch, after] = [link.epoch, 0]
      return [{ seq: 0, time: Date.now(), type: 'lost', count: 0, restarted: true }]
    }
    epoch = link.epoch
    if (!epoch) throw new ClawError('unsupported', 'this server is too old for events. Restart it.')
    const request: EventsRequest = { after, types }
    const answer = await link.poll<EventsAnswer>('claw/events', request, signal)
    after = answer.after
    return answer.events
  }

  async function next(): Promise<BenchEvent[] | ClawError> {
    try {
      return await send(ask)
    } catch (thrown) {
      const error = ClawError.from(thrown)
      if (!signal.aborted && !(reconnect && error.code === 'disconnected')) return error
      await sleep(RETRY_MS, undefined, { signal }).catch(() => {})
      return []
    }
  }

  // "From now on" means from this call, not from when the iteration starts.
  const start = after === undefined ? next() : undefined
  return (async function* () {
    for (let batch = await (start ?? next()); !signal.aborted; batch = await next()) {
      if (batch instanceof ClawError) throw batch
      for (const event of batch) if (!signal.aborted) yield event
    }
  })()
}
