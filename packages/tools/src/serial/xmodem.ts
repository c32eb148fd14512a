import { ClawError } from '@claw/core'

// From Chuck Forsberg's "XMODEM/YMODEM Protocol Reference" (1988).
const SOH = 0x01
const STX = 0x02
const EOT = 0x04
export const ACK = 0x06
const NAK = 0x15
const CAN = 0x18
const PADDING = 0x1a
const WANTS_CRC = 0x43
const SHORT_BLOCK = 128
const LONG_BLOCK = 1024
const MAX_TRIES = 10

/** Longer than a receiver waits before it asks again, so that only the receiver causes a retry. */
const REPLY_MS = 30_000
/** A request is the last byte before this much silence. That tells it from a "C" in a message. */
const SILENCE_MS = 100
const CLOSING_MS = 3000
const MAX_NAME_BYTES = 100

export const CANCEL_TRANSFER = Buffer.alloc(8, CAN)

/** The port, as one transfer uses it. */
export interface Channel {
  /** Also drops what arrived before it. */
  write(bytes: Uint8Array): Promise<void>
  /** Returns nothing if no byte comes in time. */
  readByte(timeoutMs: number): Promise<number | undefined>
  /** The receiver has confirmed this many of the file's bytes. */
  confirmed(count: number): void
}

function crc16(bytes: Uint8Array): number {
  let crc = 0
  for (const byte of bytes) {
    crc ^= byte << 8
    for (let bit = 0; bit < 8; bit++) crc = ((crc << 1) ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xffff
  }
  return crc
}

const isLetter = (byte = 0) => byte !== WANTS_CRC && /\w/.test(String.fromCharCode(byte))

/** The sending side of XMODEM and YMODEM. */
export class Sender {
  /** How many blocks were sent again. */
  retries = 0
  #usesCrc = true

  constructor(private readonly channel: Channel) {}

  /** Uses 128-byte blocks, which every receiver takes. The last is padded. */
  async xmodem(content: Uint8Array, startMs: number): Promise<void> {
    await this.#awaitRequest(startMs)
    await this.#sendContent(content, SHORT_BLOCK)
  }

  async ymodem(content: Uint8Array, name: string, startMs: number): Promise<void> {
    const header = Buffer.alloc(SHORT_BLOCK)
    header.write(String(content.length), header.write(name, 0, MAX_NAME_BYTES) + 1)
    await this.#awaitRequest(startMs)
    await this.#deliver(this.#frame(0, header, SHORT_BLOCK), "the file's name")
    await this.#awaitRequest(REPLY_MS)
    await this.#sendContent(content, LONG_BLOCK)
    // An empty name ends the batch. The file is already confirmed, and some receivers have left.
    const end = this.#frame(0, Buffer.alloc(SHORT_BLOCK), SHORT_BLOCK)
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const answer = await this.#answer(CLOSING_MS)
      if (answer === undefined || (answer === ACK && tries > 0)) return
      if (answer !== ACK) await this.channel.write(end)
    }
  }

  async #sendContent(content: Uint8Array, blockBytes: number): Promise<void> {
    for (let [at, number] = [0, 1]; at < content.length; number++) {
      const data = content.subarray(at, at + blockBytes)
      const size = data.length > SHORT_BLOCK ? LONG_BLOCK : SHORT_BLOCK
      await this.#deliver(this.#frame(number, data, size), `block ${number}`)
      at += data.length
      this.channel.confirmed(at)
    }
    // A receiver may refuse the first EOT, to be sure that it is not line noise.
    const { retries } = this
    await this.#deliver(Buffer.of(EOT), 'the end of the file')
    this.retries = retries
  }

  #frame(number: number, data: Uint8Array, size: number): Buffer {
    const padded = Buffer.alloc(size, PADDING)
    padded.set(data)
    const crc = crc16(padded)
    const check = this.#usesCrc ? [crc >> 8, crc] : [padded.reduce((sum, byte) => sum + byte, 0)]
    const head = Buffer.of(size === LONG_BLOCK ? STX : SOH, number, ~number)
    return Buffer.concat([head, padded, Buffer.from(check)])
  }

  async #awaitRequest(timeoutMs: number): Promise<void> {
    const deadline = performance.now() + timeoutMs
    let answer: number | undefined = ACK
    while (answer === ACK) answer = await this.#answer(deadline - performance.now())
    if (answer === undefined) {
      throw new ClawError(
        'timeout',
        `no receiver asked for the file in ${timeoutMs} ms. Start one first, such as U-Boot's loady or loadx.`,
      )
    }
    this.#usesCrc = answer === WANTS_CRC
  }

  async #deliver(frame: Buffer, what: string): Promise<void> {
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      if (tries > 0) this.retries++
      await this.channel.write(frame)
      const answer = await this.#answer(REPLY_MS)
      if (answer === ACK) return
      if (answer === undefined) {
        throw new ClawError('timeout', `the receiver did not answer ${what}. See what it printed.`)
      }
    }
    throw new ClawError(
      'protocol',
      `the receiver refused ${what} ${MAX_TRIES} times. Check the protocol, the cable and the line settings.`,
    )
  }

  /** ACK, or a request to send (NAK or "C"), or nothing if neither comes in time. */
  async #answer(timeoutMs: number): Promise<number | undefined> {
    const deadline = performance.now() + timeoutMs
    let [previous, request]: (number | undefined)[] = []
    do {
      const restMs = Math.max(0, Math.ceil(deadline - performance.now()))
      const byte = await this.channel.readByte(request ? SILENCE_MS : restMs)
      if (byte === undefined) return request
      if (byte === ACK) return ACK
      if (byte === CAN && previous === CAN) {
        throw new ClawError('protocol', 'the receiver cancelled the transfer. See what it printed.')
      }
      request = byte === NAK || (byte === WANTS_CRC && !isLetter(previous)) ? byte : undefined
      previous = byte
    } while (performance.now() < deadline + SILENCE_MS)
    return undefined
  }
}
