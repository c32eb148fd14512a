import { endsWithin } from '../deadline.js'
import type { Device } from './device.js'
import type { DeviceRegistry } from './device-registry.js'

/** A slow port must not keep a host waiting for the bench. */
const OPEN_MS = 1000
const LONGEST_BACK_OFF_MS = 60_000

/** A long-lived bench's round: rediscover, check what is connected, bring back what dropped. */
export class HealthMonitor {
  #timer?: NodeJS.Timeout
  #stopped = false
  readonly #retries = new WeakMap<Device, { waitMs: number; dueMs: number }>()

  constructor(
    private readonly devices: DeviceRegistry,
    private readonly intervalMs: number,
  ) {}

  start(): void {
    if (this.#timer || this.#stopped) return
    this.#timer = setInterval(
      () => this.devices.refresh().then(() => this.#round()),
      this.intervalMs,
    ).unref()
    this.#round()
  }

  /** Opens the devices that must not wait for a first call. The rounds then keep them open. */
  async openEarly(): Promise<void> {
    const early = this.devices.all.filter(({ peripheral }) => peripheral?.opensAtStart)
    if (early.length === 0) return
    await endsWithin(
      Promise.allSettled(early.map(({ connection }) => connection.connect())),
      OPEN_MS,
    )
    this.start()
  }

  stop(): void {
    this.#stopped = true
    clearInterval(this.#timer)
  }

  #round(): void {
    for (const device of this.#stopped ? [] : this.devices.all) {
      // A device that is at work shows its health by itself, and one that hangs holds up no other.
      if (!this.#isDue(device) || !device.queue.tryTake()) continue
      void this.#tend(device).finally(() => device.queue.release())
    }
  }

  #isDue(device: Device): boolean {
    if (device.connected) return true
    if (device.connection.absence) this.#retries.delete(device)
    // Opening a port can reset a board, so only what was in use or has to be guarded is opened.
    const wanted = device.used || device.peripheral?.opensAtStart || device.hasSafeState
    return (
      wanted &&
      !device.connection.absence &&
      performance.now() >= (this.#retries.get(device)?.dueMs ?? 0)
    )
  }

  async #tend(device: Device): Promise<void> {
    try {
      await (device.connected ? device.checkHealth() : device.connection.connect())
      this.#retries.delete(device)
    } catch {
      const lastMs = this.#retries.get(device)?.waitMs ?? this.intervalMs / 2
      const waitMs = Math.min(lastMs * 2, LONGEST_BACK_OFF_MS)
      this.#retries.set(device, { waitMs, dueMs: performance.now() + waitMs })
    }
  }
}
