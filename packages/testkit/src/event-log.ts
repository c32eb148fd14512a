import { EventEmitter, once } from 'node:events'
import type { BenchEvent, EventFilter } from '@claw/core'

/** Keeps every event, since a test makes few. */
export class EventLog {
  readonly #events: BenchEvent[] = []
  readonly #news = new EventEmitter().setMaxListeners(0)
  #closed = false

  readonly emit = (type: string, details: Record<string, unknown>): void => {
    this.#events.push({ ...details, seq: this.#events.length + 1, time: Date.now(), type })
    this.#news.emit('change')
  }

  /** "From now on" starts here, and not when the reader first asks for an event. */
  readonly read = (filter: EventFilter = {}): AsyncIterable<BenchEvent> =>
    this.#follow(filter.after ?? this.#events.length, filter)

  close(): void {
    this.#closed = true
    this.#news.emit('change')
  }

  async *#follow(next: number, { types, signal }: EventFilter): AsyncGenerator<BenchEvent> {
    while (!signal?.aborted) {
      const event = this.#events[next]
      if (event) {
        next++
        if (!types || types.includes(event.type)) yield event
      } else if (this.#closed) return
      else await once(this.#news, 'change', { signal }).catch(() => {})
    }
  }
}
