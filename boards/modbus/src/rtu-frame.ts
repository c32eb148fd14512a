import { ClawError, toHex } from '@claw/core'
import { answers, EXCEPTION_BYTES, type Request } from './pdu.js'

/** The unit in front, and the CRC behind. */
export const FRAME_OVERHEAD = 3
const CRC_POLYNOMIAL = 0xa001

function crc16(bytes: Uint8Array): number {
  let crc = 0xffff
  for (const byte of bytes) {
    crc ^= byte
    for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >> 1) ^ CRC_POLYNOMIAL : crc >> 1
  }
  return crc
}

export function toFrame(unit: number, pdu: Uint8Array): Buffer {
  const crc = crc16(Buffer.of(unit, ...pdu))
  return Buffer.of(unit, ...pdu, crc & 0xff, crc >> 8)
}

/** The CRC over a whole frame, its own included, is 0. */
const isIntact = (frame: Buffer) => frame.length > FRAME_OVERHEAD && crc16(frame) === 0

/** The PDU that answers the request. Noise and other frames around it are skipped. */
export function findReply(request: Request, received: Buffer): Buffer | undefined {
  const { unit } = request.span
  for (let at = received.indexOf(unit); at >= 0; at = received.indexOf(unit, at + 1)) {
    for (const length of [request.replyBytes, EXCEPTION_BYTES]) {
      const frame = received.subarray(at, at + length + FRAME_OVERHEAD)
      const pdu = frame.subarray(1, -2)
      if (answers(request, pdu) && isIntact(frame)) return pdu
    }
  }
  return undefined
}

/** Says what came in place of the reply. */
export function unanswered({ span: { unit } }: Request, received: Buffer, timeoutMs: number) {
  if (received.length === 0) {
    const why = `unit ${unit} did not answer in ${timeoutMs} ms. Check the unit number, baud_rate, parity and the A and B wires.`
    return new ClawError('timeout', why)
  }
  const data = { hex: toHex(received) }
  if (!isIntact(received)) {
    const why = 'the reply has a bad CRC. Check baud_rate, parity, the wiring and its termination.'
    return new ClawError('protocol', why, data)
  }
  const why =
    received[0] === unit
      ? `unit ${unit} sent a reply that does not fit the request.`
      : `unit ${received[0]} answered a request for unit ${unit}. Check for another master on the bus.`
  return new ClawError('protocol', why, data)
}
