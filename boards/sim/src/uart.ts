import { type Commands, type LineSettings, ReceiveBuffer } from '@claw/core'
import type { Changes } from './changes.js'
import type { Reply, UartPart } from './part.js'

const RESET_PULSE_MS = 10

/** The host's serial port, and the cable to the part. */
export class Uart {
  settings: LineSettings = {
    baud: 115_200,
    dataBits: 8,
    parity: 'none',
    stopBits: 1,
    flowControl: 'none',
  }
  dtr = true
  rts = true
  /** What arrives while the port is closed is gone. */
  open = false
  readonly #buffer = new ReceiveBuffer()

  constructor(
    readonly part: UartPart,
    private readonly changes: Changes,
  ) {}

  /** Sends to the host from the far end, as the part would. */
  readonly send: Reply = (data) => {
    if (!this.open) return
    this.#buffer.append(this.#carry(typeof data === 'string' ? Buffer.from(data) : data))
    this.changes.announce()
  }

  async write({ bytes, paceMs }: Commands['serial.write']['params'], signal: AbortSignal) {
    this.open = true
    const cursor = this.#buffer.end
    const step = paceMs ? 1 : bytes.length
    for (let at = 0; at < bytes.length; at += step) {
      if (paceMs && at > 0) await this.changes.pause(paceMs, signal)
      this.part.receive(this.#carry(bytes.subarray(at, at + step)), this.send)
    }
    return { cursor }
  }

  async read(params: Commands['serial.read']['params'], signal: AbortSignal) {
    this.open = true
    const cursor = Math.min(params.cursor, this.#buffer.end)
    const arrived = () => this.#buffer.end > cursor || undefined
    if (!arrived() && params.timeoutMs > 0) {
      await this.changes.until(arrived, params.timeoutMs, signal)
    }
    return this.#buffer.peek(cursor, params.maxBytes, params.arrivals)
  }

  async control(params: Commands['serial.control']['params'], signal: AbortSignal) {
    this.open = true
    const cursor = this.#buffer.end
    const given = Object.entries(params.settings ?? {}).filter(([, value]) => value !== undefined)
    this.settings = { ...this.settings, ...Object.fromEntries(given) }
    this.dtr = params.dtr ?? this.dtr
    this.rts = params.rts ?? this.rts
    if (params.breakMs) await this.changes.pause(params.breakMs, signal)
    if (params.reset) {
      // A pulse that is cut short has still reset the part.
      await this.changes.pause(RESET_PULSE_MS, signal).finally(() => this.part.reset?.(this.send))
    }
    if (params.release) this.open = false
    return { settings: { ...this.settings }, dtr: this.dtr, rts: this.rts, cursor }
  }

  /** What a receiver makes of these bytes. At the wrong rate, none of them is readable text. */
  #carry(bytes: Uint8Array): Uint8Array {
    const { baud, dataBits } = this.settings
    const agreed = baud === (this.part.baud ?? baud)
    const mask = (1 << dataBits) - 1
    return new Uint8Array(bytes).map((byte) => (agreed ? byte & mask : (byte << 3) | 0x80))
  }
}
