import { arg, ClawError, defineTool, type Host, type Tool } from '@claw/core'
import { findDeviceName, findDeviceNames } from '../device-name.js'
import { formatDuration, longMilliseconds } from '../duration.js'
import type { JobTable } from '../jobs/job-table.js'
import { ok } from '../result.js'
import type { LockTable } from './lock-table.js'

const DEFAULT_TTL_MS = 600_000

/** The runtime takes a real token out of the arguments, so whatever is left here is not one. */
const token = arg
  .string()
  .describe('From device_lock')
  .map((_, refuse) => refuse('that is not a token from device_lock, which starts with "lock-".'))
  .optional()
  .orEmpty()

/** The named devices, or else all that callers may write to. */
async function devicesToLock(host: Host, names: readonly string[]): Promise<string[]> {
  const all = host.bench.devices().map(({ name }) => name)
  const devices = names.length > 0 ? await findDeviceNames(host, names) : all
  const checks = await Promise.allSettled(devices.map((device) => host.checkWritable(device)))
  const writable = devices.filter((_, at) => checks[at]?.status === 'fulfilled')
  for (const [at, check] of checks.entries()) {
    if (check.status === 'fulfilled' || (names.length === 0 && writable.length > 0)) continue
    const { code, message } = ClawError.from(check.reason)
    throw new ClawError(code, `${devices[at]}: a lock needs write access, and ${message}`)
  }
  if (writable.length > 0) return writable
  throw new ClawError('no_device', 'there is no device to lock.')
}

export const createLockTools = (host: Host, locks: LockTable, jobs: JobTable): Tool[] => [
  defineTool({
    name: 'device_lock',
    description:
      'Keep other clients off devices until device_unlock. Call again to renew. If the time runs ' +
      'out or you disconnect, the devices are stopped.',
    parameters: arg.object({
      devices: arg.list(arg.string()).describe('Default: all').default([]),
      ttl_ms: longMilliseconds(1).default(DEFAULT_TTL_MS),
      wait_ms: longMilliseconds().default(0),
    }),
    effect: 'write',
    hints: { destructive: false },
    device: false,
    async execute(args, { origin = { client: '' }, signal, progress }) {
      if (!host.longLived) {
        throw new ClawError(
          'unsupported',
          'a lock would end with this command. Run `claw lock -- COMMAND` to hold one for a command.',
        )
      }
      let lock = locks.heldBy(origin)
      const renews = lock !== undefined && args.devices.length === 0
      const devices = renews ? [] : await devicesToLock(host, args.devices)
      lock = locks.heldBy(origin)
      if (lock) locks.extend(lock, devices, args.ttl_ms)
      else {
        // A call that shows no life for ten minutes is taken to have hung.
        const timer = setInterval(() => progress(0), 60_000)
        const request = { origin, devices, ttlMs: args.ttl_ms }
        lock = await locks
          .acquire(request, args.wait_ms, signal)
          .finally(() => clearInterval(timer))
      }
      locks.acknowledgeLoss(origin)
      const data = { lock: lock.token, ...lock.describe() }
      const use = lock.session ? 'Calls on other connections' : 'Your calls'
      return ok(
        `Locked for ${formatDuration(args.ttl_ms)}: ${data.devices.join(', ')}. ` +
          `${use} must pass "lock": "${lock.token}".`,
        data,
      )
    },
  }),

  defineTool({
    name: 'device_unlock',
    description: 'Release your lock, and cancel its jobs. Outputs stay as they are.',
    parameters: arg.object({ lock: token }),
    effect: 'read',
    hints: { destructive: false },
    device: false,
    async execute(_, { origin = { client: '' }, signal }) {
      const lock = locks.heldBy(origin)
      if (!lock) {
        const why = locks.acknowledgeLoss(origin)
        if (why === undefined) return ok('You hold no lock.', { devices: [] })
        throw new ClawError('denied', `your lock had already ended: ${why}.`, { lock_ended: true })
      }
      const own = jobs.running.filter(
        (job) =>
          job.origin &&
          lock.isHeldBy(job.origin) &&
          job.occupies.some((device) => lock.devices.has(device)),
      )
      await Promise.all(own.map((job) => job.cancel('its lock was released.', signal)))
      // If it was lost meanwhile, its devices are being made safe, and are released after that.
      if (!lock.lost) locks.release(lock)
      const devices = [...lock.devices]
      return ok(`Unlocked: ${devices.join(', ')}`, { devices })
    },
  }),

  defineTool({
    name: 'operator/unlock',
    description: "Break one device's lock, or every lock, and stop the devices.",
    parameters: arg.object({ device: arg.string().optional().orEmpty() }),
    effect: 'read',
    device: false,
    async execute({ device }) {
      const name = device === undefined ? undefined : await findDeviceName(host, device)
      const chosen = locks.all.filter((lock) => name === undefined || lock.devices.has(name))
      const broken = chosen.map((lock) => lock.describe())
      await Promise.all(chosen.map((lock) => locks.lose(lock, 'an operator broke it')))
      const lines = broken.map(
        ({ holder, devices }) => `Broke the lock of ${holder}, and stopped ${devices.join(', ')}.`,
      )
      return ok(lines.join('\n') || 'Nothing was locked.', { broken })
    },
  }),
]
