import { type ChildProcess, fork } from 'node:child_process'
import { readFile, stat } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { ClawError, type ToolContext } from '@claw/core'
import type { Message, Text } from './extraction-worker.js'
import { describeSize, MAX_BYTES, type SavedFile, writeWhole } from './folder.js'
import { checkReadable, unreadable } from './unreadable.js'

type Caller = Pick<ToolContext, 'signal' | 'progress'>

/** Raise it when extraction changes what it gives, and every cached text is made again. */
const TEXT_VERSION = 2
/** Node runs JavaScript, so this is the built file whether this module is built or not. */
const PROGRAM = new URL('../dist/extraction-process.js', import.meta.url)
const TIMEOUT_MS = 600_000
const SAVE_PAGES = 'Save the pages that you need as a PDF.'

/**
 * One run of the program, shared by all who ask. It goes on when they give up, as an MCP host does
 * after a minute, so that the next read finds the text. It then keeps no process alive.
 */
class Extraction {
  readonly text: Promise<Text>
  readonly #child: ChildProcess
  readonly #callers = new Set<Caller>()

  constructor(file: SavedFile, keep: (text: Text) => Promise<void>) {
    // Its output is dropped, since claw's may be an MCP stream.
    this.#child = fork(PROGRAM, [file.path], {
      execArgv: [],
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    })
    this.text = this.#run(file).then((text) => keep(text).then(() => text))
  }

  async wait(caller: Caller): Promise<Text> {
    let abort = () => {}
    this.#callers.add(caller)
    this.#child.ref()
    this.#child.channel?.ref()
    try {
      return await new Promise((resolve, reject) => {
        abort = () => reject(caller.signal.reason)
        caller.signal.addEventListener('abort', abort)
        this.text.then(resolve, reject)
      })
    } finally {
      caller.signal.removeEventListener('abort', abort)
      this.#callers.delete(caller)
      if (this.#callers.size === 0) {
        this.#child.unref()
        this.#child.channel?.unref()
      }
    }
  }

  #run({ name }: SavedFile): Promise<Text> {
    let timer: NodeJS.Timeout
    return new Promise<Text>((resolve, reject) => {
      const late = `${name} was not read in ${TIMEOUT_MS / 60_000} minutes. ${SAVE_PAGES}`
      timer = setTimeout(() => reject(new ClawError('timeout', late)), TIMEOUT_MS).unref()
      const tooLarge = `${name} needs too much memory to read. ${SAVE_PAGES}`
      this.#child.on('exit', (code, signal) => {
        reject(
          new ClawError(
            'unsupported',
            `reading ${name} ended with ${signal ?? code}. ${SAVE_PAGES}`,
          ),
        )
      })
      this.#child.on('error', reject).on('message', (message: Message) => {
        if ('pages' in message) resolve(message.pages)
        else if ('tooLarge' in message) reject(new ClawError('unsupported', tooLarge))
        else if ('failure' in message) reject(unreadable(name, message.failure))
        else for (const caller of this.#callers) caller.progress(message.done, message.total)
      })
    }).finally(() => {
      clearTimeout(timer)
      this.#child.kill('SIGKILL')
    })
  }
}

const running = new Map<string, Extraction>()

/** A cache that is missing, stale or damaged is no cache. */
async function readCache(path: string, marker: string): Promise<Text | undefined> {
  try {
    const cached: { marker: string; pages: Text } = JSON.parse(await readFile(path, 'utf8'))
    return cached.marker === marker ? cached.pages : undefined
  } catch {
    return undefined
  }
}

async function extractOnce(file: SavedFile, caller: Caller): Promise<Text> {
  const { size, mtimeMs, ctimeMs } = await stat(file.path)
  const marker = `${TEXT_VERSION} ${size} ${mtimeMs} ${ctimeMs}`
  const cache = join(dirname(file.path), '.text', `${file.name.slice(0, -4)}.json`)
  const key = `${file.path} ${marker}`
  const cached = running.has(key) ? undefined : await readCache(cache, marker)
  if (cached) return cached
  caller.signal.throwIfAborted()
  let extraction = running.get(key)
  if (!extraction) {
    // A folder that is read-only costs time, and nothing else.
    const keep = (pages: Text) =>
      writeWhole(cache, JSON.stringify({ marker, pages })).catch(() => {})
    const forget = () => running.delete(key)
    extraction = new Extraction(file, keep)
    extraction.text.then(forget, forget)
    running.set(key, extraction)
  }
  return extraction.wait(caller)
}

export async function readText(file: SavedFile, caller: Caller): Promise<Text> {
  if (file.bytes > MAX_BYTES) {
    throw new ClawError(
      'invalid_argument',
      `${file.name} is over the limit of ${describeSize(MAX_BYTES)}. ${SAVE_PAGES}`,
    )
  }
  const text = await extractOnce(file, caller)
  checkReadable(file.name, text)
  return text
}
