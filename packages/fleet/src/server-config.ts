import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { ClawError } from '@claw/core'
import { nkeys } from '@nats-io/transport-node'
import { TOPICS } from './messages.js'
import {
  ALL,
  ANY,
  checkName,
  claimsOn,
  fromBench,
  matching,
  newsOf,
  type Role,
  toBench,
} from './subjects.js'

export interface ServerConfigOptions {
  benches: string[]
  users?: string[]
  operators?: string[]
  /** The folder of key files, one for each name. Those that are missing are made. */
  keys: string
  /** `HOST:PORT`. By default `0.0.0.0:4222`. */
  listen?: string
  /** The server's certificate and its key. With them, every client must use TLS. */
  tls?: { cert: string; key: string }
}

interface Rights {
  publish: string[]
  subscribe: string[]
}

const rightsOfUser = (user: string, roles: Role[]): Rights => ({
  publish: roles.map((role) => toBench(matching({ role, user }))),
  subscribe: [...roles.map((role) => fromBench(matching({ role, user }))), newsOf('*')],
})

const rightsOfBench = (bench: string): Rights => ({
  publish: [
    fromBench(matching({ bench })),
    newsOf(bench),
    claimsOn(bench),
    toBench(matching({ bench: ANY, role: 'bench', user: bench, topic: TOPICS.roster })),
  ],
  subscribe: [
    ...[bench, ALL, ANY].map((to) => toBench(matching({ bench: to }))),
    newsOf('*'),
    claimsOn(bench),
    fromBench(matching({ role: 'bench', user: bench })),
  ],
})

/** The public half of a login's key. The secret half stays in its file. */
function publicKeyOf(folder: string, name: string): string {
  const file = join(folder, `${name}.nk`)
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    if (!existsSync(file)) {
      const seed = `${Buffer.from(nkeys.createUser().getSeed())}\n`
      writeFileSync(file, seed, { mode: 0o600, flag: 'wx' })
    }
    return nkeys.fromSeed(Buffer.from(readFileSync(file, 'utf8').trim())).getPublicKey()
  } catch (error) {
    const fix = 'Check the folder, or delete the file to get a new key.'
    throw new ClawError('invalid_config', `${file}: ${(error as Error).message}. ${fix}`)
  }
}

function quote(text: string): string {
  if (/\p{Cc}/u.test(text)) {
    throw new ClawError('invalid_argument', `${JSON.stringify(text)} has a control character.`)
  }
  return JSON.stringify(text)
}

function checkNames({ benches, users = [], operators = [] }: ServerConfigOptions): void {
  if (benches.length === 0 || users.length + operators.length === 0) {
    throw new ClawError('invalid_argument', 'name at least one bench, and one user or operator.')
  }
  for (const bench of benches) checkName('bench', bench)
  for (const user of [...users, ...operators]) checkName('user', user)
  const seen = new Set<string>()
  for (const name of [...benches, ...users, ...operators]) {
    // Some file systems ignore case, and the two would then share a key.
    if (seen.has(name.toLowerCase())) {
      throw new ClawError('invalid_argument', `${name} is named twice. Each login has one role.`)
    }
    seen.add(name.toLowerCase())
  }
}

/** A config for nats-server, in which each login can use only its own name. It holds no secret. */
export function createServerConfig(options: ServerConfigOptions): string {
  const { benches, users = [], operators = [], keys, listen = '0.0.0.0:4222', tls } = options
  checkNames(options)
  const port = /^(?:[\w.-]+|\[[\da-f:]+\]):(\d{1,5})$/i.exec(listen)?.[1]
  if (!port || Number(port) > 65_535) {
    throw new ClawError('invalid_argument', 'write where to listen like 0.0.0.0:4222.')
  }
  const secure = tls
    ? `tls { cert_file: ${quote(resolve(tls.cert))}, key_file: ${quote(resolve(tls.key))} }`
    : '# Traffic is not encrypted. Add --tls-cert and --tls-key unless you trust the network.'
  const list = (subjects: string[]) => `[${subjects.map(quote).join(', ')}]`
  const login = (role: string, name: string, { publish, subscribe }: Rights) => `
      # ${role} ${name}
      { nkey: ${publicKeyOf(keys, name)}, permissions: {
        publish: ${list(publish)}
        subscribe: ${list(subscribe)}
      } }`
  const logins = [
    ...benches.map((name) => login('bench', name, rightsOfBench(name))),
    ...users.map((name) => login('user', name, rightsOfUser(name, ['caller']))),
    ...operators.map((name) => login('operator', name, rightsOfUser(name, ['caller', 'operator']))),
  ]
  return `# Written by \`claw fleet config\`. Run it again to add or remove a login.
listen: ${quote(listen)}
${secure}
ping_interval: "10s"
authorization { timeout: 10 }

accounts {
  CLAW {
    users: [${logins.join('')}
    ]
  }
}`
}
