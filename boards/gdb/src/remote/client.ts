import { ClawError, printable } from '@claw/core'
import type { Link, OpenLink } from './link.js'
import { frame, INTERRUPT, isHex, PacketReader, toHexText, type WireEvent } from './packet.js'

const MAX_RETRIES = 3
/** Enough for a start-up banner. */
const MAX_NOISE_BYTES = 4096
const MAX_CONSOLE_CHARACTERS = 4096
const MAX_DOCUMENT_BYTES = 1024 * 1024
/** For a server that announces none. */
const DEFAULT_PACKET_BYTES = 400
/** A reply's framing and its first letter. */
const REPLY_OVERHEAD_BYTES = 5

const STOP_REPLY = /^[ST]([\da-f]{2})/i
const EXIT_REPLY = /^[WX][\da-f]{2}/i

/** Renode's codes have up to four digits. Data always has an even length, so these are never data. */
export const isErrorReply = (reply: string) => /^E(?:(?:[\da-f]{2}){1,2}$|\.)/i.test(reply)

/** What the pending exchange waits for. */
type Awaited = 'reply' | 'stop' | 'ack'

/**
 * One connection to a GDB server, with one exchange at a time. Replies carry no id, so after a
 * timeout or a reply that makes no sense it fails for good, and the caller connects again.
 */
export class RemoteClient {
  failure?: ClawError
  packetBytes = DEFAULT_PACKET_BYTES
  /** Called for each stop reply, asked for or not. Some servers send several for one stop. */
  onStop = (_signal: number) => {}
  onFailure = (_error: ClawError) => {}
  readonly #reader = new PacketReader()
  #link?: Link
  #closing?: Promise<void>
  #pending?: { awaited: Awaited; settle(outcome: string | ClawError): void }
  #unacknowledged?: string
  #retries = 0
  #noiseBytes = 0
  #console = ''

  constructor(private readonly timeoutMs: number) {}

