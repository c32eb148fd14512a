import { createHash, timingSafeEqual } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { isIPv6 } from 'node:net'
import { ClawError } from '@claw/core'
import {
  localhostAllowedHostnames,
  validateHostHeader,
  validateOriginHeader,
} from '@modelcontextprotocol/server'

const SERVER_ERROR = -32000

export const PATH = '/mcp'

export const isAtPath = ({ url }: IncomingMessage): boolean =>
  url?.replace(/\/?(\?.*)?$/, '') === PATH

/** Answers with an error that is about the HTTP request, and not a call in it. */
export function refuse(response: ServerResponse, status: number, message: string): false {
  const challenge = status === 401 && { 'www-authenticate': 'Bearer' }
  response.writeHead(status, { 'content-type': 'application/json', ...challenge })
  response.end(JSON.stringify({ jsonrpc: '2.0', id: null, error: { code: SERVER_ERROR, message } }))
  return false
}

/** A name or an address as a URL has it, whether it was typed with a scheme and a port or not. */
export function toHostname(host: string): string {
  const url = host.includes('://') ? host : `http://${isIPv6(host) ? `[${host}]` : host}`
  if (URL.canParse(url)) return new URL(url).hostname
  throw new ClawError('invalid_argument', `"${host}" is not a host's name or address.`)
}

const digest = (text: string) => createHash('sha256').update(text).digest()

export interface Tokens {
  token: string
  operatorToken?: string
}

export type Verdict = { operator: boolean } | { status: number; message: string }

function checkTokens({ token, operatorToken }: Tokens): void {
  if ([token ?? '', operatorToken ?? token].some((each) => !/^[!-~]+$/.test(each))) {
    throw new ClawError('invalid_config', 'the token must be printable ASCII, with no spaces.')
  }
  if (token === operatorToken) {
    throw new ClawError('invalid_config', "the operator's token must differ from the callers'.")
  }
}

/** Returns the check that a request must pass before its body is read. */
export function createGuard(tokens: Tokens, hosts: readonly string[]) {
  checkTokens(tokens)
  const names = [...localhostAllowedHostnames(), ...hosts.map(toHostname)]

  return ({ headers, socket }: IncomingMessage): Verdict => {
    // A page can point its own name at this machine, but cannot make the address its name.
    const dialled = socket.localAddress?.replace(/^::ffff:|%.*/g, '')
    const allowed = dialled ? [...names, toHostname(dialled)] : names
    const checks = [
      validateHostHeader(headers.host, allowed),
      validateOriginHeader(headers.origin, allowed),
    ]
    for (const check of checks) {
      if (check.ok) continue
      return { status: 403, message: `${check.message}. If it is yours, serve with --allow-host.` }
    }
    const given = digest(/^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? '')
    const is = (token?: string) => token !== undefined && timingSafeEqual(given, digest(token))
    if (is(tokens.token)) return { operator: false }
    if (is(tokens.operatorToken)) return { operator: true }
    return { status: 401, message: "Send the server's token, as `Authorization: Bearer TOKEN`." }
  }
}
