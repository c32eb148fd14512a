import type { Commands } from './commands.js'

type Read = Commands['serial.read']

const MAX_ARRIVALS = 100_000
/** Within a line, only a pause this long is worth a record. */
const PAUSE_MS = 20
const isLineEnd = (byte?: number) => byte === 0x0a || byte === 0x0d

/**
 * A ring of the newest bytes that a device received, for a board that implements `serial.read`.
 * A cursor counts every byte that was ever appended.
 */
export class ReceiveBuffer {
  /** The cursor of the next byte to arrive. */
  end = 0
  readonly #ring: Buffer
  readonly #waiters = new Set<(error?: unknown) => void>()
  /** When the chunks that may start a line arrived, oldest first. Objects would take megabytes. */
  readonly #arrivals = { cursors: [] as number[], timesMs: [] as number[] }
  #last = { timeMs: 0, endedLine: true }

  constructor(sizeBytes = 1024 * 1024) {
    this.#ring = Buffer.allocUnsafe(sizeBytes)
  }

  append(bytes: Uint8Array, timeMs = Date.now()): void {
    const kept = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).subarray(
      -this.#ring.length,
    )
    this.#recordArrival(bytes, timeMs)
    this.end += bytes.length
    const beforeWrap = kept.copy(this.#ring, (this.end - kept.length) % this.#ring.length)
    kept.copy(this.#ring, 0, beforeWrap)
    for (const wake of this.#waiters) wake()
  }

  #recordArrival(bytes: Uint8Array, timeMs: number): void {
    const [{ cursors, timesMs }, last] = [this.#arrivals, this.#last]
    this.#last = { timeMs, endedLine: isLineEnd(bytes.at(-1)) }
    if (bytes.length === 0 || timesMs.at(-1) === timeMs) return
    if (!last.endedLine && timeMs - last.timeMs < PAUSE_MS && !bytes.some(isLineEnd)) return
    cursors.push(this.end)
    timesMs.push(timeMs)
    if (cursors.length % 1024 > 0) return
    const gone = this.#arrivalAt(this.end - this.#ring.length)
    const count = Math.max(gone, cursors.length - MAX_ARRIVALS)
    for (const list of [cursors, timesMs]) list.splice(0, count)
  }

  #arrivalAt(cursor: number): number {
    return Math.max(
      0,
      this.#arrivals.cursors.findLastIndex((start) => start <= cursor),
    )
  }

  /** A copy of what there is from `cursor` on. */
  peek(cursor: number, maxBytes: number, withArrivals = false): Read['response'] {
    const wanted = Math.min(cursor, this.end)
    const start = Math.max(wanted, this.end - this.#ring.length)
    const bytes = Buffer.allocUnsafe(Math.min(maxBytes, this.end - start))
    const beforeWrap = this.#ring.copy(bytes, 0, start % this.#ring.length)
    this.#ring.copy(bytes, beforeWrap)
    const response = { bytes, cursor: start + bytes.length, lost: start - wanted }
    if (!withArrivals) return response
    const [first, last] = [this.#arrivalAt(start), this.#arrivalAt(response.cursor - 1)]
    const { cursors, timesMs } = this.#arrivals
    const arrivals = cursors
      .slice(first, last + 1)
      .map((cursor, index) => ({ cursor, timeMs: timesMs[first + index] ?? 0 }))
    return { ...response, arrivals }
  }

  /** All of `serial.read`, for a board that appends bytes as they arrive. */
  async read(
    { cursor, maxBytes, timeoutMs, arrivals }: Read['params'],
    signal: AbortSignal,
  ): Promise<Read['response']> {
    const from = Math.min(cursor, this.end)
    if (from === this.end && timeoutMs > 0) await this.wait(timeoutMs, signal)
    return this.peek(from, maxBytes, arrivals)
  }

  /** Resolves at the next byte, or when the time is up. */
  wait(timeoutMs: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted()
      const wake = (error?: unknown) => {
        clearTimeout(timer)
        signal.removeEventListener('abort', abort)
        this.#waiters.delete(wake)
        if (error) reject(error)
        else resolve()
      }
      const abort = () => wake(signal.reason)
      const timer = setTimeout(wake, timeoutMs)
      signal.addEventListener('abort', abort)
      this.#waiters.add(wake)
    })
  }

  /** Ends every wait with this error. The bytes stay. */
  interrupt(error: Error): void {
    for (const wake of this.#waiters) wake(error)
  }
}
