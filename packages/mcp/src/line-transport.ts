import type { Readable } from 'node:stream'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { limits } from '@claw/core'
import type { JSONRPCMessage, RequestId, Transport } from '@modelcontextprotocol/server'
import { dropNullArguments } from './wire.js'

const NEWLINE = 0x0a
const PARSE_ERROR = -32700
const INVALID_REQUEST = -32600

/** Of a line that is too long, only this much of each end is kept, to find its id. */
const END_BYTES = 256
const LEADING_ID = /^\s*\{[^{[]*?"id"\s*:\s*(-?\d+(?=\s*,)|"[\w .:-]*")/
const TRAILING_ID = /"id"\s*:\s*(-?\d+|"[\w .:-]*")[^}\]]*\}\s*$/

/** Input after a longer pause than this may have waited while the process was suspended. */
const PAUSE_MS = 20

type Fields = { id?: RequestId; method?: string; params?: Record<string, unknown> }

export const TOO_LARGE = `the request is over the limit of ${limits.requestBytes / 2 ** 20} MiB. Send less at a time, or name a file.`

/**
 * MCP's stdio framing, for either end of any stream. Unlike the SDK's, it answers a line that is
 * too long or not JSON and carries on, since closing would take the bench down with it. And it
 * stays open when the input ends, so that calls cut short can still be answered.
 */
export class LineTransport implements Transport {
  onmessage?: Transport['onmessage']
  onclose?: () => void
  /** Is called in place of `onmessage` for a call that its client had already given up. */
  onabandoned?: (id?: RequestId) => void
  /** Is called besides `onmessage`, since the SDK ignores a cancel of what it has answered. */
  oncancelled?: (id: unknown) => void
  private parts: Buffer[] = []
  private lineBytes = 0
  private closed = false
  private heardAt?: number
  private held?: JSONRPCMessage[]

  constructor(
    private readonly input: Readable,
    private readonly write: (line: string) => void,
    private readonly maxLineBytes = limits.requestBytes,
    private readonly dropsAbandoned = false,
  ) {}

  async start(): Promise<void> {
    this.input.on('data', this.receive).resume()
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (!this.closed) this.write(`${JSON.stringify(message)}\n`)
  }

  async close(): Promise<void> {
    if (this.closed) return
    this.closed = true
    this.input.off('data', this.receive).pause()
    this.onclose?.()
  }

  private readonly receive = (chunk: Buffer): void => {
    const now = performance.now()
    if (now - (this.heardAt ?? now) > PAUSE_MS) this.hold()
    this.heardAt = now
    let start = 0
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      this.keep(chunk.subarray(start, end))
      this.endLine()
      start = end + 1
    }
    if (start < chunk.length) this.keep(chunk.subarray(start))
  }

  /**
   * Reads on for a turn of the event loop before acting. A client that has cancelled a request or
   * left in the meantime has given up on it, and it must not reach the hardware.
   */
  private async hold(): Promise<void> {
    if (this.held || !this.dropsAbandoned) return
    const held: JSONRPCMessage[] = []
    this.held = held
    await nextTurn()
    await nextTurn()
    this.held = undefined
    const hasLeft = this.closed || this.input.readableEnded || this.input.destroyed
    const cancelled = new Set(
      (held as Fields[])
        .filter(({ method }) => method === 'notifications/cancelled')
        .map(({ params }) => params?.requestId),
    )
    for (const message of held) {
      const { id, method, params } = message as Fields
      const canDrop = method === 'tools/call' && params?.name !== 'device_stop'
      if (canDrop && (hasLeft || cancelled.has(id))) this.onabandoned?.(id)
      else this.onmessage?.(message)
    }
  }

  private keep(part: Buffer): void {
    this.parts.push(part)
    this.lineBytes += part.length
    if (this.lineBytes <= this.maxLineBytes) return
    const line = Buffer.concat(this.parts)
    this.parts = [line.subarray(0, END_BYTES), line.subarray(-END_BYTES)]
  }

  private endLine(): void {
    const { parts, lineBytes } = this
    this.parts = []
    this.lineBytes = 0
    if (lineBytes > this.maxLineBytes) {
      const id = LEADING_ID.exec(String(parts[0])) ?? TRAILING_ID.exec(String(parts[1]))
      this.refuse(INVALID_REQUEST, TOO_LARGE, id?.[1] ? parse(id[1]) : undefined)
      return
    }
    // Trimming also drops a byte order mark and a carriage return.
    const line = String(parts.length === 1 ? parts[0] : Buffer.concat(parts)).trim()
    if (!line) return
    const message = parse<JSONRPCMessage>(line)
    const { method, params } = Object(message) as Fields
    if (method === 'notifications/cancelled') this.oncancelled?.(params?.requestId)
    if (message?.jsonrpc !== '2.0') {
      this.refuse(PARSE_ERROR, 'send one JSON-RPC 2.0 object on each line.')
    } else if (this.held) this.held.push(dropNullArguments(message))
    else this.onmessage?.(dropNullArguments(message))
  }

  private refuse(code: number, message: string, id?: RequestId): void {
    this.send({ jsonrpc: '2.0', id, error: { code, message } })
  }
}

/** The server's end of a stream. */
export const serverTransport = (input: Readable, write: (line: string) => void) =>
  new LineTransport(input, write, limits.requestBytes, true)

function parse<T>(json: string): T | undefined {
  try {
    return JSON.parse(json)
  } catch {
    return undefined
  }
}
