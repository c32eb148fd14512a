import { setImmediate } from 'node:timers/promises'
import type { Claw } from '@claw/core'
import { join } from '@claw/mcp'
import { boot } from '@claw/runtime'
import { untilInterrupted } from './lifetime.js'
import { note, warn } from './output.js'
import type { GlobalFlags } from './program.js'

interface Use {
  /** The command lives on to guard its outputs, and closing drives the safe state. */
  stays?: boolean
  /** Joins even a server whose policy is out of date, which then takes only a stop. */
  allowStale?: boolean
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

/** The bench that the flags name, held by this process. */
export const bootBench = async (
  flags: GlobalFlags,
  { stays, onWarning = warn }: Use = {},
): Promise<Claw> =>
  boot(flags.config, { ...(await benchOptions(flags)), oneShot: !stays, onWarning })

/** The bench that the flags name, if a server holds it. */
export const joinBench = async (flags: GlobalFlags, { allowStale }: Use = {}) =>
  join(flags.config, { ...(await benchOptions(flags)), allowStale })

/** The bench for a command. `served` says that a server holds it, and this process has joined. */
export async function openBench(
  flags: GlobalFlags,
  use: Use = {},
): Promise<{ claw: Claw; served: boolean }> {
  const joined = await joinBench(flags, use)
  return { claw: joined ?? (await bootBench(flags, use)), served: joined !== undefined }
}

/** Closing waits for timed outputs, and an interrupt cuts those short with a stop. */
async function closeOneShot(claw: Claw): Promise<void> {
  const closing = claw.close().then(() => 'closed')
  // With no timed output, the bench takes no more calls by the next turn of the event loop.
  if (await Promise.race([closing, untilInterrupted().then(() => setImmediate())])) return
  const stop = await claw.call('device_stop', {}, { client: 'cli' })
  if (stop.success) note('The timed output was cut short, and the safe state driven.')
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
