import { type IncomingMessage, type Server, ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import type { Claw } from '@claw/core'
import { isAtPath, PATH, refuse, type Verdict } from './http-guard.js'
import { KEEP_ALIVE_MS, UPGRADE } from './remote/protocol.js'
import { Session } from './remote/session.js'

const SWITCHING = `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: ${UPGRADE}\r\n\r\n`

/**
 * A joined client upgrades its request to one lasting connection. Its calls then stay in order,
 * and the server knows when it leaves. Returns the function that drops all such clients.
 */
export function acceptUpgrades(
  server: Server,
  claw: Claw,
  check: (request: IncomingMessage) => Verdict,
): () => void {
  const sockets = new Set<Socket>()
  let connections = 0

  server.on('upgrade', (request, socket: Socket, head) => {
    if (request.headers.upgrade !== UPGRADE) return serveWithoutUpgrade(server, request, head)
    socket.on('error', () => {})
    const verdict = isAtPath(request)
      ? check(request)
      : { status: 404, message: `The bench is served at ${PATH}.` }
    if ('status' in verdict) {
      const response = new ServerResponse(request).once('finish', () => socket.destroySoon())
      response.assignSocket(socket)
      refuse(response, verdict.status, verdict.message)
      return
    }
    sockets.add(socket.once('close', () => sockets.delete(socket)))
    socket.setKeepAlive(true, KEEP_ALIVE_MS).write(SWITCHING)
    socket.unshift(head)
    new Session(claw, socket, { id: `tcp${++connections}`, operator: verdict.operator })
  })
  return () => {
    for (const socket of sockets) socket.destroy()
  }
}

/** Some MCP hosts offer to upgrade to HTTP/2. Node has taken the request, so it is replayed. */
function serveWithoutUpgrade(server: Server, request: IncomingMessage, head: Buffer): void {
  const { method, url, httpVersion, headers, socket } = request
  const lines = Object.entries(headers)
    .filter(([name]) => name !== 'upgrade')
    .map(([name, value]) => `${name}: ${value}\r\n`)
  const replayed = `${method} ${url} HTTP/${httpVersion}\r\n${lines.join('')}\r\n`
  socket.unshift(Buffer.concat([Buffer.from(replayed, 'latin1'), head]))
  server.emit('connection', socket)
}
