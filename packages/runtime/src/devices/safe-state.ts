import { ClawError } from '@claw/core'
import { endsWithin } from '../deadline.js'
import type { Device } from './device.js'
import { isGuarded } from './outputs.js'

/** How long a running call may keep the safe levels waiting. */
const HEAD_START_MS = 20
/** A cancelled call has ended by then. Only a health check or a connect can take longer. */
const DRAIN_MS = 1200

/** Runs every step, and then throws the first failure. */
async function runAll(steps: (() => Promise<unknown>)[]): Promise<void> {
  const failures: unknown[] = []
  for (const step of steps) await step().catch((error) => failures.push(error))
  if (failures.length > 0) throw failures[0]
}

function release(device: Device, guarded: boolean, reason: string): Promise<void> {
  const holds = device.outputs.active.filter((hold) => isGuarded(hold) === guarded)
  return device.sender.sendNow(
    holds.map((hold) => hold.release),
    reason,
  )
}

async function driveSafe(device: Device, reason: string, thorough: boolean): Promise<void> {
  await device.connection.connect()
  await runAll([
    () => device.sender.sendSafeState(reason),
    () => release(device, true, reason),
    async () => {
      if (!device.peripheral?.makeSafe) return
      await device.sender.whileAcquired('making it safe', async (signal) =>
        device.peripheral?.makeSafe?.(signal, { exiting: !thorough }),
      )
    },
    () =>
      release(device, false, reason).catch((error) => {
        // Some firmware cannot let a pin go. No safe level was promised for it, so that is a note.
        const { code, message } = ClawError.from(error)
        if (code !== 'unsupported') throw error
        device.notify(message)
      }),
  ])
  device.noteSafe()
}

/** A link can drop before claw notices. The second try connects again, and repeats only safe levels. */
async function makeSafe(device: Device, reason: string, thorough: boolean): Promise<void> {
  const wasConnected = device.connected
  await driveSafe(device, reason, thorough).catch((error) => {
    if (!wasConnected || ClawError.from(error).code !== 'disconnected') throw error
    return driveSafe(device, reason, thorough)
  })
}

/**
 * Whether a stop has a reason to open the device. A `thorough` one also makes safe what another
 * process may have left on. An exit ends only what this one did.
 */
export function needsStop(device: Device, thorough: boolean): boolean {
  if (device.connected || device.outputs.active.length > 0) return true
  const canMakeSafe = device.peripheral?.makeSafe !== undefined
  if (!thorough) return device.written && canMakeSafe
  return device.hasSafeState || (canMakeSafe && (device.used || !device.connection.absence))
}

/**
 * Puts a device in its safe state, once its calls have been cancelled. It takes its place in the
 * queue before it first waits, so that later calls come after it. `look` searches for the hardware.
 */
export async function stopDevice(
  device: Device,
  { reason, thorough, look }: { reason: string; thorough: boolean; look(): Promise<void> },
): Promise<void> {
  device.outputs.cancelStarts()
  const turn = device.queue.take()
  let hasLanded = false
  const landed = device.sender.writesSettled().then(() => {
    hasLanded = true
  })
  const calm = Promise.all([turn, landed])
  try {
    if (!(await endsWithin(calm, HEAD_START_MS))) {
      // A write in flight may still land after this, so it is done again below.
      if (device.connected) await makeSafe(device, reason, thorough).catch(() => {})
      await endsWithin(calm, DRAIN_MS)
    }
    const inDoubt = !hasLanded
    if (inDoubt) landed.then(() => makeSafe(device, reason, thorough)).catch(() => {})
    if (device.connection.absence && needsStop(device, thorough)) await look()
    if (needsStop(device, thorough)) await makeSafe(device, reason, thorough)
    if (inDoubt)
      throw new ClawError('timeout', 'an earlier write has not ended, and may still take effect.')
  } finally {
    void turn.then(() => device.queue.release())
  }
}
