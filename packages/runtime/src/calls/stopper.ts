import { ClawError } from '@claw/core'
import type { Device } from '../devices/device.js'
import type { DeviceRegistry } from '../devices/device-registry.js'
import type { Latches } from '../devices/latches.js'
import { stopDevice } from '../devices/safe-state.js'
import type { Events } from '../events.js'
import { onDevice } from './result.js'
import type { Roster } from './roster.js'

interface Stop {
  /** By default all of them, and also the calls that have no device. */
  devices?: readonly Device[]
  reason: string
  latch?: boolean
}

/** Stops devices. All that decides a race is done before it first waits. */
export class Stopper {
  constructor(
    private readonly roster: Roster,
    private readonly registry: DeviceRegistry,
    private readonly latches: Latches,
    private readonly events: Events,
  ) {}

  async stop({ devices: named, reason, latch }: Stop) {
    const devices = named ?? this.registry.all
    const failures: ClawError[] = []
    if (latch) {
      const problem = this.latches.set(named?.map(({ name }) => name) ?? [undefined], reason)
      if (problem) failures.push(new ClawError('permission', problem))
    }
    this.roster.stop(named, new ClawError('cancelled', `cancelled by ${reason}.`))
    const look = () => this.registry.refresh()
    const stopping = devices.map((device) => stopDevice(device, { reason, thorough: true, look }))
    this.events.emit('stop', { devices: devices.map(({ name }) => name), reason })

    const outcomes = await Promise.allSettled(stopping)
    for (const [index, outcome] of outcomes.entries()) {
      if (outcome.status === 'rejected') failures.push(onDevice(devices[index], outcome.reason))
    }
    const stopped = devices.filter((_, index) => outcomes[index]?.status === 'fulfilled')
    return { devices, stopped, failures }
  }
}
