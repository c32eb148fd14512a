import { once } from 'node:events'
import { PassThrough } from 'node:stream'
import type { Files } from '@claw/core'
import { LineStarts } from './line-ends.js'
import { createSha256 } from './sha256.js'
import { shareThread } from './thread-share.js'
import type { Timeline } from './timeline.js'

/** What may wait for the disk. Beyond it the read waits too, and the port's buffer fills. */
const BACKLOG_BYTES = 8 * 1024 * 1024
const STAMP_SLICE_BYTES = 1024

/** A file that a read's bytes are streamed to. It appears when `close` is called. */
export class Recording {
  readonly #stream = new PassThrough({
    writableHighWaterMark: BACKLOG_BYTES,
    readableHighWaterMark: 1024 * 1024,
  })
  readonly #hash = createSha256()
  readonly #lines = new LineStarts()
  readonly #saved: Promise<string>
  #len = 0
  /** Resolves once the path is known to be writable. */
  readonly opened: Promise<unknown>

  constructor(
    files: Files,
    path: string,
    overwrite: boolean | undefined,
    private readonly timeline?: Timeline,
  ) {
    const stream = this.#stream.on('error', () => {})
    async function* content() {
      stream.emit('open')
      yield* stream
    }
    const opened = once(stream, 'open')
    this.#saved = files.write(path, content(), { overwrite })
    this.opened = Promise.race([opened, this.#saved])
  }

  async add(bytes: Buffer, cursor: number): Promise<void> {
    if (!this.timeline) return this.#write(bytes)
    for (let at = 0; at < bytes.length; at += STAMP_SLICE_BYTES) {
      await shareThread()
      await this.#write(this.#stamped(bytes.subarray(at, at + STAMP_SLICE_BYTES), cursor + at))
    }
  }

  async close(): Promise<{ file: string; len: number; sha256: string }> {
    this.#stream.end()
    return { file: await this.#saved, len: this.#len, sha256: this.#hash.digest('hex') }
  }

  /** Leaves no file. */
  async discard(): Promise<void> {
    this.#stream.destroy(new Error('the recording was discarded.'))
    await this.#saved.catch(() => {})
  }

  #stamped(bytes: Buffer, cursor: number): Buffer {
    const starts = this.#lines.scan(bytes)
    const lines = starts.flatMap((start, index) => [
      Buffer.from(`[${this.timeline?.timeAt(cursor + start) ?? 'time unknown'}] `),
      bytes.subarray(start, starts[index + 1]),
    ])
    return Buffer.concat([bytes.subarray(0, starts[0]), ...lines])
  }

  async #write(bytes: Buffer): Promise<void> {
    this.#hash.update(bytes)
    this.#len += bytes.length
    if (this.#stream.write(bytes)) return
    // A failed file destroys the stream, and its own error says why.
    if (this.#stream.destroyed) await this.#saved
    await once(this.#stream, 'drain').catch(() => this.#saved)
  }
}
