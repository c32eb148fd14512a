import { setTimeout as sleep } from 'node:timers/promises'
import { ClawError } from '@claw/core'
import type { Exchange } from '@claw/serial'
import type { Framing } from './framing.js'
import { type Request, readRequest } from './pdu.js'
import { FRAME_OVERHEAD, findReply, toFrame, unanswered } from './rtu-frame.js'
import type { Settings } from './settings.js'
import { BROADCAST } from './tables.js'

const BITS_PER_BYTE = 11
/** Frames are 3.5 characters apart, and never less than this. */
const LEAST_GAP_MS = 1.75
/** The time that units get to act on a broadcast. */
const TURNAROUND_MS = 200

/**
 * An RTU reply does not say which request it answers, and the reply to a single write is a copy of
 * the request. So where a late reply or an adapter's echo could be taken for the answer, a read
 * goes first, and its result is dropped.
 */
export class RtuFraming implements Framing {
  /** Whether the adapter returns what it sends. Unknown until a request has shown it. */
  #echoes?: boolean
  /** The units that may still answer an earlier request. */
  readonly #overdue = new Set<number>()
  readonly #byteMs: number

  constructor(
    private readonly exchange: Exchange,
    private readonly settings: Pick<Settings, 'baud_rate' | 'timeout_ms' | 'echo'>,
  ) {
    this.#echoes = settings.echo
    this.#byteMs = (1000 * BITS_PER_BYTE) / settings.baud_rate
  }

  get isOpen(): boolean {
    return this.exchange.port.isOpen
  }

  async transact(request: Request, signal: AbortSignal) {
    const { span, pdu, writes, replyStart } = request
    const gapMs = Math.max(3.5 * this.#byteMs, LEAST_GAP_MS)
    if (span.unit === BROADCAST) return this.#broadcast(request, gapMs, signal)
    const isOverdue = this.#overdue.has(span.unit)
    if (isOverdue || (this.#echoes === undefined && pdu.equals(replyStart))) {
      await this.#send(writes ? readRequest(span) : request, gapMs, signal).catch((thrown) => {
        const { code, message, data } = ClawError.from(thrown)
        throw new ClawError(code, message, { ...data, changed: false })
      })
    }
    // What just came may have been the late reply, with the read's own still behind it.
    const reply = await this.#send(request, isOverdue ? this.settings.timeout_ms : gapMs, signal)
    this.#overdue.delete(span.unit)
    return reply
  }

  close(): Promise<void> {
    return this.exchange.close()
  }

  async #broadcast({ pdu, writes }: Request, silenceMs: number, signal: AbortSignal) {
    if (!writes)
      throw new ClawError('invalid_argument', 'unit 0 is a broadcast, which cannot be read.')
    const timeoutMs = this.settings.timeout_ms
    await this.exchange.request(toFrame(BROADCAST, pdu), { timeoutMs, silenceMs, signal })
    await sleep(TURNAROUND_MS)
    return undefined
  }

  async #send(request: Request, silenceMs: number, signal: AbortSignal): Promise<Buffer> {
    const { span, pdu, replyBytes } = request
    const { timeout_ms } = this.settings
    const frame = toFrame(span.unit, pdu)
    const timeoutMs = timeout_ms + Math.ceil((replyBytes + FRAME_OVERHEAD) * this.#byteMs)
    const withoutEcho = (received: Buffer) => {
      const at = this.#echoes === false ? -1 : received.indexOf(frame)
      if (at >= 0) return received.subarray(at + frame.length)
      const mayBeEcho =
        this.#echoes !== false && frame.subarray(0, received.length).equals(received)
      return mayBeEcho ? Buffer.alloc(0) : received
    }
    const replyIn = (received: Buffer) => findReply(request, withoutEcho(received))
    try {
      const isComplete = (received: Buffer) => replyIn(received) !== undefined
      const all = await this.exchange.request(frame, { isComplete, timeoutMs, silenceMs, signal })
      this.#echoes ??= all.includes(frame)
      return replyIn(all) as Buffer
    } catch (thrown) {
      this.#overdue.add(span.unit)
      const { code, data } = ClawError.from(thrown)
      if (code !== 'timeout' || data?.hex === undefined) throw thrown
      throw unanswered(request, withoutEcho(Buffer.from(String(data.hex), 'hex')), timeout_ms)
    }
  }
}
