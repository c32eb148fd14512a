import { ClawError, ReceiveBuffer } from '@claw/core'
import pLimit from 'p-limit'
import type { LineState } from './line.js'
import type { Port, PortOptions } from './port.js'

/** One device's port through all its openings. The buffer and the line's state outlive each. */
export class Connection {
  readonly buffer: ReceiveBuffer
  state: 'closed' | 'open' | 'released' | 'unplugged' = 'closed'
  #port: Port | undefined
  /** Openings and closings take turns, so two first calls open the port once. */
  readonly #inTurn = pLimit(1)

  constructor(
    private readonly openPort: (options: PortOptions) => Promise<Port>,
    private readonly initial: Partial<LineState>,
    bufferBytes: number,
    private readonly observer: { notify(message: string): void; onData?(bytes: Buffer): void },
  ) {
    this.buffer = new ReceiveBuffer(bufferBytes)
  }

  /** The line settings and levels in force, once the port has been open. */
  get line(): LineState | undefined {
    return this.#port?.state
  }

  get isHealthy(): boolean {
    return this.state === 'open' || this.state === 'released'
  }

  open(): Promise<Port> {
    return this.#inTurn(async () => {
      if (this.#port?.isOpen) return this.#port
      await this.#port?.close()
      this.#port = await this.openPort({
        ...(this.line ?? this.initial),
        onData: (bytes) => {
          this.buffer.append(bytes)
          this.observer.onData?.(bytes)
        },
        onDropped: (count) =>
          this.observer.notify(
            `The target had stopped reading when the port closed. Up to the last ${count} bytes written were never sent.`,
          ),
        onHangUp: (error) => {
          this.state = 'unplugged'
          this.buffer.interrupt(error)
        },
      })
      this.state = 'open'
      return this.#port
    })
  }

  /** The port for a Command, which takes it back if it was released. */
  use(): Port | Promise<Port> {
    if (this.state === 'open' && this.#port) return this.#port
    if (this.state === 'released') return this.open()
    throw this.#whyNotOpen()
  }

  waitForBytes(timeoutMs: number, signal: AbortSignal): Promise<void> {
    if (this.state === 'open') return this.buffer.wait(timeoutMs, signal)
    throw this.#whyNotOpen()
  }

  close(state: 'closed' | 'released'): Promise<void> {
    return this.#inTurn(async () => {
      this.#port?.pull()
      this.state = state
      this.buffer.interrupt(this.#whyNotOpen())
      await this.#port?.close()
    })
  }

  #whyNotOpen(): ClawError {
    const released = 'the port was released to another program. The next call takes it back.'
    return this.state === 'released'
      ? new ClawError('busy', released, { released: true })
      : new ClawError(
          'disconnected',
          'the port is not connected. Check the cable, then call again.',
        )
  }
}
