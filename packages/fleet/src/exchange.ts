import { randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { ClawError } from '@claw/core'
import type { Msg, NatsConnection } from '@nats-io/transport-node'
import { isEnd, OrderedStream, RESET, TICK_MS } from './ordered-stream.js'

const MAX_FRAME_BYTES = 512 * 1024
const CLOSE_MS = 500

export const randomId = (): string => randomBytes(12).toString('base64url')

/** One NATS connection, and the streams that run over it. */
export class Exchange {
  onReconnect?: () => void
  /** By the subject on which each one's frames arrive. */
  readonly streams = new Map<string, OrderedStream>()
  readonly #timer = setInterval(() => this.#each((stream) => stream.tick()), TICK_MS).unref()
  #isConnected = true

  constructor(readonly nats: NatsConnection) {
    void this.#followStatus()
  }

  /** What cannot be sent is lost, as any message may be. */
  publish(subject: string, body: Uint8Array | object): void {
    if (!this.#isConnected || this.nats.isClosed()) return
    try {
      this.nats.publish(subject, body instanceof Uint8Array ? body : JSON.stringify(body))
    } catch {}
  }

  /** Rejects with `permission` if the server does not let this login have the subject. */
  async listen(subject: string, hear: (message: Msg) => void, queue?: string): Promise<void> {
    let refusal: Error | undefined
    this.nats.subscribe(subject, {
      queue,
      callback(error, message) {
        if (error) refusal = error
        else hear(message)
      },
    })
    await this.nats.flush().catch(() => {
      throw new ClawError('disconnected', 'the NATS server went, and nothing was sent. Try again.')
    })
    if (refusal) throw new ClawError('permission', refusal.message)
  }

  addStream(incoming: string, outgoing: string, side: 'bench' | 'caller'): OrderedStream {
    const maxFrameBytes = Math.min(this.nats.info?.max_payload ?? Infinity, MAX_FRAME_BYTES)
    const send = (frame: Uint8Array) => this.publish(outgoing, frame)
    const stream = new OrderedStream({ send, maxFrameBytes }, side)
    this.streams.set(incoming, stream)
    return stream.once('close', () => this.streams.delete(incoming))
  }

  /** Tells the sender of a frame that its stream has ended, perhaps with an earlier process. */
  reset({ data }: Msg, outgoing: string): void {
    if (!isEnd(data)) this.publish(outgoing, RESET)
  }

  async close(): Promise<void> {
    this.#each((stream) => stream.destroy())
    const flushed = this.nats.flush().catch(() => {})
    if (this.#isConnected) await Promise.race([flushed, sleep(CLOSE_MS, 0, { ref: false })])
    await this.nats.close()
  }

  #each(act: (stream: OrderedStream) => void): void {
    for (const stream of this.streams.values()) act(stream)
  }

  async #followStatus(): Promise<void> {
    for await (const { type } of this.nats.status()) {
      if (type === 'disconnect') this.#isConnected = false
      if (type !== 'reconnect') continue
      this.#isConnected = true
      this.#each((stream) => stream.ping())
      this.onReconnect?.()
    }
    clearInterval(this.#timer)
    this.#each((stream) => stream.destroy())
  }
}
