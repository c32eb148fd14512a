import type { ClawError } from '@claw/core'
import type { Device } from '../devices/device.js'

/** A call or a grant, as a stop sees it. */
export interface Work {
  /** Its place in the order of entry. */
  readonly number: number
  /** Empty until it has been planned. */
  readonly devices: Set<Device>
  /** A stop of the whole bench ends it, even if it has no device. */
  readonly stoppable: boolean
  cancel(reason: ClawError): void
}

interface PastStop {
  number: number
  reason: ClawError
}

/** Numbers all work as it enters, so that a stop ends what came before it, wherever that is. */
export class Roster {
  /** Set when the bench closes. Nothing enters afterwards. */
  #closed?: ClawError
  readonly #work = new Set<Work>()
  readonly #stops = new WeakMap<Device, PastStop>()
  #benchStop?: PastStop
  #entered = 0
  /** For each caller, its latest call that has no place in a queue yet. */
  readonly #lines = new Map<string, Promise<void>>()

  get all(): Work[] {
    return [...this.#work]
  }

  get closed(): ClawError | undefined {
    return this.#closed
  }

  nextNumber(): number {
    return ++this.#entered
  }

  add(work: Work): void {
    this.#work.add(work)
    this.assign(work, [])
  }

  remove(work: Work): void {
    this.#work.delete(work)
  }

  /** Records the devices that planning found, and applies any stop that it missed meanwhile. */
  assign(work: Work, devices: Iterable<Device>): void {
    for (const device of devices) work.devices.add(device)
    const stops = [...work.devices].map((device) => this.#stops.get(device))
    if (work.stoppable || work.devices.size > 0) stops.push(this.#benchStop)
    const reason = this.#closed ?? stops.find((stop) => stop && stop.number > work.number)?.reason
    if (reason) work.cancel(reason)
  }

  /** Cancels the work on these devices, or on the whole bench. */
  stop(devices: readonly Device[] | undefined, reason: ClawError): void {
    const stop = { number: this.nextNumber(), reason }
    if (!devices) this.#benchStop = stop
    for (const device of devices ?? []) this.#stops.set(device, stop)
    for (const work of this.all) this.assign(work, [])
  }

  close(reason: ClawError): void {
    this.#closed ??= reason
    for (const work of this.all) work.cancel(reason)
  }

  /**
   * Keeps one caller's calls in order while they are planned. Wait for `ahead`, if there is one,
   * and call `leave` once the call has its place in the queues, or needs none.
   */
  joinLine(caller: string): { ahead?: Promise<void>; leave(): void } {
    const ahead = this.#lines.get(caller)
    let pass = () => {}
    const passed = new Promise<void>((resolve) => {
      pass = resolve
    })
    const done = () => {
      if (this.#lines.get(caller) === passed) this.#lines.delete(caller)
      pass()
    }
    this.#lines.set(caller, passed)
    // A call that is cancelled in the line must not let a later one overtake an earlier one.
    return { ahead, leave: ahead ? () => void ahead.then(done) : done }
  }
}
