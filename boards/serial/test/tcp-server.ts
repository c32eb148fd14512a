import { once } from 'node:events'
import { createServer } from 'node:net'
import { onTestFinished } from 'vitest'

/** A server on loopback that lasts for this test. */
export async function listen(onData = (_bytes, _socket) => {}) {
  const sockets = []
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.push(socket)
    socket.on('data', (bytes) => onData(bytes, socket)).on('error', () => {})
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const close = () => {
    for (const socket of sockets) socket.destroy()
    server.close()
  }
  onTestFinished(close)
  return { url: `tcp://127.0.0.1:${server.address().port}`, sockets, server, close }
}
