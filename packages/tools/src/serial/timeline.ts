import type { Commands } from '@claw/core'

type Response = Commands['serial.read']['response']

/** When the bytes of one call arrived. */
export class Timeline {
  #arrivals: { cursor: number; timeMs: number }[] = []

  add({ arrivals = [] }: Response): void {
    const last = this.#arrivals.at(-1)?.cursor ?? -1
    this.#arrivals = this.#arrivals.concat(arrivals.filter(({ cursor }) => cursor > last))
  }

  /** Frees what is known of the bytes before this cursor. */
  forget(cursor: number): void {
    this.#arrivals.splice(0, Math.max(0, this.#indexAt(cursor)))
  }

  /** In ISO 8601 and UTC. It is null if the board does not record arrival times. */
  timeAt(cursor: number): string | null {
    const arrival = this.#arrivals[this.#indexAt(cursor)]
    return arrival ? new Date(arrival.timeMs).toISOString() : null
  }

  #indexAt(cursor: number): number {
    let [low, high] = [0, this.#arrivals.length]
    while (low < high) {
      const middle = (low + high) >> 1
      if ((this.#arrivals[middle]?.cursor ?? 0) <= cursor) low = middle + 1
      else high = middle
    }
    return low - 1
  }
}

/** `[12:00:00.123Z] `, to go before a line in `output`. */
export const stamp = (time: string | null) => `[${time?.slice(11) ?? 'time unknown'}] `
