// A NATS message has no sender, so every subject holds the names of both ends. The server's
// permissions bind each login to its own name, and nothing in a message's body says who sent it.
import { ClawError } from '@claw/core'

const ROOT = 'claw.v1'

/** In place of a bench's name: every bench, or any one. No name can have a tilde. */
export const ALL = '~all'
export const ANY = '~any'

/** A bench has the role `bench` when it asks its peers for the roster. */
export type Role = 'caller' | 'operator' | 'bench'

export interface Address {
  bench: string
  role: Role
  user: string
  /** One connection of that user's. */
  client: string
  /** A question, or the id of a stream. */
  topic: string
}

const tail = ({ bench, role, user, client, topic }: Address) =>
  `${bench}.${role}.${user}.${client}.${topic}`

export const toBench = (address: Address) => `${ROOT}.to.${tail(address)}`
export const fromBench = (address: Address) => `${ROOT}.from.${tail(address)}`
/** Where a bench says that it has come, changed or gone. */
export const newsOf = (bench: string) => `${ROOT}.news.${bench}`
/** Where benches with the same name find each other. */
export const claimsOn = (bench: string) => `${ROOT}.claim.${bench}`

/** For subscriptions and permissions: what is left out may be anything. */
export const matching = (parts: Partial<Address>): Address => ({
  ...{ bench: '*', role: '*' as Role, user: '*', client: '*', topic: '*' },
  ...parts,
})

export function addressOf(subject: string): Address {
  const [, , , bench = '', role, user = '', client = '', topic = ''] = subject.split('.')
  return { bench, role: role as Role, user, client, topic }
}

export const isName = (name: unknown): name is string =>
  typeof name === 'string' && /^[A-Za-z0-9][\w-]{0,63}$/.test(name)

/** A dot or a wildcard in a name would change what a subject means. */
export function checkName(kind: 'bench' | 'user', name: unknown): string {
  if (isName(name)) return name
  throw new ClawError(
    'invalid_argument',
    `${JSON.stringify(name)?.slice(0, 80)} is not a ${kind}'s name. Use up to 64 letters, digits, "-" and "_", such as ${kind === 'bench' ? 'rack1-pi3' : 'alice'}.`,
  )
}
