import { ClawError } from '@claw/core'
import type { Exchange } from '@claw/serial'
import type { Framing } from './framing.js'
import { pack, type Request } from './pdu.js'
import { BROADCAST } from './tables.js'

/** A transaction number, a protocol number of 0, and the count of the bytes that follow. */
const HEADER_BYTES = 6

/** The unit and PDU of the frame with this number. Replies to earlier requests are skipped. */
function findFrame(received: Buffer, transaction: number): Buffer | undefined {
  for (let at = 0; at + HEADER_BYTES <= received.length; ) {
    if (received.readUInt16BE(at + 2) !== 0) {
      const why = 'the reply is not Modbus TCP. For a plain serial server, set framing = "rtu".'
      throw new ClawError('protocol', why)
    }
    const end = at + HEADER_BYTES + received.readUInt16BE(at + 4)
    if (end <= received.length && received.readUInt16BE(at) === transaction)
      return received.subarray(at + HEADER_BYTES, end)
    at = end
  }
  return undefined
}

export class TcpFraming implements Framing {
  #transaction = 0

  constructor(
    private readonly exchange: Exchange,
    private readonly timeoutMs: number,
  ) {}

  get isOpen(): boolean {
    return this.exchange.port.isOpen
  }

  async transact({ span: { unit }, pdu, writes }: Request, signal: AbortSignal) {
    this.#transaction = (this.#transaction + 1) & 0xffff
    const transaction = this.#transaction
    const header = pack([transaction, 0, 1 + pdu.length], false)
    let frame: Buffer | undefined
    try {
      await this.exchange.request(Buffer.concat([header, Buffer.of(unit), pdu]), {
        timeoutMs: this.timeoutMs,
        signal,
        isComplete(received) {
          frame = findFrame(received, transaction)
          return frame !== undefined
        },
      })
    } catch (thrown) {
      const { code, data } = ClawError.from(thrown)
      if (code !== 'timeout' || data?.hex === undefined) throw thrown
      // A device answers unit 0 as its own. A gateway broadcasts it, and nothing answers.
      if (unit === BROADCAST && writes) return undefined
      const why = `unit ${unit} did not answer in ${this.timeoutMs} ms. Check the unit number.`
      throw new ClawError('timeout', why, data)
    }
    if (frame?.[0] === unit) return frame.subarray(1)
    throw new ClawError('protocol', `unit ${frame?.[0]} answered a request for unit ${unit}.`)
  }

  close(): Promise<void> {
    return this.exchange.close()
  }
}
