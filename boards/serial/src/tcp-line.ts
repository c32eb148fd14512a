import { once } from 'node:events'
import { ClawError } from '@claw/core'
import type { Line, LineListener } from './line.js'
import { parseTcp } from './tcp-address.js'

const CONNECT_MS = 3000
/** Notices a server that lost power while the connection was idle. */
const KEEP_ALIVE_MS = 5000

const CAUSES: Record<string, string> = {
  ECONNREFUSED: 'it refused the connection. Check the port number, and that the server is running',
  ENOTFOUND: 'there is no host of that name. Check its spelling',
  ABORT_ERR: `it did not answer in ${CONNECT_MS} ms. Check the address, and that the host is on`,
}

async function cannot(what: string): Promise<never> {
  throw new ClawError('unsupported', `a TCP port carries only data, so it cannot ${what}.`)
}

/** A raw TCP connection, as to ser2net, QEMU or an instrument's LAN port. */
export async function openTcpLine(url: string, listener: LineListener): Promise<Line> {
  const { host, port } = parseTcp(url)
  const { connect } = await import('node:net')
  const socket = connect({ host, port, noDelay: true })
  // Every error is followed by 'close'.
  socket.on('error', () => {})
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_MS) })
  } catch (error) {
    socket.destroy()
    const { code = '' } = error as NodeJS.ErrnoException
    const cause = CAUSES[code] ?? `${code}. Check the address and the network`
    throw new ClawError('no_device', `cannot connect to ${url}: ${cause}.`)
  }
  socket.setKeepAlive(true, KEEP_ALIVE_MS)
  socket.on('data', listener.onData).on('end', listener.onHangUp).on('close', listener.onHangUp)

  return {
    pull() {},
    write: (bytes) =>
      new Promise((resolve, reject) => {
        socket.write(bytes, (error) => (error ? reject(error) : resolve()))
      }),
    async drain() {},
    async discard() {
      // Only closing drops what Node still holds. The system sends what it has already taken.
      if (socket.writableLength > 0) socket.destroy()
    },
    set: () => cannot('set DTR or RTS, send a break or reset the target'),
    configure: () => cannot('change the line settings. Set them on the server'),
    close: async () => void socket.destroy(),
  }
}
