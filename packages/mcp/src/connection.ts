import type { Readable } from 'node:stream'
import type { Claw } from '@claw/core'
import { serveStdio } from '@modelcontextprotocol/server/stdio'
import { createLeaving } from './leaving.js'
import { serverTransport } from './line-transport.js'
import { RecentRequests } from './recent-requests.js'
import { createLastingServer, type Peer } from './server.js'
import { SuspendedCalls } from './suspended-calls.js'

/**
 * Serves one MCP host on a stream, in whichever revision of MCP it opens with. Returns the function
 * that ends it, and cancels its calls.
 */
export function serveConnection(
  claw: Claw,
  peer: Peer,
  input: Readable,
  write: (line: string) => void,
): () => Promise<void> {
  const suspended = new SuspendedCalls()
  const leaving = createLeaving()
  const recent = new RecentRequests()
  const host = { ...peer, left: leaving.signal, recent }
  const transport = serverTransport(input, write)
  transport.oncancelled = recent.cancel
  const serving = serveStdio(
    ({ era }) => createLastingServer(claw, host, era === 'modern' ? suspended : undefined),
    { transport },
  )
  return () => {
    suspended.refuseAll()
    leaving.abort()
    return serving.close()
  }
}
