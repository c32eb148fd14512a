import { readFileSync } from 'node:fs'
import { userInfo } from 'node:os'
import { basename, extname, resolve } from 'node:path'
import { ClawError } from '@claw/core'
import {
  connect,
  credsAuthenticator,
  type NatsConnection,
  type NodeConnectionOptions,
  nkeyAuthenticator,
  nkeys,
} from '@nats-io/transport-node'
import { checkName } from './subjects.js'

/** How to reach NATS. What is left out comes from the environment variable beside it. */
export interface Login {
  /** `CLAW_NATS`: a URL, or several with commas between. It may hold `user:password@`. */
  nats?: string
  /** `CLAW_NATS_USER`. By default, the name in the URL or of the credentials. */
  user?: string
  /** `CLAW_NATS_CREDS`: a key file from `claw fleet config`, or a NATS `.creds` file. */
  creds?: string
  /** `CLAW_NATS_CA`: the certificate that the servers' must be signed by. It turns TLS on. */
  ca?: string
  /** `CLAW_NATS_CERT` and `CLAW_NATS_KEY`: a client certificate, and its key. */
  cert?: string
  key?: string
  env?: Record<string, string | undefined>
  /** Where the paths start. */
  cwd?: string
}

/** A machine that starts many jobs at once can itself be too slow for one try. */
const CONNECT_TRIES = 3

const CONNECTION: NodeConnectionOptions = {
  timeout: 5000,
  maxReconnectAttempts: -1,
  reconnectTimeWait: 250,
  reconnectJitterTLS: 250,
  // A server that goes silent is left within 8 s, while the streams through it still wait.
  pingInterval: 2000,
  maxPingOut: 3,
  // A server that restarts with a bad config must not take benches out for good.
  ignoreAuthErrorAbort: true,
}

function parseUrl(given: string): URL {
  const text = given.trim()
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (url?.hostname && /^(nats|tls):$/.test(url.protocol)) return url
  const shown = text.replace(/^(\w+:\/\/)?.*@/s, '$1')
  const fix = 'Write it like nats://hub.local:4222, or tls://hub.local:4222.'
  throw new ClawError('invalid_argument', `"${shown}" is not a NATS server's URL. ${fix}`)
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text)
  } catch {
    throw new ClawError('invalid_argument', 'write a "%" in a NATS URL as %25.')
  }
}

function read(path: string): Buffer {
  try {
    return readFileSync(path)
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    throw new ClawError('invalid_config', `cannot read ${path} (${code}). Check the path.`)
  }
}

/** A JWT has its user's name. A bare key has none, so its file is named for the user. */
function readCredentials(path: string) {
  const content = read(path)
  try {
    const claims = /BEGIN NATS USER JWT-+\s+[\w-]+\.([\w-]+)\./.exec(String(content))?.[1]
    if (claims) {
      const { name } = JSON.parse(String(Buffer.from(claims, 'base64url')))
      return { name: String(name), authenticator: credsAuthenticator(content) }
    }
    const seed = Buffer.from(String(content).trim())
    nkeys.fromSeed(seed)
    return { name: basename(path, extname(path)), authenticator: nkeyAuthenticator(seed) }
  } catch {
    const fix = 'Use a key file from `claw fleet config`, or a NATS .creds file.'
    throw new ClawError('invalid_config', `${path} holds no NATS credentials. ${fix}`)
  }
}

/** Checks a login, and reads its files. */
export function readLogin(login: Login) {
  const { env = process.env, cwd = '.' } = login
  const setting = (key: 'user' | 'creds' | 'ca' | 'cert' | 'key') =>
    login[key] ?? (env[`CLAW_NATS_${key.toUpperCase()}`]?.trim() || undefined)
  const file = <T>(key: Parameters<typeof setting>[0], use: (path: string) => T) => {
    const path = setting(key)
    return path === undefined ? undefined : use(resolve(cwd, path))
  }
  const given = login.nats ?? env.CLAW_NATS
  if (!given?.trim()) {
    throw new ClawError('invalid_argument', 'say where the fleet is, with --nats URL or CLAW_NATS.')
  }
  const urls = given.split(/,(?=\s*\w+:\/\/)/).map(parseUrl)
  const { username = '', password = '' } = urls.find((url) => url.username) ?? {}
  const credentials = file('creds', readCredentials)
  const [ca, cert, key] = (['ca', 'cert', 'key'] as const).map((each) =>
    file(each, read)?.toString(),
  )
  const needsTls = ca || cert || key || urls.some(({ protocol }) => protocol === 'tls:')
  const options: NodeConnectionOptions = {
    servers: urls.map(({ host }) => host),
    ...(password && { user: decode(username), pass: decode(password) }),
    ...(credentials && { authenticator: credentials.authenticator }),
    ...(needsTls && { tls: { ca, cert, key } }),
  }
  return { options, user: setting('user') ?? (decode(username) || credentials?.name) }
}

function explain(error: Error, servers: string): ClawError {
  if (/authorization|authentication/i.test(error.message)) {
    const fix = 'Set CLAW_NATS_CREDS to a key file that its config lists.'
    return new ClawError('permission', `NATS at ${servers} refused the login. ${fix}`)
  }
  const fix = /tls|certificate/i.test(error.message)
    ? "Check that it has TLS on, and that CLAW_NATS_CA is its certificate's signer."
    : 'Check the URL, and that nats-server is running there.'
  const cause = `cannot connect to NATS at ${servers} (${error.message}), and nothing was sent.`
  return new ClawError('disconnected', `${cause} ${fix}`)
}

export interface Connection {
  nats: NatsConnection
  user: string
}

/** Connects, and from then on connects again for as long as it takes. */
export async function logIn(login: Login, bench?: string): Promise<Connection> {
  const { options, user: named } = readLogin(login)
  const user = bench ?? checkName('user', named ?? userInfo().username.replace(/[^\w-]/g, '-'))
  for (let tries = 1; ; tries++) {
    try {
      return { nats: await connect({ ...CONNECTION, ...options, name: `claw ${user}` }), user }
    } catch (thrown) {
      const error = thrown as Error
      if (tries === CONNECT_TRIES || !/timeout/i.test(error.message)) {
        throw explain(error, String(options.servers))
      }
    }
  }
}
