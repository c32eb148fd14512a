import { ClawError } from '@claw/core'
import type { JSONRPCMessage, RequestId } from '@modelcontextprotocol/server'
import type { LineTransport } from '../line-transport.js'

const METHOD_NOT_FOUND = -32601
const INTERNAL_ERROR = -32603

/** By method. A request's handler returns its result. */
export type Handlers = Record<string, (params: never, id: RequestId) => unknown>

interface Message {
  id?: RequestId
  method?: string
  params?: unknown
  result?: unknown
  error?: { message: string; data?: { code?: string } }
}

/**
 * JSON-RPC in both directions. Unlike the MCP SDK, it starts each handler as its message arrives,
 * which keeps calls in order, and it still delivers the answer to a request that was cancelled.
 */
export class Rpc {
  private readonly waiting = new Map<unknown, (answer: Message) => void>()
  private lastId = 0
  private isClosed = false

  constructor(
    private readonly transport: LineTransport,
    private readonly handlers: Handlers,
  ) {
    transport.onmessage = (message) => this.receive(message as Message)
    transport.start()
  }

  nextId = (): number => ++this.lastId

  request<Result>(method: string, params: object = {}, id = this.nextId()): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.waiting.set(id, ({ result, error }) => {
        this.waiting.delete(id)
        if (!error) return resolve(result as Result)
        reject(ClawError.from({ message: error.message, code: error.data?.code }))
      })
      if (this.isClosed) this.close()
      else this.send({ id, method, params })
    })
  }

  notify(method: string, params: object = {}): void {
    this.send({ method, params })
  }

  /** Rejects every request that has no answer yet. */
  close(): void {
    this.isClosed = true
    this.transport.close()
    const error = { message: 'the connection has ended.', data: { code: 'disconnected' } }
    for (const settle of this.waiting.values()) settle({ error })
  }

  private async receive(message: Message): Promise<void> {
    const { id, method, params } = message
    if (method === undefined) return this.waiting.get(id)?.(message)
    const reply = (answer: object) => id !== undefined && this.send({ id, ...answer })
    const handler = Object.hasOwn(this.handlers, method) && this.handlers[method]
    if (!handler) {
      reply({ error: { code: METHOD_NOT_FOUND, message: 'Method not found' } })
      return
    }
    try {
      reply({ result: (await handler(Object(params) as never, id as RequestId)) ?? {} })
    } catch (thrown) {
      const { code, message } = ClawError.from(thrown)
      reply({ error: { code: INTERNAL_ERROR, message, data: { code } } })
    }
  }

  private send(message: object): void {
    this.transport.send({ jsonrpc: '2.0', ...message } as JSONRPCMessage)
  }
}
