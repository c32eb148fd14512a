import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import { type Claw, ClawError } from '@claw/core'
import type { ResultForm } from './results.js'

export interface HttpOptions {
  /** 0 takes any free port. */
  port: number
  /** What every request must carry, as `Authorization: Bearer TOKEN`. */
  token: string
  /** A joined client that has this token is an operator. An MCP host never is. */
  operatorToken?: string
  /** Overrides the form of results that is chosen from an MCP host's name. */
  results?: ResultForm
  /** The address to listen on. By default 127.0.0.1. */
  host?: string
  /** Names that `Host` and `Origin` may have, besides loopback, `host` and the address dialled. */
  allowedHosts?: readonly string[]
}

const LISTEN_ERRORS: Record<string, [ClawError['code'], string]> = {
  EADDRINUSE: ['busy', 'another program has that port. Choose another.'],
  EACCES: ['permission', 'this user may not. Choose a port above 1023.'],
}

/**
 * Serves a bench at `url`: to MCP hosts by streamable HTTP, and to `join(url)`. Close the bench
 * first and this after it.
 */
export async function serveHttp(
  claw: Claw,
  { port, host = '127.0.0.1', allowedHosts = [], results, ...tokens }: HttpOptions,
): Promise<{ url: string; close(): Promise<void> }> {
  const [{ createServer }, guard, { createEndpoint }, { acceptUpgrades }] = await Promise.all([
    import('node:http'),
    import('./http-guard.js'),
    import('./http-endpoint.js'),
    import('./http-upgrade.js'),
  ])
  const { createGuard, refuse, toHostname, PATH } = guard
  const check = createGuard(tokens, [host, ...allowedHosts])
  const endpoint = createEndpoint(claw, results)
  const server = createServer((request, response) => {
    const verdict = check(request)
    if ('status' in verdict) refuse(response, verdict.status, verdict.message)
    else endpoint.handle(request, response)
  })
  const dropJoined = acceptUpgrades(server, claw, check)
  try {
    await once(server.listen(port, host), 'listening')
  } catch (error) {
    await endpoint.close()
    const [code, reason] = LISTEN_ERRORS[(error as NodeJS.ErrnoException).code ?? ''] ?? [
      'invalid_argument',
      `${ClawError.from(error).message}. Give an address of this machine.`,
    ]
    throw new ClawError(code, `cannot listen on port ${port} of ${host}: ${reason}`)
  }

  return {
    url: `http://${toHostname(host)}:${(server.address() as AddressInfo).port}${PATH}`,
    async close() {
      server.close()
      // Lets the answers to calls that were cut short be written.
      await new Promise(setImmediate)
      await endpoint.close()
      dropJoined()
      server.closeAllConnections()
    },
  }
}
