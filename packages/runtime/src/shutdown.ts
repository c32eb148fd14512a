import { ClawError } from '@claw/core'
import type { Roster } from './calls/roster.js'
import type { Setup } from './config/setup.js'
import { endsWithin } from './deadline.js'
import type { Device } from './devices/device.js'
import type { DeviceRegistry } from './devices/device-registry.js'
import { stopDevice } from './devices/safe-state.js'

// Together they leave a front end time to exit within 2 s, even if a device hangs.
const STOP_MS = 1200
const DISCONNECT_MS = 300

/**
 * Ends all work and frees the hardware. A long-lived bench goes to its safe state first.
 * `endPlugins` runs once no call can enter.
 */
export async function shutDown(
  { oneShot, onWarning, onUnsafe }: Setup,
  registry: DeviceRegistry,
  roster: Roster,
  endPlugins: () => Promise<void>,
): Promise<void> {
  // A one-shot bench still takes calls here, so that a stop can cut a timed output short.
  if (oneShot) await Promise.all(registry.all.map(({ outputs }) => outputs.quiet()))
  const closed = new ClawError('cancelled', 'the bench is closed.')
  roster.close(closed)

  const end = async (device: Device) => {
    const warn = (reason: string) => {
      const message = `${device.name} is not known to be safe: ${reason}`
      onWarning?.(message)
      onUnsafe?.(message)
    }
    const stop = { reason: 'shutdown', thorough: false, look: () => registry.refresh() }
    const work = oneShot ? device.queue.during(async () => {}) : stopDevice(device, stop)
    if (await endsWithin(work, STOP_MS))
      await work.catch((error) => warn(ClawError.from(error).message))
    else if (!oneShot) warn('it did not answer in time.')
    device.outputs.cancelTimers()
    for (const notice of device.notices.takeFor()) onWarning?.(`${device.name}: ${notice}`)
    await endsWithin(device.connection.retire(closed), DISCONNECT_MS)
  }
  await Promise.all([...registry.all.map(end), endPlugins()])
}
