// The framing of GDB's remote serial protocol. A payload is a string with one byte in each character.

/** No server announces a packet size near this. */
const MAX_PAYLOAD_BYTES = 1024 * 1024
/** A run's length is sent as a character this much higher. */
const RUN_OFFSET = 29

export const INTERRUPT = '\x03'

export type WireEvent =
  { kind: 'packet'; payload: string } | { kind: 'ack' | 'nak' | 'interrupt' | 'corrupt' | 'noise' }

const SINGLES: Record<string, WireEvent> = {
  '+': { kind: 'ack' },
  '-': { kind: 'nak' },
  [INTERRUPT]: { kind: 'interrupt' },
}

function checksumOf(text: string): string {
  let sum = 0
  for (let at = 0; at < text.length; at++) sum += text.charCodeAt(at)
  return (sum & 0xff).toString(16).padStart(2, '0')
}

const flip = (character: string) => String.fromCharCode(character.charCodeAt(0) ^ 0x20)

export function frame(payload: string): string {
  const escaped = payload.replace(/[#$*}]/g, (special) => `}${flip(special)}`)
  return `$${escaped}#${checksumOf(escaped)}`
}

/** Expands runs and then escapes, as GDB does. */
function decode(body: string, checksum: string): WireEvent {
  if (checksumOf(body) !== checksum.toLowerCase()) return { kind: 'corrupt' }
  let expanded = ''
  let last = ''
  for (let at = 0; at < body.length; at++) {
    const character = body.charAt(at)
    if (character !== '*') last = character
    const count = character === '*' ? body.charCodeAt(++at) - RUN_OFFSET : 1
    if (!last || !(count > 0) || expanded.length > MAX_PAYLOAD_BYTES) return { kind: 'corrupt' }
    expanded += last.repeat(count)
  }
  return { kind: 'packet', payload: expanded.replace(/}(.)/gs, (_, escaped) => flip(escaped)) }
}

/** Turns a stream, cut anywhere, into events. */
export class PacketReader {
  #body?: string
  #checksum?: string

  push(bytes: Buffer): WireEvent[] {
    const events: WireEvent[] = []
    for (const character of bytes.toString('latin1')) {
      const event = this.#take(character)
      if (event) events.push(event)
    }
    return events
  }

  #take(character: string): WireEvent | undefined {
    const body = this.#body
    if (character === '$') {
      this.#body = ''
      this.#checksum = undefined
      return body === undefined ? undefined : { kind: 'noise' }
    }
    if (body === undefined) return SINGLES[character] ?? { kind: 'noise' }
    if (this.#checksum !== undefined) this.#checksum += character
    else if (character === '#') this.#checksum = ''
    else this.#body += character

    if (this.#checksum?.length !== 2 && body.length <= MAX_PAYLOAD_BYTES) return undefined
    this.#body = undefined
    return this.#checksum?.length === 2 ? decode(body, this.#checksum) : { kind: 'corrupt' }
  }
}

export const toHexText = (text: string) => Buffer.from(text).toString('hex')

export const isHex = (text: string) => text.length % 2 === 0 && /^[\da-f]+$/i.test(text)

/** A register's value as packets carry it: hex, lowest byte first. */
export function wordToHex(value: number): string {
  const bytes = Buffer.alloc(4)
  bytes.writeUInt32LE(value >>> 0)
  return bytes.toString('hex')
}
