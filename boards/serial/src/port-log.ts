import { appendFile, rename, stat } from 'node:fs/promises'
import { ClawError } from '@claw/core'

/** What may wait for a slow disk. */
const BACKLOG_BYTES = 8 * 1024 * 1024

/** All that a port receives, in a file. When that is full it becomes `older`, and a new one starts. */
export class PortLog {
  #waiting: Buffer[] = []
  #waitingBytes = 0
  #missedBytes = 0
  #failing = false
  #writing: Promise<void> | undefined

  constructor(
    private readonly files: { path: string; older: string; maxBytes: number },
    private readonly notify: (message: string) => void,
  ) {}

  /** Rejects if the file cannot be written. */
  async check(): Promise<void> {
    const { path } = this.files
    await appendFile(path, '').catch(({ code }: NodeJS.ErrnoException) => {
      throw new ClawError(
        'invalid_config',
        `cannot write its log, ${path} (${code}). Check that the folder exists and is writable.`,
      )
    })
  }

  append(bytes: Buffer): void {
    if (this.#waitingBytes > BACKLOG_BYTES) this.#missedBytes += bytes.length
    else {
      this.#waiting.push(bytes)
      this.#waitingBytes += bytes.length
      this.#writing ??= this.#writeAll()
    }
  }

  async flush(): Promise<void> {
    await this.#writing
  }

  async #writeAll(): Promise<void> {
    while (this.#waiting.length > 0) {
      const bytes = Buffer.concat(this.#waiting.splice(0))
      this.#waitingBytes = 0
      await this.#write(bytes)
    }
    this.#writing = undefined
  }

  async #write(bytes: Buffer): Promise<void> {
    const { path, older, maxBytes } = this.files
    let rest = bytes
    try {
      while (rest.length > 0) {
        // Asked each time, because someone may have emptied or moved the file.
        const room = maxBytes - ((await stat(path).catch(() => undefined))?.size ?? 0)
        await (room > 0 ? appendFile(path, rest.subarray(0, room)) : rename(path, older))
        rest = rest.subarray(Math.max(0, room))
      }
      if (this.#missedBytes > 0) this.notify(`${this.#missedBytes} bytes are missing from ${path}.`)
      this.#missedBytes = 0
      this.#failing = false
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException
      if (!this.#failing) this.notify(`Cannot write the log, ${path} (${code}). Check its disk.`)
      this.#missedBytes += rest.length
      this.#failing = true
    }
  }
}
