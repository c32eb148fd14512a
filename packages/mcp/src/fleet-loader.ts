import { createRequire } from 'node:module'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { type Claw, ClawError } from '@claw/core'
import type { JoinEachOptions } from './join-options.js'

const FLEET = '@claw/fleet'

interface FleetPackage {
  joinFleet(options: JoinEachOptions & { config?: string }): Promise<Claw>
}

/** The fleet is optional, and builds on this package. So it is found at run time, as a plugin is. */
export async function joinFleet(config: string | undefined, options: JoinEachOptions) {
  const { install, cwd = '.' } = options
  for (const from of [install ?? [], import.meta.url, resolve(cwd, 'script.js')].flat()) {
    const file = find(from)
    if (!file) continue
    const fleet: FleetPackage = await import(pathToFileURL(file).href)
    return fleet.joinFleet({ ...options, config })
  }
  throw new ClawError('unsupported', `CLAW_NATS is set, which needs ${FLEET}. Install it.`)
}

function find(from: string | URL): string | undefined {
  try {
    return createRequire(from).resolve(FLEET)
  } catch {
    return undefined
  }
}
