import { createHash, randomBytes, timingSafeEqual } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import { isIPv6 } from 'node:net'
import { ClawError } from '@claw/core'

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]']
const TICKET_MS = 60_000

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  // xterm.js writes its colours as inline styles. A style can load nothing from elsewhere.
  "style-src 'self' 'unsafe-inline'",
  "font-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ')

export const SECURITY_HEADERS = new Map([
  ['content-security-policy', CONTENT_SECURITY_POLICY],
  ['x-frame-options', 'DENY'],
  ['x-content-type-options', 'nosniff'],
  ['referrer-policy', 'no-referrer'],
  ['cross-origin-resource-policy', 'same-origin'],
])

/** A name or an address as a URL has it, whether it came with a scheme and a port or not. */
export function toHostname(host: string): string | undefined {
  const url = host.includes('://') ? host : `http://${isIPv6(host) ? `[${host}]` : host}`
  return URL.canParse(url) ? new URL(url).hostname : undefined
}

const digest = (text: string) => createHash('sha256').update(text).digest()

/** Decides who may load the page, and who may use the bench through it. */
export class Guard {
  readonly #hosts: string[]
  /** When each unused ticket expires. */
  readonly #tickets = new Map<string, number>()

  constructor(
    private readonly token: string,
    hosts: readonly string[],
  ) {
    if (!/^[!-~]+$/.test(token ?? '')) {
      throw new ClawError('invalid_config', 'the token must be printable ASCII, with no spaces.')
    }
    this.#hosts = [...LOOPBACK, ...hosts].map((host) => {
      const name = toHostname(host)
      if (name) return name
      throw new ClawError('invalid_argument', `"${host}" is not a host's name or address.`)
    })
  }

  /** Returns why the request is refused, if it is. */
  check({ headers: { host = '', origin }, socket }: IncomingMessage): string | undefined {
    // Another site can point its own name at this machine, but cannot make the address its name.
    const dialled = toHostname(socket.localAddress?.replace(/^::ffff:|%.*/g, '') ?? '')
    const name = toHostname(host)
    if (!name || (name !== dialled && !this.#hosts.includes(name))) {
      return 'This host name is not allowed. If it is yours, start claw ui with --allow-host.'
    }
    // The port counts too: another program's page on this machine is another site.
    if (origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`) {
      return 'Requests from other sites are not allowed.'
    }
    return undefined
  }

  /** Stands in for the token once, within a minute. */
  issueTicket(): string {
    const ticket = randomBytes(24).toString('base64url')
    this.#tickets.set(ticket, Date.now() + TICKET_MS)
    return ticket
  }

  admits(given: string): boolean {
    const expires = this.#tickets.get(given) ?? 0
    this.#tickets.delete(given)
    return Date.now() < expires || timingSafeEqual(digest(given), digest(this.token))
  }
}
