import { setTimeout as sleep } from 'node:timers/promises'
import { type Claw, ClawError, type ToolResult } from '@claw/core'
import { locateBench } from '@claw/runtime'
import { benchOptions, isRemote, joinBench, joinOptions, remoteEnv } from './bench.js'
import { fleetOf, type Labels, loadFleet, needFleet } from './fleet.js'
import { interrupted } from './lifetime.js'
import { AS_OPERATOR, combine } from './operator.js'
import { note } from './output.js'
import type { GlobalFlags } from './program.js'
import { serveBench } from './serving.js'

/** A holder that is suspended or cut off loses its lock after this long. */
const TTL_MS = 60_000
const RENEW_MS = 10_000
const RETRY_MS = 100
const START_TRIES = 50

export interface LockRequest {
  devices?: string[]
  waitMs: number
  /** Takes any bench of the fleet that has these. */
  labels?: Labels
}

export interface HeldLock {
  /** What a command needs in its environment to reach the same bench, under this lock. */
  env: Record<string, string | undefined>
  /** Resolves to the failure, if the lock ends before it is released. */
  lost: Promise<ToolResult>
  /** Stops the devices, and frees them. Resolves to a failure if the lock had ended by then. */
  release(): Promise<ToolResult | undefined>
}

interface OpenBench {
  claw: Claw
  /** This process is the server. */
  isOwn: boolean
  close(): Promise<void>
}

const client = `lock#${process.pid}`

/** Of several commands that start at once, one becomes the server and the others join it. */
async function joinOrServe(flags: GlobalFlags): Promise<OpenBench> {
  for (let tries = 1; ; tries++) {
    try {
      const claw = await joinBench(flags)
      if (claw) return { claw, isOwn: false, close: () => claw.close() }
      return { ...(await serveBench(flags)), isOwn: true }
    } catch (error) {
      const isRace = ['busy', 'disconnected'].includes(ClawError.from(error).code)
      if (!isRace || isRemote(flags) || tries === START_TRIES) throw error
      await sleep(RETRY_MS)
    }
  }
}

async function countLocks(claw: Claw): Promise<number> {
  const { data } = await claw.call('operator/who', {}, { ...AS_OPERATOR, quiet: true })
  return Array.isArray(data.locks) ? data.locks.length : 0
}

/** Keeps a lock that `device_lock` has granted on this bench. */
export function holdLock(
  { claw, isOwn, close }: OpenBench,
  { lock, devices }: { lock: string; devices: string[] },
  env: HeldLock['env'],
): HeldLock {
  const call = (tool: string, args = {}) => claw.call(tool, args, { client, lock })
  const renew = () => call('device_lock', { devices, ttl_ms: TTL_MS })
  let timer: NodeJS.Timeout
  const lost = new Promise<ToolResult>((resolve) => {
    timer = setInterval(async () => {
      const result = await renew()
      if (!result.success) resolve(result)
    }, RENEW_MS)
  })

  async function unlock(): Promise<ToolResult | undefined> {
    // If the lock has ended, a stop would hit the next holder's work.
    const held = await renew()
    // Inside another `claw lock`, the lock stays that one's.
    if (!held.success || lock === process.env.CLAW_LOCK) return held
    // Closing ends the lock too, and before a waiter can get a bench that is about to close.
    if (isOwn && (await countLocks(claw)) <= 1) return undefined
    const stops = await Promise.all(devices.map((device) => call('device_stop', { device })))
    const result = combine([...stops, await call('device_unlock')])
    if (isOwn) note('Serving the bench until the other locks end.')
    while (isOwn && !interrupted.aborted && (await countLocks(claw)) > 0) await sleep(RETRY_MS)
    return result
  }

  return {
    env: { ...env, CLAW_LOCK: lock },
    lost,
    async release() {
      clearInterval(timer)
      const result = await unlock().finally(close)
      return result?.success ? undefined : result
    },
  }
}

async function takeAnyBench(
  flags: GlobalFlags,
  request: LockRequest & { labels: Labels },
  env: HeldLock['env'],
): Promise<HeldLock> {
  needFleet('--label', flags)
  if (flags.bench !== undefined) {
    throw new ClawError('invalid_argument', 'give either --label or --bench.')
  }
  const { lockAnyBench } = await loadFleet()
  const options = { ...(await joinOptions(flags)), config: flags.config, signal: interrupted }
  const { bench, claw, ...lock } = await lockAnyBench({
    ...options,
    ...request,
    client,
    ttlMs: TTL_MS,
  })
  note(`Locked bench ${bench}.`)
  return holdLock({ claw, isOwn: false, close: claw.close }, lock, { ...env, CLAW_BENCH: bench })
}

/** The variables that lead another process to the bench that the flags name. */
async function benchEnv(flags: GlobalFlags): Promise<HeldLock['env']> {
  const { only, twin } = await benchOptions(flags)
  return {
    ...remoteEnv(flags),
    CLAW_CONFIG: locateBench(flags.config).configFile,
    CLAW_LOCK_SIM: twin ? 'twin' : only?.map(({ name }) => name).join(),
  }
}

/** Locks devices of the bench that the flags name, and serves that bench if nothing else does. */
export async function takeLock(flags: GlobalFlags, request: LockRequest): Promise<HeldLock> {
  const { devices, waitMs, labels } = request
  const endMs = performance.now() + waitMs
  const env = await benchEnv(flags)
  if (labels) return takeAnyBench(flags, { ...request, labels }, env)
  const fleet = fleetOf(flags)
  if (fleet && !fleet.bench) {
    throw new ClawError(
      'invalid_argument',
      'say which bench, with --label KEY=VALUE or --bench NAME.',
    )
  }
  for (;;) {
    const bench = await joinOrServe(flags)
    const wait_ms = Math.max(0, Math.ceil(endMs - performance.now()))
    const args = { devices, ttl_ms: TTL_MS, wait_ms }
    const result = await bench.claw.call('device_lock', args, { client, signal: interrupted })
    if (result.success) return holdLock(bench, result.data as Parameters<typeof holdLock>[1], env)
    await bench.close()
    // The server may have been another `claw lock`, whose command has ended.
    const hasGone = ['cancelled', 'disconnected'].includes(result.code) && !interrupted.aborted
    if (hasGone) continue
    const error = result.error.replace(/To wait for it, .*/s, 'To wait for it, add --wait 10m.')
    throw new ClawError(result.code, error, result.data)
  }
}
