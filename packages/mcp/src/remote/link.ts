import type { Duplex } from 'node:stream'
import {
  type Caller,
  type CallOptions,
  ClawError,
  type PluginReport,
  type ToolInfo,
  type ToolResult,
} from '@claw/core'
import type { CallToolResult, ListToolsResult, Result } from '@modelcontextprotocol/server'
import { LineTransport } from '../line-transport.js'
import { fromJoinedResult } from '../results.js'
import { fromJoinedTool, IMPLEMENTATION, META } from '../wire.js'
import { FileLender } from './file-lender.js'
import { Heartbeat } from './heartbeat.js'
import {
  type BenchMeta,
  type CallMeta,
  type Digests,
  JOINED_CLIENT,
  REVISION,
  type Welcome,
} from './protocol.js'
import { Rpc } from './rpc.js'

/** How long a cancelled call waits for its answer, which says what it had done and read. */
const CANCEL_GRACE_MS = 1000

export interface Listing {
  tools: ToolInfo[]
  plugins: PluginReport[]
  idle?: boolean
}

interface Progress {
  progressToken: number
  progress: number
  total?: number
}

/** One connection to one server. Once it is closed, every request rejects. */
export class Link {
  /** Of what the server enforces. */
  digests: Digests = {}
  /** Names the server's process. Absent if it is of 0.1.0. */
  epoch?: string
  private readonly rpc: Rpc
  private readonly heartbeat: Heartbeat
  private readonly lender = new FileLender()
  private readonly inFlight = new Map<unknown, CallOptions>()
  private readonly followed = new Map<string, () => void>()

  constructor(
    private readonly stream: Duplex,
    private readonly onListed: (listing: Listing) => void,
  ) {
    this.rpc = new Rpc(new LineTransport(stream, (line) => stream.write(line), Infinity), {
      ...this.lender.handlers,
      'elicitation/create': async ({ message, _meta }: Result & { message: string }) => {
        const answer = await this.inFlight.get(_meta?.[META])?.approve?.(message)
        return { action: 'accept', content: { approve: answer === true } }
      },
      'notifications/progress': ({ progressToken, progress, total }: Progress) =>
        this.inFlight.get(progressToken)?.onProgress?.(progress, total),
      'notifications/tools/list_changed': () => this.list(),
    })
    this.heartbeat = new Heartbeat(
      () => this.request('ping'),
      () => this.close(),
    )
    // An error is followed by `close`.
    stream.on('error', () => {})
    for (const event of ['end', 'close']) stream.once(event, () => this.close())
  }

  get isClosed(): boolean {
    return this.stream.destroyed
  }

  async open(): Promise<void> {
    if (this.isClosed) throw new ClawError('disconnected', 'the connection has ended.')
    const { _meta } = await this.heartbeat.during(
      this.request('initialize', {
        protocolVersion: REVISION,
        capabilities: { elicitation: { form: {} } },
        clientInfo: { ...IMPLEMENTATION, name: JOINED_CLIENT },
      }),
    )
    const welcome = _meta?.[META] as Welcome | undefined
    this.epoch = welcome?.epoch
    this.heartbeat.setServerTime(welcome?.now)
    this.rpc.notify('notifications/initialized')
    await this.list()
  }

  /** The call is on the stream by the time this returns. */
  async call(name: string, args: object, options: CallOptions): Promise<ToolResult> {
    const { client, typedIn, lock, quiet, caller, files, approve, signal, onProgress } = options
    const id = this.rpc.nextId()
    const meta: CallMeta = {
      ...{ client, typedIn, lock, quiet },
      asks: approve && id,
      files: files && id,
      caller: this.follow(caller),
      operator: caller?.operator,
      expires: this.heartbeat.deadline,
    }
    const _meta = { [META]: meta, progressToken: onProgress && id }
    this.inFlight.set(id, options)
    if (files) this.lender.loans.set(id, { files, args })
    options.discarded?.addEventListener('abort', () =>
      this.rpc.notify('notifications/cancelled', { requestId: id }),
    )
    let result: ToolResult | undefined
    try {
      const answer = this.request<CallToolResult>(
        'tools/call',
        { name, arguments: args, _meta },
        id,
      )
      result = fromJoinedResult(await this.wait(answer, signal, id))
      return result
    } finally {
      this.inFlight.delete(id)
      // A job goes on using its files after the call that started it.
      if (result?.data.job === undefined) this.lender.loans.delete(id)
    }
  }

  /** A request that the server may hold for long, and that `signal` abandons. */
  poll<Answer>(method: string, params: object, signal: AbortSignal): Promise<Answer> {
    return this.wait(this.rpc.request<Answer>(method, params), signal)
  }

  async list(): Promise<void> {
    const listed = await this.heartbeat.during(this.request<ListToolsResult>('tools/list'))
    const { plugins, idle, ...digests }: BenchMeta = Object(listed._meta?.[META])
    this.digests = digests
    this.onListed({ tools: listed.tools.map(fromJoinedTool), plugins, idle })
  }

  /** The server cancels the calls of a client that leaves. */
  close(): Promise<void> {
    this.stream.destroy()
    this.rpc.close()
    for (const forget of this.followed.values()) forget()
    return this.lender.closeAll()
  }

  private async request<Answer extends Result>(method: string, params?: object, id?: number) {
    const answer = await this.rpc.request<Answer>(method, params, id)
    this.heartbeat.setServerTime(answer._meta?.now)
    return answer
  }

  /** Waits for an answer until `signal` aborts. A call is then cancelled, and may still answer. */
  private wait<Answer>(answer: Promise<Answer>, signal?: AbortSignal, call?: number) {
    if (!signal) return this.heartbeat.during(answer)
    let timer: NodeJS.Timeout | undefined
    let cancel: () => void
    const waiting = new Promise<Answer>((resolve, reject) => {
      cancel = () => {
        if (call) this.rpc.notify('notifications/cancelled', { requestId: call })
        const error = new ClawError('cancelled', 'the call was cancelled.')
        timer = setTimeout(reject, call && this.epoch ? CANCEL_GRACE_MS : 0, error)
      }
      answer.then(resolve, reject)
      if (signal.aborted) cancel()
      else signal.addEventListener('abort', cancel)
    })
    return this.heartbeat.during(waiting).finally(() => {
      clearTimeout(timer)
      signal.removeEventListener('abort', cancel)
    })
  }

  /** Tells the server when this caller leaves. One that cannot leave counts as the client itself. */
  private follow(caller?: Caller): string | undefined {
    if (!caller?.left) return undefined
    const { id, left } = caller
    if (this.followed.has(id)) return id
    const forget = () => {
      left.removeEventListener('abort', forget)
      this.followed.delete(id)
      this.rpc.notify('claw/left', { caller: id })
    }
    left.addEventListener('abort', forget)
    this.followed.set(id, forget)
    return id
  }
}
