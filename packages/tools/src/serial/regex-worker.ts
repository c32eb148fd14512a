import { once } from 'node:events'
import { createRequire } from 'node:module'
import type { Worker } from 'node:worker_threads'
import { limits } from '@claw/core'
import pLimit from 'p-limit'
import type { Span } from './bookmark.js'
import { type SearchLimit, SearchTooSlow } from './thread-share.js'

const MAX_WORKERS = 4
const MAX_HEAP_MB = 256

/** It is text because the CLI is bundled into one file, which leaves no module to start. */
const PROGRAM = `
const { parentPort, workerData } = require('node:worker_threads')
const { RE2JS } = require(workerData)
let regex
parentPort.on('message', ({ source, bytes, from }) => {
  try {
    if (regex?.pattern() !== source) regex = RE2JS.compile(source, RE2JS.MULTILINE)
    const search = regex.matcher(bytes)
    parentPort.postMessage({ span: search.find(from) && [search.start(), search.end()] })
  } catch (error) {
    parentPort.postMessage({ error: error.message })
  }
})`

const inTurn = pLimit(MAX_WORKERS)
const idle: Worker[] = []

async function start(): Promise<Worker> {
  const { Worker } = await import('node:worker_threads')
  return new Worker(PROGRAM, {
    eval: true,
    execArgv: [],
    workerData: createRequire(import.meta.url).resolve('re2js'),
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
  }).on('error', () => {})
}

async function ask(request: object, { deadline, signal }: SearchLimit) {
  signal?.throwIfAborted()
  const restMs = Math.min(limits.waitMs, Math.ceil(deadline - performance.now()))
  if (restMs <= 0) throw new SearchTooSlow()
  const worker = idle.pop() ?? (await start())
  const giveUp = new AbortController()
  const abort = () => giveUp.abort()
  const timer = setTimeout(abort, restMs)
  signal?.addEventListener('abort', abort)
  try {
    worker.postMessage(request)
    const [reply] = await once(worker, 'message', { signal: giveUp.signal })
    worker.unref()
    idle.push(worker)
    return reply as { span?: Span | false; error?: string }
  } catch (error) {
    void worker.terminate()
    signal?.throwIfAborted()
    const outOfMemory = (error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY'
    throw giveUp.signal.aborted || outOfMemory ? new SearchTooSlow() : error
  } finally {
    clearTimeout(timer)
    signal?.removeEventListener('abort', abort)
  }
}

/** Finds the first match on another thread, which is ended if it passes the limit. */
export async function findInWorker(
  source: string,
  bytes: Uint8Array,
  from: number,
  limit: SearchLimit,
): Promise<Span | undefined> {
  // A view would be sent with the whole of its buffer.
  const { span, error } = await inTurn(ask, { source, bytes: new Uint8Array(bytes), from }, limit)
  if (error) throw new SyntaxError(error)
  return span || undefined
}
