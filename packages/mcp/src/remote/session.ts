import type { Duplex } from 'node:stream'
import { type CallOptions, type Claw, ClawError, type ToolResult } from '@claw/core'
import type { CallToolRequest, RequestId } from '@modelcontextprotocol/server'
import { writeWithBackPressure } from '../back-pressure.js'
import { createLeaving } from '../leaving.js'
import { serverTransport } from '../line-transport.js'
import { throttleProgress } from '../progress.js'
import { RecentRequests } from '../recent-requests.js'
import { toFailure, toJoinedResult } from '../results.js'
import { cleanName, IMPLEMENTATION, isYes, META, toForm, toJoinedTool } from '../wire.js'
import { Callers } from './callers.js'
import { EventFeed } from './event-feed.js'
import { borrowFiles } from './file-borrower.js'
import {
  type BenchMeta,
  type CallMeta,
  type Digests,
  type EventsRequest,
  JOINED_CLIENT,
  REVISION,
  type Welcome,
} from './protocol.js'
import { Rpc } from './rpc.js'

/** Who is at the other end of a stream, as the transport has established it. */
export interface StreamPeer {
  /** Different for each connection, such as `nats17`. */
  id: string
  /** The account that the transport authenticated. It goes in the log. */
  user?: string
  /** May make an operator's calls, poll quietly, and read events. */
  operator?: boolean
}

export interface SessionPeer extends StreamPeer {
  /** Given only for this user's own programs, whose names and `typedIn` are then believed. */
  local?: Digests
  isIdle?(): boolean
}

const NOT_AN_OPERATOR =
  "only an operator may read a bench's events over a network. Connect with an operator's token or account."
const TOO_LATE =
  'the call reached the bench after its caller would have given up, so it was not run. Try again.'

/** Serves one joined client until the stream closes, which cancels its calls. */
export class Session {
  private readonly rpc: Rpc
  private readonly callers: Callers
  private readonly running = new Map<RequestId, AbortController>()
  private readonly recent = new RecentRequests()
  private readonly ended = createLeaving()

  constructor(
    private readonly claw: Claw,
    stream: Duplex,
    private readonly peer: SessionPeer,
  ) {
    const feed = EventFeed.of(claw)
    this.callers = new Callers(peer)
    const transport = serverTransport(stream, writeWithBackPressure(stream, stream))
    transport.oncancelled = this.recent.cancel
    transport.onabandoned = (id = '') => {
      const error = new ClawError('cancelled', 'the call was cancelled before it started.')
      transport.send({ jsonrpc: '2.0', id, result: toJoinedResult(toFailure(error)) })
    }
    this.rpc = new Rpc(transport, {
      initialize: () => ({
        protocolVersion: REVISION,
        capabilities: { tools: { listChanged: true } },
        serverInfo: IMPLEMENTATION,
        _meta: { [META]: { epoch: feed.epoch, now: Date.now() } satisfies Welcome },
      }),
      ping: () => ({ _meta: { now: Date.now() } }),
      'tools/list': () => this.list(),
      'tools/call': async (params: CallToolRequest['params'], id) => {
        const answer = toJoinedResult(await this.call(params, id).catch(toFailure))
        return { ...answer, _meta: { ...answer._meta, now: Date.now() } }
      },
      'notifications/cancelled': ({ requestId }: { requestId: RequestId }) =>
        this.running.get(requestId)?.abort(),
      'claw/left': ({ caller }: { caller: string }) => this.callers.leave(cleanName(caller)),
      'claw/events': (request: EventsRequest) => {
        if (!peer.operator) throw new ClawError('denied', NOT_AN_OPERATOR)
        return feed.next(request, this.ended.signal)
      },
    })
    const unlisten = claw.onToolsChanged(() => this.rpc.notify('notifications/tools/list_changed'))
    // An error is followed by `close`, and costs only this client.
    stream.on('error', () => {}).once('end', () => stream.destroy())
    stream.once('close', () => {
      unlisten()
      this.end()
    })
  }

  private list() {
    const { policyDigest, settingsDigest } = this.peer.local ?? {}
    const idle = this.peer.isIdle?.()
    const bench: BenchMeta = { plugins: this.claw.plugins(), policyDigest, settingsDigest, idle }
    return { tools: this.claw.tools().map(toJoinedTool), _meta: { [META]: bench } }
  }

  private async call(params: CallToolRequest['params'], id: RequestId): Promise<ToolResult> {
    const meta: CallMeta = Object(params._meta?.[META])
    const isLate = meta.expires !== undefined && Date.now() > meta.expires
    if (isLate && params.name !== 'device_stop') throw new ClawError('timeout', TOO_LATE)

    const controller = new AbortController()
    const progressToken = params._meta?.progressToken
    const options: CallOptions = { ...this.grant(meta), signal: controller.signal }
    options.discarded = this.recent.add(id, controller)
    if (progressToken !== undefined) {
      options.onProgress = throttleProgress((progress, total) =>
        this.rpc.notify('notifications/progress', { progressToken, progress, total }),
      )
    }
    this.running.set(id, controller)
    try {
      return await this.claw.call(params.name, params.arguments ?? {}, options)
    } finally {
      this.running.delete(id)
      // A stop that arrived as its client left has brought that caller back.
      if (this.ended.signal.aborted) this.callers.leaveAll()
    }
  }

  /** The options that the client asked for, as far as this connection is entitled to them. */
  private grant(meta: CallMeta): CallOptions {
    const { local, operator = false } = this.peer
    const name = meta.caller === undefined ? undefined : cleanName(meta.caller)
    return {
      caller: this.callers.get(name, operator && meta.operator === true),
      client: this.nameClient(meta.client),
      typedIn: local && meta.typedIn,
      lock: typeof meta.lock === 'string' ? meta.lock : undefined,
      // A quiet read is not logged, and a caller must not be able to hide.
      quiet: operator && meta.quiet === true ? true : undefined,
      approve: meta.asks === undefined ? undefined : (question) => this.ask(question, meta.asks),
      files: meta.files === undefined ? undefined : borrowFiles(this.rpc, meta.files),
    }
  }

  /** A name from the network is marked, so that it cannot pass for a local or another user's. */
  private nameClient(claimed: string | undefined): string {
    const { id, user = 'remote', local } = this.peer
    const name = claimed ?? `${JOINED_CLIENT}#${id}`
    return local ? name : `${cleanName(name)}@${user}`
  }

  private ask(question: string, call: number | undefined): Promise<boolean> {
    return this.rpc
      .request('elicitation/create', { ...toForm(question), _meta: { [META]: call } })
      .then(isYes, () => false)
  }

  private end(): void {
    for (const call of this.running.values()) call.abort()
    this.callers.leaveAll()
    this.ended.abort()
    this.rpc.close()
  }
}
