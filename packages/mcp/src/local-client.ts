import type { Socket } from 'node:net'
import type { Claw } from '@claw/core'
import { writeWithBackPressure } from './back-pressure.js'
import { JOINED_CLIENT } from './remote/protocol.js'
import { Session, type SessionPeer } from './remote/session.js'

/** Serves whatever connected to the private socket: a joined client, or else an MCP host. */
export async function serveLocalClient(claw: Claw, socket: Socket, peer: SessionPeer) {
  const greeting = await peek(socket)
  if (greeting.includes(`"name":"${JOINED_CLIENT}"`)) {
    // Only this user can open the socket, and on this machine that user is an operator.
    new Session(claw, socket, { ...peer, operator: true })
    return
  }
  const { serveConnection } = await import('./connection.js')
  if (socket.destroyed) return
  const write = writeWithBackPressure(socket, socket)
  socket.once('close', serveConnection(claw, { tag: peer.id, results: 'data' }, socket, write))
}

function peek(socket: Socket): Promise<Buffer> {
  return new Promise((resolve) => {
    socket.once('data', (chunk: Buffer) => {
      socket.pause().unshift(chunk)
      resolve(chunk)
    })
  })
}
