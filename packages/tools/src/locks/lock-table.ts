import { type CallOrigin, ClawError, type DeviceUse, type Host, type PlannedCall } from '@claw/core'
import { waitAtMost } from '../wait.js'
import { Lock } from './lock.js'

export interface LockRequest {
  origin: CallOrigin
  devices: readonly string[]
  ttlMs: number
}

interface Waiter extends LockRequest {
  signal: AbortSignal
  grant(lock: Lock): void
}

/** Watching a console is never locked out, and neither is a plugin's reading, as an interlock's is. */
const isExempt = ({ plugin }: CallOrigin, use: { passive: boolean; writes: boolean }) =>
  !use.writes && (use.passive || plugin !== undefined)

const ended = (why: string) =>
  new ClawError(
    'denied',
    `your lock has ended${why}. Others may have used its devices since. Call device_lock, with no ` +
      '"lock", for a new one.',
    { lock_ended: true },
  )

/** Who holds each device, and who waits for it. */
export class LockTable {
  readonly #byDevice = new Map<string, Lock>()
  readonly #waiters = new Set<Waiter>()
  /** The lock that each connection has lost, until it locks or unlocks again. */
  readonly #lost = new WeakMap<AbortSignal, Lock>()

  #removeGuard?: () => void

  constructor(private readonly host: Host) {
    host.admit((call) => this.#admit(call))
    host.report(() => ({ locks: this.all.map((lock) => lock.describe()) }))
    host.addStatus((device) => {
      const lock = this.on(device)?.describe()
      return lock && { locked_by: lock.holder, lock_expires: lock.expires }
    })
  }

  get all(): Lock[] {
    return [...new Set(this.#byDevice.values())]
  }

  on(device: string): Lock | undefined {
    return this.#byDevice.get(device)
  }

  /** Throws if the caller passes the token of a lock that has ended. */
  heldBy(origin: CallOrigin): Lock | undefined {
    const lock = this.all.find((each) => !each.lost && each.isHeldBy(origin))
    if (!lock && origin.lock !== undefined) throw ended('')
    return lock
  }

  /** Lets a former holder's calls in again. Returns why its lock was lost, if it was. */
  acknowledgeLoss({ caller }: CallOrigin): string | undefined {
    if (!caller?.left) return undefined
    const why = this.#lost.get(caller.left)?.lost
    this.#lost.delete(caller.left)
    return why
  }

  /** Refuses a call that reaches another's device, or that counts on a lock that has ended. */
  #admit(call: PlannedCall): undefined {
    for (const step of call.steps) {
      const { device } = step
      if (device === undefined || isExempt(call, step)) continue
      const lost = call.caller?.left && this.#lost.get(call.caller.left)
      if (call.lock === undefined && lost?.devices.has(device)) throw ended(`: ${lost.lost}`)
      const own = this.heldBy(call)
      const lock = this.on(device)
      if (lock && lock !== own) throw lock.busy(device)
    }
  }

  /**
   * A call that was admitted before the lock may finish, so that a lock never cuts a write in two.
   * The holder's calls queue behind it, and from the first of those the device is the holder's.
   */
  #guard(use: DeviceUse): undefined {
    const lock = this.on(use.device)
    if (!lock || isExempt(use, use)) return
    if (lock.isHeldBy(use)) {
      if (!use.passive || use.command) lock.used.add(use.device)
    } else if (lock.used.has(use.device)) throw lock.busy(use.device)
  }

  /** Takes all the devices at once, so that two callers cannot each wait for the other. */
  async acquire(request: LockRequest, waitMs: number, signal: AbortSignal): Promise<Lock> {
    signal.throwIfAborted()
    let granted: Lock | undefined
    let wake = () => {}
    const turn = new Promise<void>((resolve) => {
      wake = resolve
    })
    const grant = (lock: Lock) => {
      granted = lock
      wake()
    }
    const waiter = { ...request, signal, grant }
    this.#waiters.add(waiter)
    this.#serve()
    if (!granted && waitMs > 0) await waitAtMost(waitMs, signal, turn)
    if (granted && !signal.aborted) return granted
    if (granted) this.release(granted)
    const refusal = this.#obstacle(request.devices, waiter)
    this.#waiters.delete(waiter)
    this.#serve()
    throw signal.aborted ? signal.reason : refusal
  }

  /** Renews a lock, and adds devices if they are free now. Waiting for them could deadlock. */
  extend(lock: Lock, devices: readonly string[], ttlMs: number): void {
    const added = devices.filter((device) => !lock.devices.has(device))
    const refusal = this.#obstacle(added)
    if (refusal) throw refusal
    this.#hold(lock, added, ttlMs)
  }

  release(lock: Lock): void {
    lock.disarm()
    for (const device of lock.devices) if (this.on(device) === lock) this.#byDevice.delete(device)
    this.#announce()
    this.#serve()
  }

  /** Makes the devices safe before the next waiter gets them. Rejects if one may not be safe. */
  async lose(lock: Lock, why: string): Promise<void> {
    if (lock.lost) return
    lock.lost = why
    lock.disarm()
    const left = lock.holder.caller?.left
    if (left) this.#lost.set(left, lock)
    const reason = `the end of the lock of ${lock.holder.client} (${why})`
    try {
      await this.host.stop({ devices: [...lock.devices], reason })
    } catch (error) {
      const { message } = ClawError.from(error)
      for (const device of lock.devices) this.host.notify(device, `After ${reason}: ${message}`)
      throw error
    } finally {
      this.release(lock)
    }
  }

  close(): void {
    for (const lock of this.all) lock.disarm()
    this.#removeGuard?.()
  }

  /** Why these devices cannot be taken now, by this waiter or by a newcomer. */
  #obstacle(devices: readonly string[], own?: Waiter): ClawError | undefined {
    for (const device of devices) {
      const lock = this.on(device)
      if (lock) return lock.busy(device)
    }
    for (const waiter of this.#waiters) {
      if (waiter === own) break
      const wanted = devices.find((device) => waiter.devices.includes(device))
      if (wanted === undefined) continue
      const holder = waiter.origin.client
      return new ClawError('busy', `${wanted}: ${holder} is ahead in the line for it.`, { holder })
    }
    return undefined
  }

  /** Grants, in order of arrival, each request that no lock and no earlier request is in the way of. */
  #serve(): void {
    const wanted = new Set<string>()
    for (const waiter of this.#waiters) {
      const { origin, devices, ttlMs, signal } = waiter
      if (signal.aborted) continue
      if (devices.some((device) => this.on(device) || wanted.has(device))) {
        for (const device of devices) wanted.add(device)
        continue
      }
      this.#waiters.delete(waiter)
      // A failed stop has been reported as a notice.
      const lock = new Lock(origin, new Set(), (why) => void this.lose(lock, why).catch(() => {}))
      this.#hold(lock, devices, ttlMs)
      waiter.grant(lock)
    }
  }

  #hold(lock: Lock, devices: readonly string[], ttlMs: number): void {
    for (const device of devices) {
      lock.devices.add(device)
      this.#byDevice.set(device, lock)
    }
    // A bench that nobody locks pays nothing for each Command.
    this.#removeGuard ??= this.host.guard((use) => this.#guard(use))
    lock.expireIn(ttlMs)
    this.#announce()
  }

  #announce(): void {
    this.host.emit('lock', { locks: this.all.map((lock) => lock.describe()) })
  }
}
