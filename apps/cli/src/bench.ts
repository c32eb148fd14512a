import { setImmediate } from 'node:timers/promises'
import { type Claw, ClawError } from '@claw/core'
import { join } from '@claw/mcp'
import { boot } from '@claw/runtime'
import { fleetOf, loadFleet } from './fleet.js'
import { keepTimersRunning, untilInterrupted } from './lifetime.js'
import { note, warn } from './output.js'
import { type GlobalFlags, lockedSimulation } from './program.js'

interface Use {
  /** The command lives on to guard its outputs, and closing drives the safe state. */
  stays?: boolean
  /** Joins even a server whose policy is out of date, which then takes only a stop. */
  allowStale?: boolean
  /** Joins whatever the server's policy, and also joins a lone `claw mcp`. */
  operator?: boolean
  /** Other processes will join this one. */
  served?: boolean
  /** Takes the bench's warnings, which otherwise go to stderr. */
  onWarning?(message: string): void
}

/** What `boot` and `identifyBench` take after the config, for these flags. */
export async function benchOptions({ sim, twin }: GlobalFlags) {
  const simulated = sim
    ? await Promise.all([import('@claw/sim'), import('@claw/chips')])
    : undefined
  return {
    only: simulated?.map((module) => module.default),
    twin: twin && !sim,
    install: import.meta.url,
    onWarning: warn,
  }
}

/** The URL of the remote bench that the flags or the environment name. */
export function remoteOf({ server, nats, sim, twin }: GlobalFlags): string | undefined {
  if (sim || twin || nats !== undefined) return undefined
  // An unset variable in a script must not turn a remote command into a local one.
  if (server?.trim() === '') throw new ClawError('invalid_argument', '--server needs a URL.')
  return server ?? (process.env.CLAW_SERVER?.trim() || undefined)
}

export const isRemote = (flags: GlobalFlags): boolean => Boolean(remoteOf(flags) ?? fleetOf(flags))

/** The variables that lead another process to the remote bench that the flags name. */
export function remoteEnv(flags: GlobalFlags): Record<string, string | undefined> {
  const { nats, bench } = fleetOf(flags) ?? {}
  return { CLAW_SERVER: remoteOf(flags), CLAW_NATS: nats, CLAW_BENCH: bench }
}

/** What `join` takes after the config, for these flags. */
export async function joinOptions(flags: GlobalFlags) {
  // Here, a missing package is explained with the command that installs it.
  if (fleetOf(flags)) await loadFleet()
  // The flags already include what `claw lock` passed on.
  const env = { ...process.env, ...remoteEnv(flags), CLAW_LOCK_SIM: undefined }
  return { ...(await benchOptions(flags)), env }
}

/** The bench that the flags name, held by this process. */
export async function bootBench(
  flags: GlobalFlags,
  { stays, served, onWarning = warn }: Use = {},
): Promise<Claw> {
  keepTimersRunning()
  const onUnsafe = () => {
    process.exitCode ||= 1
  }
  const options = { oneShot: !stays, served, onWarning, onUnsafe }
  return boot(flags.config, { ...(await benchOptions(flags)), ...options })
}

/** The bench that the flags name, if a server holds it. */
export const joinBench = async (flags: GlobalFlags, { allowStale, operator }: Use = {}) =>
  join(flags.config, { ...(await joinOptions(flags)), allowStale, operator })

const LOCK_IS_ELSEWHERE =
  'CLAW_LOCK is set, but no server holds this bench, so that lock has ended or is for another bench. Run this command under a new `claw lock`, with the same config.'

/** A command under a lock may still start a simulation other than the locked one. */
function needsLockedBench({ sim, twin }: GlobalFlags): boolean {
  if (!process.env.CLAW_LOCK?.trim()) return false
  return !(sim || twin) || lockedSimulation() === (sim ? 'sim' : 'twin')
}

/** The bench for a command. `served` says that a server holds it, and this process has joined. */
export async function openBench(
  flags: GlobalFlags,
  use: Use = {},
): Promise<{ claw: Claw; served: boolean }> {
  const joined = await joinBench(flags, use)
  if (joined) return { claw: joined, served: true }
  if (needsLockedBench(flags)) throw new ClawError('denied', LOCK_IS_ELSEWHERE)
  return { claw: await bootBench(flags, use), served: false }
}

/** Closing waits for timed outputs, and an interrupt cuts those short with a stop. */
async function closeOneShot(claw: Claw): Promise<void> {
  const closing = claw.close().then(() => 'closed')
  // With no timed output, the bench takes no more calls by the next turn of the event loop.
  if (await Promise.race([closing, untilInterrupted().then(() => setImmediate())])) return
  const stop = await claw.call('device_stop', {}, { client: 'cli' })
  if (stop.success) note('The timed output was cut short, and claw drove the safe state.')
  else if (stop.code !== 'cancelled') warn(stop.error)
  if (stop.success || stop.code !== 'cancelled') process.exitCode ||= 1
  await closing
}

/** Opens the bench for `work`, and closes it whatever happens. */
export async function withBench<T>(
  flags: GlobalFlags,
  use: Use,
  work: (claw: Claw, served: boolean) => T | Promise<T>,
): Promise<T> {
  const { claw, served } = await openBench(flags, use)
  try {
    return await work(claw, served)
  } finally {
    await (served || use.stays ? claw.close() : closeOneShot(claw))
  }
}

/** Boots the bench for one call or two, and joins no other process. */
export async function withOwnBench<T>(flags: GlobalFlags, work: (claw: Claw) => Promise<T>) {
  const claw = await bootBench(flags)
  return work(claw).finally(() => closeOneShot(claw))
}
