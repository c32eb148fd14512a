import { Duplex } from 'node:stream'

/** A frame is its kind, the offset of its first byte, the bytes received so far, and then data. */
const HEADER_BYTES = 13
const FIELD_BYTES = 6
const [DATA, RESEND, END] = [0, 1, 2]

const ACK_BYTES = 128 * 1024
/** Writes wait while this much has not been acknowledged. */
const WINDOW_BYTES = 1024 * 1024
const MAX_UNREAD_BYTES = 16 * 1024 * 1024

export const TICK_MS = 1000
const TICKS_PER_PING = 3
/** Counted in ticks, so that a process that was itself suspended does not blame its peer. */
const SILENT_TICKS = { bench: 15, caller: 21 }

/** Tells the other end that a stream is not known here. */
export const RESET: Uint8Array = Buffer.alloc(HEADER_BYTES).fill(END, 0, 1)
export const isEnd = (frame: Uint8Array): boolean => frame[0] === END

export interface Wire {
  /** May lose, repeat, delay or reorder frames. */
  send(frame: Uint8Array): void
  maxFrameBytes: number
}

/**
 * Bytes in order and exactly once, over messages that may be lost or repeated. Each byte has a
 * number, so what a dead server took with it is sent again, and what comes twice is dropped.
 * That lets calls and locks outlast a change of server.
 */
export class OrderedStream extends Duplex {
  #unacknowledged: Buffer[] = []
  #acknowledged = 0
  #sent = 0
  #received = 0
  #reported = 0
  #silentTicks = 0
  #idleTicks = 0
  #hasAskedAgain = false
  #peerHasEnded = false
  #onRoom?: () => void

  constructor(
    private readonly wire: Wire,
    private readonly side: keyof typeof SILENT_TICKS,
  ) {
    super({ decodeStrings: true })
  }

  receive(bytes: Uint8Array): void {
    if (this.destroyed || this.#peerHasEnded || bytes.length < HEADER_BYTES) return
    const frame = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
    if (isEnd(frame)) {
      this.#hearEnd()
      return
    }
    this.#silentTicks = 0
    this.#acknowledge(frame.readUIntBE(1 + FIELD_BYTES, FIELD_BYTES))
    if (frame[0] === RESEND) this.#sendData(this.#acknowledged, Buffer.concat(this.#unacknowledged))
    const offset = frame.readUIntBE(1, FIELD_BYTES)
    if (offset > this.#received) {
      this.#askAgain()
      return
    }
    const fresh = frame.subarray(HEADER_BYTES + this.#received - offset)
    if (fresh.length === 0) return
    this.#received += fresh.length
    this.#hasAskedAgain = false
    if (this.#received - this.#reported >= ACK_BYTES) this.ping()
    if (this.readableLength > MAX_UNREAD_BYTES) this.destroy()
    else this.push(fresh)
  }

  /** Call it every `TICK_MS`. */
  tick(): void {
    this.#hasAskedAgain = false
    if (++this.#silentTicks > SILENT_TICKS[this.side]) this.destroy()
    else if (++this.#idleTicks >= TICKS_PER_PING || this.#sent > this.#acknowledged) this.ping()
  }

  /** Says how much has been sent and received, from which the other end sees what it lacks. */
  ping(): void {
    this.#send(DATA, this.#sent)
  }

  override _read(): void {}

  override _write(chunk: Buffer, _: string, done: () => void): void {
    // A call may be run for 15 s after it is sent, so its caller must not give up sooner.
    if (this.side === 'caller') this.#silentTicks = 0
    const offset = this.#sent
    this.#unacknowledged.push(chunk)
    this.#sent += chunk.length
    this.#sendData(offset, chunk)
    if (this.#sent - this.#acknowledged < WINDOW_BYTES) done()
    else this.#onRoom = done
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    if (!this.#peerHasEnded) this.wire.send(RESET)
    this.#unacknowledged = []
    done(error)
  }

  /** What has arrived is still read, since it may be a stop or an answer. */
  #hearEnd(): void {
    this.#peerHasEnded = true
    if (this.readableLength === 0) this.destroy()
    else this.once('end', () => this.destroy()).push(null)
  }

  /** Once for each gap, or else every frame that follows it would bring the whole window again. */
  #askAgain(): void {
    if (this.#hasAskedAgain) return
    this.#hasAskedAgain = true
    this.#send(RESEND, this.#sent)
  }

  #acknowledge(offset: number): void {
    const end = Math.min(offset, this.#sent)
    while (this.#acknowledged < end) {
      const first = this.#unacknowledged.shift() as Buffer
      const count = Math.min(first.length, end - this.#acknowledged)
      if (count < first.length) this.#unacknowledged.unshift(first.subarray(count))
      this.#acknowledged += count
    }
    const onRoom = this.#onRoom
    if (!onRoom || this.#sent - this.#acknowledged >= WINDOW_BYTES) return
    this.#onRoom = undefined
    onRoom()
  }

  #sendData(offset: number, data: Buffer): void {
    const size = this.wire.maxFrameBytes - HEADER_BYTES
    for (let at = 0; at < data.length; at += size) {
      this.#send(DATA, offset + at, data.subarray(at, at + size))
    }
  }

  #send(kind: number, offset: number, data?: Buffer): void {
    const frame = Buffer.allocUnsafe(HEADER_BYTES + (data?.length ?? 0))
    frame[0] = kind
    frame.writeUIntBE(offset, 1, FIELD_BYTES)
    frame.writeUIntBE(this.#received, 1 + FIELD_BYTES, FIELD_BYTES)
    data?.copy(frame, HEADER_BYTES)
    this.#reported = this.#received
    this.#idleTicks = 0
    this.wire.send(frame)
  }
}
