import type { BenchEvent, EventFilter } from '@claw/core'

const RING_SIZE = 1024

/** The bench's latest events. A slow reader loses the oldest, and holds up nobody. */
export class Events {
  readonly #ring: { type: string; time: number; parts: object[] }[] = []
  readonly #waiting = new Map<(seq?: number) => void, EventFilter['types']>()
  #last = 0
  #closed = false

  /** The parts must not change afterwards: most events have no reader, so each reader joins them. */
  emit(type: string, ...parts: object[]): void {
    this.#ring[++this.#last % RING_SIZE] = { type, time: Date.now(), parts }
    for (const [wake, types] of this.#waiting)
      if (types?.includes(type) ?? true) wake(this.#last - 1)
  }

  /** The reader's place is set now, and not when it first asks for an event. */
  read({ after = this.#last, ...filter }: EventFilter = {}): AsyncIterable<BenchEvent> {
    // A place beyond the end is from a process that has gone.
    return this.#follow(after <= this.#last ? Math.max(after, 0) : 0, filter)
  }

  close(): void {
    this.#closed = true
    for (const wake of this.#waiting.keys()) wake()
  }

  async *#follow(after: number, { types, signal }: EventFilter): AsyncIterable<BenchEvent> {
    let seq = after
    while (!signal?.aborted) {
      const count = this.#last - RING_SIZE - seq
      if (count > 0) {
        seq += count
        yield { seq, time: Date.now(), type: 'lost', count }
      } else if (seq < this.#last) {
        const event = this.#ring[++seq % RING_SIZE]
        if (event && (types?.includes(event.type) ?? true))
          yield Object.assign({}, ...event.parts, { seq, time: event.time, type: event.type })
      } else if (this.#closed) return
      else seq = await this.#next({ types, signal })
    }
  }

  /** Sleeps through the events of other types, and resolves to the `seq` of the last of them. */
  #next({ types, signal }: EventFilter): Promise<number> {
    return new Promise((resolve) => {
      const wake = (seq = this.#last) => {
        this.#waiting.delete(wake)
        signal?.removeEventListener('abort', abort)
        resolve(seq)
      }
      const abort = () => wake()
      this.#waiting.set(wake, types)
      signal?.addEventListener('abort', abort)
    })
  }
}
