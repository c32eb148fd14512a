import { ClawError } from '@claw/core'
import pLimit from 'p-limit'
import type { Dialect } from './dialects.js'
import { readLines } from './line-reader.js'
import { excerpt, isReply, matchReply, type Request, refusal, toFailure } from './replies.js'

const PING_INTERVAL_MS = 250
/** A PONG that an earlier host left unread comes this much ahead of the real replies. */
const STALE_PONG_MS = 100

export interface Wire {
  /** Queues the text. A failure arrives through `Link.fail`. */
  write(text: string): void
  readonly msPerCharacter: number
}

interface AskOptions {
  signal?: AbortSignal
  /** Its time on a bus. */
  extraMs?: number
  replyCharacters?: number
}

/** Requests and their replies on one open port: one at a time, in order, each with a deadline. */
export class Link {
  /** How often the firmware has said that it started. */
  boots = 0
  #lastNoise?: string
  #failure?: ClawError
  readonly #inTurn = pLimit(1)
  #listener?: { hear(line: string): void; fail(error: ClawError): void }
  #inStep = true
  #info?: string
  #echoes = Date.now() % 1e8
  #pongsOwed = 0

  constructor(
    private readonly wire: Wire,
    private readonly dialect: Dialect,
    private readonly timeoutMs: number,
  ) {}

  readonly receive = readLines((raw) => {
    const line = this.dialect.decode(raw)
    if (line === 'BOOT') this.boots++
    else if (line === 'PONG') this.#pongsOwed = Math.max(0, this.#pongsOwed - 1)
    else if (line.startsWith('INFO ')) this.#info ??= line
    else this.#lastNoise = raw
    this.#listener?.hear(line)
  })

  /** Ends the request under way, and every later one, with this error. */
  fail(error: ClawError): void {
    this.#failure ??= error
    this.#listener?.fail(this.#failure)
  }

  /** Pings until the firmware answers, which waits out a reset. False if it never does. */
  async awaitFirmware(bootMs: number): Promise<boolean> {
    const deadline = performance.now() + bootMs
    // A tagged reply only counts until the next request, so it needs the whole time.
    const intervalMs = this.dialect.tagged ? this.timeoutMs : PING_INTERVAL_MS
    do {
      this.#write('PING')
      if (await this.#next((line) => line === 'PONG', intervalMs)) return true
    } while (performance.now() < deadline)
    return false
  }

  /** The INFO line, or nothing from firmware that rejects or ignores the request. */
  async identify(): Promise<string | undefined> {
    if (this.dialect.tagged) return undefined
    this.#write('INFO')
    await this.#drain((line) => /^(?:INFO |ERR)/.test(line))
    return this.#info ?? this.#next((line) => line.startsWith('INFO '), STALE_PONG_MS)
  }

  /**
   * Returns the values in the reply. A request that is cancelled before its turn is never sent; one
   * that was sent keeps the link until its reply comes, though its caller is let go at once.
   */
  ask(request: Request, options: AskOptions = {}): Promise<string[]> {
    const { signal } = options
    const reply = this.#inTurn(async () => {
      if (!this.#inStep) await this.#resynchronise()
      signal?.throwIfAborted()
      return this.#exchange(request, options)
    })
    if (!signal) return reply
    return new Promise((resolve, reject) => {
      const abort = () => reject(signal.reason)
      signal.addEventListener('abort', abort)
      reply.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
    })
  }

  async #exchange(
    request: Request,
    { extraMs = 0, replyCharacters = 0 }: AskOptions,
  ): Promise<string[]> {
    const text = request.join(' ')
    const wireMs = (text.length + replyCharacters) * this.wire.msPerCharacter
    const timeoutMs = Math.round(this.timeoutMs + wireMs + extraMs)
    this.#lastNoise = undefined
    this.#write(text)
    const reply = await this.#next(
      (line) => isReply(line) || !!matchReply(request, line),
      timeoutMs,
    )
    const values = reply === undefined ? undefined : matchReply(request, reply)
    if (values) {
      if (request[0] !== 'PING') this.#pongsOwed = 0
      return values
    }
    const failure = reply ? toFailure(request, reply) : this.#silence(text, timeoutMs)
    // Noise can split a request into two lines, with an ERR for each.
    const mayOweMore = ['timeout', 'protocol', 'unsupported'].includes(failure.code)
    this.#inStep = this.dialect.tagged || !mayOweMore
    throw failure
  }

  #silence(request: string, timeoutMs: number, data?: { changed: false }): ClawError {
    const noise = this.#lastNoise ? `, only ${excerpt(this.#lastNoise)}` : ''
    return new ClawError(
      'timeout',
      `no reply to ${excerpt(request)} in ${timeoutMs} ms${noise}. Reset the board, or raise timeout_ms.`,
      data,
    )
  }

  /** Drops every reply that is still owed, so that the next request gets its own. */
  async #resynchronise(): Promise<void> {
    if (this.#info) {
      const echo = `ECHO ${++this.#echoes}`
      this.#write(echo)
      if (!(await this.#next((line) => line === echo, this.timeoutMs))) {
        throw this.#silence(echo, this.timeoutMs, { changed: false })
      }
    } else await this.#drain()
    this.#inStep = true
  }

  /** Pings, and reads until each PING has its PONG or was lost. */
  async #drain(answersLastRequest?: (line: string) => boolean): Promise<void> {
    let alive = false
    this.#write('PING')
    await this.#next((line) => {
      // Replies come in order, so a PING from before that request that has no PONG was lost.
      if (answersLastRequest?.(line)) this.#pongsOwed = 1
      alive = line === 'PONG' || (alive && !isReply(line))
      return alive && this.#pongsOwed === 0
    }, this.timeoutMs)
    if (!alive) throw this.#silence('PING', this.timeoutMs, { changed: false })
    this.#pongsOwed = 0
  }

  #write(request: string): void {
    if (this.#failure) {
      throw refusal(this.#failure.code, this.#failure.message)
    }
    this.wire.write(`${this.dialect.encode(request)}\n`)
    if (request === 'PING') this.#pongsOwed++
  }

  /** The next line that passes the test, or nothing once the time is up. */
  #next(test: (line: string) => boolean, timeoutMs: number): Promise<string | undefined> {
    if (this.#failure) return Promise.reject(this.#failure)
    return new Promise((resolve, reject) => {
      const end = (settle: () => void) => {
        clearTimeout(timer)
        if (this.#listener === listener) this.#listener = undefined
        settle()
      }
      // After a stall of this process timers run before I/O, and the reply may be waiting there.
      const timer = setTimeout(() => setImmediate(end, () => resolve(undefined)), timeoutMs)
      const listener = {
        hear: (line: string) => test(line) && end(() => resolve(line)),
        fail: (error: ClawError) => end(() => reject(error)),
      }
      this.#listener = listener
    })
  }
}
