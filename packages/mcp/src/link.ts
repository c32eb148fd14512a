import type { Socket } from 'node:net'
import type { CallOptions, PluginReport, ToolInfo, ToolResult } from '@claw/core'
import { Client } from '@modelcontextprotocol/client'
import { LineTransport } from './line-transport.js'
import { fromJoinedResult } from './results.js'
import { type BenchMeta, type CallMeta, fromJoinedTool, IMPLEMENTATION, META } from './wire.js'

/** A server that is silent for this long is taken for gone: it may be suspended, or stuck. */
const PATIENCE_MS = 15_000
const PING_INTERVAL_MS = 5000
/** The server keeps each call's deadline. This is the longest that a timer can be. */
const NO_TIMEOUT_MS = 2 ** 31 - 1

export interface Listing {
  tools: ToolInfo[]
  plugins: PluginReport[]
}

/** One connection to one server. Once it is closed, every request rejects. */
export class Link {
  /** The digest of the policy that the server enforces. */
  policyDigest = ''
  private readonly client = new Client(
    { ...IMPLEMENTATION, name: 'script' },
    { capabilities: { elicitation: { form: {} } } },
  )
  private readonly inFlight = new Map<number, CallOptions['approve']>()
  private calls = 0

  constructor(
    private readonly socket: Socket,
    private readonly onListed: (listing: Listing) => void,
  ) {}

  get isClosed(): boolean {
    return this.socket.destroyed
  }

  async open(): Promise<void> {
    const { client, socket } = this
    if (socket.destroyed) throw new Error('Connection closed')
    const pinger = setInterval(() => {
      if (this.inFlight.size > 0) client.ping({ timeout: PATIENCE_MS }).catch(() => this.close())
    }, PING_INTERVAL_MS).unref()
    // A request's own timer keeps the process alive. An idle link, like an idle bench, does not.
    socket.unref().once('close', () => {
      clearInterval(pinger)
      client.close()
    })
    client.setRequestHandler('elicitation/create', async ({ params }) => {
      const approve = this.inFlight.get(params._meta?.[META] as number)
      return { action: 'accept', content: { approve: (await approve?.(params.message)) === true } }
    })
    client.setNotificationHandler('notifications/tools/list_changed', () => this.list())

    const transport = new LineTransport(socket, (line) => socket.write(line), Infinity)
    await client.connect(transport, { timeout: PATIENCE_MS })
    await this.list()
  }

  async call(
    name: string,
    args: Record<string, unknown>,
    options: CallOptions,
  ): Promise<ToolResult> {
    const { client, typedIn, approve, signal, onProgress } = options
    const id = ++this.calls
    const meta: CallMeta = { client, typedIn, asks: approve && id }
    this.inFlight.set(id, approve)
    try {
      const result = await this.client.request(
        { method: 'tools/call', params: { name, arguments: args, _meta: { [META]: meta } } },
        {
          signal,
          timeout: NO_TIMEOUT_MS,
          onprogress: onProgress && (({ progress, total }) => onProgress(progress, total)),
        },
      )
      return fromJoinedResult(result)
    } finally {
      this.inFlight.delete(id)
    }
  }

  /** The server cancels the calls of a client that leaves. */
  close(): void {
    this.socket.destroy()
  }

  private async list(): Promise<void> {
    const listed = await this.client.request({ method: 'tools/list' }, { timeout: PATIENCE_MS })
    const bench = listed._meta?.[META] as BenchMeta
    this.policyDigest = bench.policyDigest
    this.onListed({ tools: listed.tools.map(fromJoinedTool), plugins: bench.plugins })
  }
}