  async open(openLink: OpenLink): Promise<void> {
    this.#link = await openLink({
      onData: (bytes) => {
        for (const event of this.#reader.push(bytes)) this.#receive(event)
      },
      onHangUp: (error) => this.fail(error),
    })
    // OpenOCD waits for this before it attaches.
    this.#write('+')
  }

  /** The first exchange. Returns the server's features. */
  async negotiate(timeoutMs?: number): Promise<string> {
    const features = await this.request('qSupported', timeoutMs)
    const announced = Number(`0x${/PacketSize=(\w+)/.exec(features)?.[1]}`)
    if (announced > REPLY_OVERHEAD_BYTES) this.packetBytes = Math.min(announced, MAX_DOCUMENT_BYTES)
    return features
  }

  request(payload: string, timeoutMs?: number): Promise<string> {
    return this.#exchange(frame(payload), 'reply', timeoutMs)
  }

  /** Sends a packet that is answered by a stop reply. */
  requestStop(payload: string): Promise<string> {
    return this.#exchange(frame(payload), 'stop')
  }

  /** Sends a packet that has no reply until the core stops. */
  async post(payload: string): Promise<void> {
    await this.#exchange(frame(payload), 'ack')
  }

  async interrupt(): Promise<void> {
    await this.#exchange(INTERRUPT, 'stop')
  }

  /** Runs a monitor command. These can run programs, so it must never hold a caller's text. */
  async monitor(command: string, timeoutMs?: number): Promise<{ ok: boolean; text: string }> {
    this.#console = ''
    const reply = await this.request(`qRcmd,${toHexText(command)}`, timeoutMs)
    const text = this.#console + (isHex(reply) ? Buffer.from(reply, 'hex') : '')
    return { ok: reply === 'OK' || isHex(reply), text: printable(text).trim() }
  }

  /** Reads an XML document with `qXfer`. Returns undefined if the server has none. */
  async readDocument(object: string, annex: string): Promise<string | undefined> {
    // OpenOCD 0.12 calls the first piece of its memory map the last, so a piece must be large.
    const pieceBytes = this.packetBytes - REPLY_OVERHEAD_BYTES
    let text = ''
    while (text.length < MAX_DOCUMENT_BYTES) {
      const window = `${text.length.toString(16)},${pieceBytes.toString(16)}`
      const reply = await this.request(`qXfer:${object}:read:${annex}:${window}`)
      if (reply === '' || isErrorReply(reply)) return undefined
      if (!/^(?:l|m.)/s.test(reply)) throw this.unexpected(reply)
      text += reply.slice(1)
      if (reply.startsWith('l')) return text
    }
    throw this.fail(new ClawError('protocol', `the GDB server's ${object} document has no end.`))
  }

  unexpected(reply: string): ClawError {
    const start = printable(JSON.stringify(reply.slice(0, 40)))
    return this.#gibberish(`a reply that does not fit the request (${start})`)
  }

  /** Ends the connection. Returns the first failure, which every later exchange rejects with. */
  fail(error: ClawError): ClawError {
    if (this.failure) return this.failure
    this.failure = error
    this.#closing = this.#link?.close()
    this.#pending?.settle(error)
    this.onFailure(error)
    return error
  }

  async close(): Promise<void> {
    this.fail(new ClawError('disconnected', 'the connection to the GDB server was closed.'))
    await (this.#closing ?? this.#link?.close())
  }

  #gibberish(what: string): ClawError {
    const fix = 'Check that the address is a GDB server. The next call connects again.'
    return this.fail(new ClawError('protocol', `the server sent ${what}. ${fix}`))
  }

  #write(text: string): void {
    if (!this.failure) this.#link?.write(Buffer.from(text, 'latin1'))
  }

  #exchange(text: string, awaited: Awaited, timeoutMs = this.timeoutMs): Promise<string> {
    return new Promise((resolve, reject) => {
      if (this.failure) return reject(this.failure)
      const timer = setTimeout(() => this.#timeOut(timeoutMs), timeoutMs)
      this.#pending = {
        awaited,
        settle: (outcome) => {
          clearTimeout(timer)
          this.#pending = this.#unacknowledged = undefined
          if (typeof outcome === 'string') resolve(outcome)
          else reject(outcome)
        },
      }
      this.#unacknowledged = text === INTERRUPT ? undefined : text
      this.#retries = 0
      this.#write(text)
    })
  }

  #timeOut(timeoutMs: number): void {
    if (this.#noiseBytes > 0) this.#gibberish('bytes that are not GDB packets')
    const fix = 'Check the probe, and that no other debugger is attached'
    const message = `the GDB server did not answer in ${timeoutMs} ms. ${fix}. The next call connects again.`
    this.fail(new ClawError('timeout', message))
  }

  #receive(event: WireEvent): void {
    if (this.failure) return
    if (event.kind === 'packet') {
      this.#noiseBytes = 0
      this.#write('+')
      this.#route(event.payload)
    } else if (event.kind === 'ack') {
      this.#unacknowledged = undefined
      if (this.#pending?.awaited === 'ack') this.#pending.settle('')
    } else if (event.kind === 'corrupt') {
      this.#retry('-')
    } else if (event.kind === 'nak' && this.#unacknowledged && this.#noiseBytes === 0) {
      // The server rejected the packet unread, so this does not repeat a write.
      this.#retry(this.#unacknowledged)
    } else if (++this.#noiseBytes > MAX_NOISE_BYTES) {
      this.#gibberish('bytes that are not GDB packets')
    }
  }

  #retry(text: string): void {
    if (++this.#retries > MAX_RETRIES) this.#gibberish('or received damaged packets')
    else this.#write(text)
  }

  #route(payload: string): void {
    const pending = this.#pending
    const signal = STOP_REPLY.exec(payload)?.[1]
    if (signal) {
      this.onStop(Number.parseInt(signal, 16))
      if (pending?.awaited === 'stop') pending.settle(payload)
    } else if (EXIT_REPLY.test(payload)) {
      const message = 'the GDB server has lost its target. Check the cable and the power.'
      this.fail(new ClawError('disconnected', message))
    } else if (payload.startsWith('O') && payload !== 'OK') {
      const text = this.#console + Buffer.from(payload.slice(1), 'hex')
      this.#console = text.slice(-MAX_CONSOLE_CHARACTERS)
    } else if (pending?.awaited === 'reply') {
      pending.settle(payload)
    } else {
      this.unexpected(payload)
    }
  }
}
