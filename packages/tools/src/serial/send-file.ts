import { basename } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { ClawError, type ToolContext } from '@claw/core'
import { Bookmark } from './bookmark.js'
import { createSha256 } from './sha256.js'
import { shareThread } from './thread-share.js'
import { ACK, CANCEL_TRANSFER, type Channel, Sender } from './xmodem.js'

const MAX_FILE_BYTES = 64 * 1024 * 1024
const DEFAULT_START_MS = 30_000
const CANCEL_MS = 500
const READ_BYTES = 256
const HASH_SLICE_BYTES = 256 * 1024

export interface Upload {
  file: string
  protocol?: 'raw' | 'xmodem' | 'ymodem'
  pace_ms?: number
  timeout_ms?: number
  sensitive?: boolean
}

/** One file on its way out, through the Commands that every serial board has. */
export class FileTransfer implements Channel {
  /** The file's bytes that were sent or, with a protocol, confirmed. */
  written = 0
  retries = 0
  /** Where the target's own output resumes. */
  replyFrom = 0
  /** The cursor before the first write. */
  #start: number | undefined
  #unread: number[] = []
  #cursor = 0

  private constructor(
    private readonly upload: Upload,
    private readonly context: ToolContext,
    readonly content: Uint8Array,
  ) {}

  static async load(upload: Upload, context: ToolContext): Promise<FileTransfer> {
    const content = await context.files.read(upload.file, MAX_FILE_BYTES)
    if (content.length > 0) return new FileTransfer(upload, context, content)
    throw new ClawError('invalid_argument', `${upload.file} is empty, so there is nothing to send.`)
  }

  async sha256(): Promise<string> {
    const hash = createSha256()
    for (let at = 0; at < this.content.length; at += HASH_SLICE_BYTES) {
      await shareThread()
      hash.update(this.content.subarray(at, at + HASH_SLICE_BYTES))
    }
    return hash.digest('hex')
  }

  async run(): Promise<void> {
    const { protocol = 'raw' } = this.upload
    try {
      await (protocol === 'raw' ? this.#sendRaw() : this.#sendInBlocks(protocol))
    } catch (thrown) {
      const { code, message, data } = ClawError.from(thrown)
      const { written, content } = this
      const sent =
        this.#start === undefined ? '' : ` ${written} of ${content.length} bytes were sent.`
      throw new ClawError(code, message + sent, { ...data, written })
    }
  }

  async write(bytes: Uint8Array, onSent?: (count: number) => void): Promise<void> {
    const { pace_ms: paceMs, timeout_ms: timeoutMs, sensitive } = this.upload
    const { signal } = this.context
    const { maxBytes } = this.context.capability('serial')
    for (let at = 0; at < bytes.length; at += maxBytes) {
      await (paceMs && at > 0 ? sleep(paceMs, 0, { signal }) : shareThread())
      const params = { bytes: bytes.subarray(at, at + maxBytes), paceMs, timeoutMs, sensitive }
      const { cursor } = await this.context.send({ name: 'serial.write', params })
      this.#start ??= cursor
      if (at === 0) this.#cursor = cursor
      onSent?.(at + params.bytes.length)
    }
    this.#unread = []
  }

  async readByte(timeoutMs: number): Promise<number | undefined> {
    if (this.#unread.length === 0) {
      await shareThread()
      const params = { cursor: this.#cursor, maxBytes: READ_BYTES, timeoutMs }
      const { bytes, cursor } = await this.context.send({ name: 'serial.read', params })
      this.#unread = [...bytes]
      this.#cursor = cursor
    }
    const byte = this.#unread.shift()
    // What follows the receiver's last ACK is its report, such as the size that it loaded.
    if (byte === ACK) this.replyFrom = this.#cursor - this.#unread.length
    return byte
  }

  confirmed(count: number): void {
    this.written = count
    this.context.progress(count, this.content.length)
  }

  async #sendRaw(): Promise<void> {
    await this.write(this.content, (count) => this.confirmed(count))
    this.replyFrom = this.#cursor
  }

  async #sendInBlocks(protocol: 'xmodem' | 'ymodem'): Promise<void> {
    const { file, timeout_ms: startMs = DEFAULT_START_MS } = this.upload
    const params = { cursor: Number.POSITIVE_INFINITY, maxBytes: 1, timeoutMs: 0 }
    // The receiver may have asked already, in the last two bytes that it sent.
    const { cursor: end } = await this.context.send({ name: 'serial.read', params })
    this.#cursor = Math.max(0, end - 2)
    const sender = new Sender(this)
    try {
      if (protocol === 'xmodem') await sender.xmodem(this.content, startMs)
      else await sender.ymodem(this.content, basename(file), startMs)
    } catch (error) {
      if (this.#start !== undefined) await this.#cancelReceiver()
      throw error
    }
    this.retries = sender.retries
    Bookmark.of(this.context).markRead([this.#start ?? end, this.replyFrom])
  }

  /** Otherwise it would take the next commands for blocks until it gives up. */
  async #cancelReceiver(): Promise<void> {
    const params = { bytes: CANCEL_TRANSFER, timeoutMs: CANCEL_MS }
    const signal = AbortSignal.timeout(CANCEL_MS)
    await this.context.send({ name: 'serial.write', params }, signal).catch(() => {})
  }
}
