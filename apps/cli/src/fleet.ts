import { dirname, resolve } from 'node:path'
import { ClawError } from '@claw/core'
import type { MemberOptions } from '@claw/fleet'
import type { BenchIdentity } from '@claw/runtime'
import { loadOptional } from './optional-package.js'
import type { GlobalFlags } from './program.js'

export type Labels = Record<string, string>

export const loadFleet = () => loadOptional('A fleet', '@claw/fleet', () => import('@claw/fleet'))

/** The flag, or else its variable. An unset variable in a script must not change the bench. */
function setting(flags: GlobalFlags, flag: 'nats' | 'bench'): string | undefined {
  const given = flags[flag]?.trim()
  if (given === '') throw new ClawError('invalid_argument', `--${flag} needs a value.`)
  return given ?? (process.env[`CLAW_${flag.toUpperCase()}`]?.trim() || undefined)
}

/** The fleet that the flags or the environment name, and its one bench if they name that too. */
export function fleetOf(flags: GlobalFlags): { nats: string; bench?: string } | undefined {
  if (flags.sim || flags.twin) return undefined
  if (flags.server !== undefined && (flags.nats ?? flags.bench) === undefined) return undefined
  const [nats, bench] = [setting(flags, 'nats'), setting(flags, 'bench')]
  if (flags.server !== undefined) {
    throw new ClawError('invalid_argument', '--server does not go with --nats or --bench.')
  }
  if (nats !== undefined) return { nats, bench }
  if (flags.bench === undefined) return undefined
  throw new ClawError('invalid_argument', '--bench needs --nats URL, or CLAW_NATS.')
}

export function needFleet(what: string, flags: GlobalFlags) {
  const fleet = fleetOf(flags)
  if (fleet) return fleet
  const fix = 'Give --nats URL or set CLAW_NATS, with no --sim or --twin.'
  throw new ClawError('invalid_argument', `${what} needs a fleet. ${fix}`)
}

/** The parser of `--label`, which may be repeated. */
export function addLabel(text: string, labels: Labels = {}): Labels {
  const [, key, value] = /^([^=]+)=(.+)$/s.exec(text) ?? []
  if (key === undefined || value === undefined) {
    throw new ClawError('invalid_argument', `--label: write "${text}" like board=nucleo.`)
  }
  if (Object.hasOwn(labels, key) && labels[key] !== value) {
    throw new ClawError('invalid_argument', `--label: ${key} can have only one value.`)
  }
  return { ...labels, [key]: value }
}

/** How `claw serve` joins a fleet, if it is to. A flag beats `[fleet]`, which beats a variable. */
export function membershipOf(
  flags: GlobalFlags,
  { fleet: table = {}, configFile = '.' }: BenchIdentity,
  labels?: Labels,
): MemberOptions | undefined {
  // A simulator must never take the real bench's jobs.
  if (flags.sim || flags.twin) return undefined
  const chosen = { nats: flags.nats ?? table.nats, bench: flags.bench ?? table.bench }
  const [nats, bench] = [setting(chosen, 'nats'), setting(chosen, 'bench')]
  if (nats === undefined || bench === undefined) {
    // CLAW_NATS alone is a caller's setting.
    if ((chosen.nats ?? chosen.bench ?? labels ?? table.labels) === undefined) return undefined
    const fix = 'Give --nats URL and --bench NAME, or set both in [fleet].'
    throw new ClawError('invalid_argument', `a bench in a fleet needs a server and a name. ${fix}`)
  }
  const path = (key: 'creds' | 'ca' | 'cert' | 'key') =>
    table[key] && resolve(dirname(configFile), table[key])
  const files = { creds: path('creds'), ca: path('ca'), cert: path('cert'), key: path('key') }
  return { nats, bench, labels: { ...table.labels, ...labels }, ...files }
}
