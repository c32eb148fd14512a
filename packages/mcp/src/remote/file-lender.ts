import { createHash, type Hash } from 'node:crypto'
import { once } from 'node:events'
import { PassThrough } from 'node:stream'
import { ClawError, type Files } from '@claw/core'
import { type Reading, startReading } from './file-reading.js'
import { damaged, type Opened, type Opening } from './file-transfer.js'
import type { Handlers } from './rpc.js'

const MAX_OPEN_FILES = 16
/** These arguments hold what a device sends or receives. Such text may look like a path. */
const PAYLOAD = /^(text|data|until.*|grep|query)$/

interface Loan {
  files: Files
  args: object
}

interface Writing {
  path: string
  sink: PassThrough
  hash: Hash
  saved: Promise<string>
}

/** Whether any argument passes the test, at any depth. A batch's steps may be JSON text. */
function hasArgument(value: unknown, test: (key: string, value: unknown) => boolean, key = '') {
  if (PAYLOAD.test(key)) return false
  const inner = key === 'steps' || key === 'args' ? parseIfText(value) : value
  if (typeof inner !== 'object' || inner === null) return test(key, inner)
  return Object.entries(inner).some(([name, member]): boolean => hasArgument(member, test, name))
}

function parseIfText(value: unknown): unknown {
  try {
    return typeof value === 'string' ? JSON.parse(value) : value
  } catch {
    return value
  }
}

/** Lets the server read and write the files that this client's calls name, and no others. */
export class FileLender {
  readonly loans = new Map<number, Loan>()
  private readonly reading = new Map<number, Reading>()
  private readonly writing = new Map<number, Writing>()
  private lastHandle = 0

  readonly handlers: Handlers = {
    'claw/file/open': (opening: Opening) => this.open(opening),
    'claw/file/read': async ({ handle, offset }: { handle: number; offset: number }) => ({
      base64: (await opened(this.reading, handle).chunkAt(offset)).toString('base64'),
    }),
    'claw/file/write': async ({ handle, base64 }: { handle: number; base64: string }) => {
      const { sink, hash, saved } = opened(this.writing, handle)
      const chunk = Buffer.from(base64, 'base64')
      hash.update(chunk)
      if (!sink.write(chunk) && !sink.destroyed) await once(sink, 'drain')
      if (sink.destroyed) await saved
    },
    'claw/file/commit': async ({ handle, sha256 }: { handle: number; sha256: string }) => {
      const { path, sink, hash, saved } = opened(this.writing, handle)
      if (hash.digest('hex') === sha256) sink.end()
      else sink.destroy(damaged(path))
      return { path: await saved }
    },
    'claw/file/close': ({ handle }: { handle: number }) => this.close(handle),
  }

  /** Resolves when the files that were only partly written have been removed. */
  async closeAll(): Promise<void> {
    const saving = [...this.writing.values()].map(({ saved }) => saved)
    for (const handle of [...this.reading.keys(), ...this.writing.keys()]) this.close(handle)
    this.loans.clear()
    await Promise.allSettled(saving)
  }

  private async open({ call, path, maxBytes, overwrite }: Opening): Promise<Opened> {
    const loan = this.loans.get(call)
    const isPath = (_: string, value: unknown) => String(value).trim() === path.trim()
    if (!loan || !hasArgument(loan.args, isPath)) {
      throw new ClawError('denied', `the bench asked for ${path}, which the call does not name.`)
    }
    if (this.reading.size + this.writing.size >= MAX_OPEN_FILES) {
      throw new ClawError('busy', `at most ${MAX_OPEN_FILES} files can be in transfer at once.`)
    }
    const handle = ++this.lastHandle
    if (maxBytes === undefined) {
      const isAllowed = (key: string, value: unknown) =>
        key === 'overwrite' && /^(true|yes|on|1)$/i.test(String(value))
      const replaces = overwrite === true && hasArgument(loan.args, isAllowed)
      this.writing.set(handle, await startWriting(loan.files, path, replaces))
      // The connection may have ended meanwhile.
      if (!this.loans.has(call)) this.close(handle)
      return { handle }
    }
    const reading = await startReading(loan.files, path, maxBytes)
    this.reading.set(handle, reading)
    return { handle, size: reading.size, sha256: reading.sha256 }
  }

  private close(handle: number): void {
    this.writing
      .get(handle)
      ?.sink.destroy(new ClawError('cancelled', 'the transfer was cut short.'))
    this.writing.delete(handle)
    this.reading.delete(handle)
  }
}

/** Resolves once the path has been accepted, so that a bad one is refused before any I/O. */
function startWriting(files: Files, path: string, overwrite: boolean): Promise<Writing> {
  return new Promise((accept, refuse) => {
    const sink = new PassThrough().on('error', () => {})
    async function* content() {
      accept({ path, sink, hash: createHash('sha256'), saved })
      yield* sink
    }
    const saved: Promise<string> = Promise.resolve().then(() =>
      files.write(path, content(), { overwrite }),
    )
    saved.catch((error) => {
      sink.destroy(error)
      refuse(error)
    })
  })
}

function opened<T>(files: Map<number, T>, handle: number): T {
  const file = files.get(handle)
  if (file === undefined) throw new ClawError('protocol', 'that file is not open.')
  return file
}
