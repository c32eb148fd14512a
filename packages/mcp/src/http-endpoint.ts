import { randomUUID } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { type Claw, ClawError, limits } from '@claw/core'
import {
  NodeStreamableHTTPServerTransport as Session,
  toNodeHandler,
  toWebRequest,
} from '@modelcontextprotocol/node'
import {
  createMcpHandler,
  isInitializeRequest,
  isLegacyRequest,
  isSpecType,
} from '@modelcontextprotocol/server'
import { isAtPath, PATH, refuse } from './http-guard.js'
import { createLeaving } from './leaving.js'
import { TOO_LARGE } from './line-transport.js'
import { RecentRequests } from './recent-requests.js'
import type { ResultForm } from './results.js'
import { createLastingServer, createServer } from './server.js'
import { SuspendedCalls } from './suspended-calls.js'
import { dropNullArguments } from './wire.js'

/** Few clients end their session, so the one unused for longest makes way. */
const MAX_SESSIONS = 256

/**
 * Revision 2026-07-28 has no sessions. Older clients get one each, without which they could not
 * cancel, be asked, or be told that the tools changed.
 */
export function createEndpoint(claw: Claw, results?: ResultForm) {
  const suspended = new SuspendedCalls()
  const stateless = createMcpHandler(
    () => createServer(claw, { tag: 'http', results }, suspended),
    {
      legacy: 'reject',
    },
  )
  const serveStateless = toNodeHandler(stateless)
  const stopListening = claw.onToolsChanged(() => stateless.notify.toolsChanged())
  const sessions = new Map<string, Session>()
  const recentOf = new WeakMap<Session, RecentRequests>()
  let opened = 0

  /** A session counts only once it is initialized, so a refused request displaces no other. */
  async function openSession(): Promise<Session> {
    const id = randomUUID()
    const leaving = createLeaving()
    const session: Session = new Session({
      sessionIdGenerator: () => id,
      async onsessioninitialized() {
        sessions.set(id, session)
        if (sessions.size > MAX_SESSIONS) await sessions.values().next().value?.close()
      },
    })
    session.onclose = () => {
      sessions.delete(id)
      leaving.abort()
    }
    const recent = new RecentRequests()
    recentOf.set(session, recent)
    const peer = { tag: `http${++opened}`, left: leaving.signal, recent, results }
    await createLastingServer(claw, peer).connect(session)
    return session
  }

  function findSession(id: string): Session | undefined {
    const session = sessions.get(id)
    if (session && sessions.delete(id)) sessions.set(id, session)
    return session
  }

  async function route(request: IncomingMessage, response: ServerResponse) {
    if (!isAtPath(request)) {
      return refuse(response, 404, `MCP is served at ${PATH}.`)
    }
    const read = await toWebRequest(request, undefined, { maxRequestBodySize: limits.requestBytes })
    const body = request.method === 'POST' ? dropNullArguments(await read.json()) : undefined
    if (!(await isLegacyRequest(read, body))) return serveStateless(request, response, body)

    const id = request.headers['mcp-session-id']
    const session = isInitializeRequest(body) ? await openSession() : findSession(String(id))
    if (!session) return refuse(response, id ? 404 : 400, 'No such session. Initialize a new one.')
    // A cancelled call is never answered, so nothing else would end its stream.
    if (isSpecType.CancelledNotification(body) && body.params.requestId !== undefined) {
      session.closeSSEStream(body.params.requestId)
      recentOf.get(session)?.cancel(body.params.requestId)
    }
    try {
      await session.handleRequest(request, response, body)
    } finally {
      if (!session.sessionId) await session.close()
    }
  }

  return {
    handle(request: IncomingMessage, response: ServerResponse): void {
      route(request, response).catch((error) => {
        if (response.headersSent) response.destroy()
        else if (error?.status === 413) refuse(response, 413, TOO_LARGE)
        else refuse(response, 400, `Send one JSON-RPC object. ${ClawError.from(error).message}`)
      })
    },
    async close(): Promise<void> {
      stopListening()
      suspended.refuseAll()
      await Promise.all([stateless, ...sessions.values()].map((each) => each.close()))
    },
  }
}
