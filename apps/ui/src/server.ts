import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { fileURLToPath } from 'node:url'
import { type Claw, ClawError, limits } from '@claw/core'
import sirv from 'sirv'
import { WebSocketServer } from 'ws'
import { Benches } from './benches.js'
import { serveConnection } from './connection.js'
import { Guard, SECURITY_HEADERS, toHostname } from './guard.js'
import { Tab } from './tab.js'

const PAGE = fileURLToPath(new URL('../dist/page', import.meta.url))
const EVERY_ADDRESS = ['0.0.0.0', '::']

export interface UiOptions {
  /** Whoever has it is an operator of the bench, so never give it to a model. */
  token: string
  /** By default, any free port. */
  port?: number
  /** The address to listen on. The default is 127.0.0.1. */
  host?: string
  /** Other names by which browsers reach this machine, such as a proxy's. */
  allowedHosts?: readonly string[]
  /** Names the bench on the page. */
  title?: string
  /** Called while a joined bench is away. Returns the one that has taken its place, if any. */
  rejoin?(): Promise<Claw | undefined>
}

export interface UiServer {
  /** The page's address. The token is in its fragment, which a browser does not send. */
  readonly url: string
  /** Opens the page in the default browser. */
  open(): Promise<void>
  /** Leaves the bench open. */
  close(): Promise<void>
}

/** Serves the web page for a bench. Rejects with `busy` if the port is in use. */
export async function serveUi(claw: Claw, options: UiOptions): Promise<UiServer> {
  const { token, port = 0, host = '127.0.0.1', allowedHosts = [], title = 'Bench' } = options
  const guard = new Guard(token, [host, ...allowedHosts])
  const serveFile = sirv(PAGE, { etag: true })
  const server = createServer((request, response) => {
    response.setHeaders(SECURITY_HEADERS)
    const refusal = guard.check(request)
    if (refusal) response.writeHead(403, { 'content-type': 'text/plain' }).end(refusal)
    else serveFile(request, response)
  })
  await once(server.listen(port, host), 'listening').catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'EADDRINUSE'
      ? new ClawError('busy', `port ${port} is in use. Choose another with --port.`)
      : new ClawError(
          'invalid_argument',
          `cannot listen on ${host}, port ${port} (${error.code}). Check --host and --port.`,
        )
  })

  const benches = new Benches(claw, options.rejoin)
  const sockets = new WebSocketServer({
    server,
    maxPayload: limits.requestBytes,
    verifyClient: ({ req }, decide) => decide(guard.check(req) === undefined, 403),
  })
  sockets.on('connection', (socket) =>
    serveConnection(socket, (hello, send) => {
      if (!guard.admits(hello.token)) return undefined
      send({ type: 'welcome', token, title, fleet: benches.isFleet, time: Date.now() })
      const { link, mirror } = benches.open(hello.bench)
      return new Tab(send, link, mirror)
    }),
  )

  const name = EVERY_ADDRESS.includes(host) ? 'localhost' : toHostname(host)
  const origin = `http://${name}:${(server.address() as AddressInfo).port}`
  const urlWith = (secret: string) => `${origin}/#token=${encodeURIComponent(secret)}`
  return {
    url: urlWith(token),
    async open() {
      const { default: open } = await import('open')
      // Other users can read a browser's command line, so the token is not put there.
      const browser = await open(urlWith(guard.issueTicket()))
      browser.on('error', () => {})
    },
    async close() {
      for (const socket of sockets.clients) socket.terminate()
      server.close().closeAllConnections()
      await benches.close()
    },
  }
}
