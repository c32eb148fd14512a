import { ClawError, type Host } from '@claw/core'
import { waitAtMost } from '../wait.js'
import { type Reading, readSensor } from './reading.js'
import type { InterlockSettings } from './settings.js'

/** While the outputs are off anyway, a reading has time to open its device. */
const FIRST_READING_MS = 10_000
const EVENT_EVERY_MS = 1000

/** Reads one sensor at a steady rate, and stops and latches its devices at a bad reading. */
export class Interlock {
  readonly #closing = new AbortController()
  #firstReading?: Promise<void>
  #reading?: Reading
  /** The stop for the present fault has succeeded, or is under way. */
  #stopped = false
  #announced: { state?: string; value?: number; ms: number } = { ms: 0 }

  constructor(
    private readonly host: Host,
    readonly settings: InterlockSettings,
    /** Absent if it guards every device. */
    private readonly devices?: readonly string[],
  ) {}

  get state(): 'idle' | 'ok' | 'tripped' {
    if (!this.#reading) return 'idle'
    return this.#reading.fault === undefined ? 'ok' : 'tripped'
  }

  guards(device: string): boolean {
    return this.devices?.includes(device) ?? true
  }

  /** Starts it, unless it is running. Resolves once it has had a reading, good or bad. */
  start(): Promise<void> {
    if (!this.#firstReading) {
      this.#firstReading = this.#check()
      void this.#firstReading.then(() => this.#repeat())
    }
    return this.#firstReading
  }

  close(): void {
    this.#closing.abort()
  }

  /** Throws unless it is running and its last reading was good. */
  requireOk(): void {
    if (this.state !== 'ok') throw this.#refusal(this.#reading?.fault ?? 'it has no reading yet')
  }

  /** Takes a reading now, and rejects unless it is good. */
  async requireGoodReading(): Promise<void> {
    const reading = await this.#read(FIRST_READING_MS)
    if (this.#firstReading) this.#accept(reading)
    if (reading.fault !== undefined) throw this.#refusal(reading.fault)
  }

  describe() {
    const { name, tool, args, value: watches, above, below, every_ms } = this.settings
    const { value, fault: reason } = this.#reading ?? {}
    const devices = this.devices ?? this.host.bench.devices().map((device) => device.name)
    const { state } = this
    return { name, state, tool, args, watches, value, above, below, every_ms, devices, reason }
  }

  /** One line, for an agent that is about to use a guarded device. */
  summarize(): string {
    const { name, value, above, below } = this.settings
    const limits = [
      above !== undefined && `above ${above}`,
      below !== undefined && `below ${below}`,
    ]
    return `${name} (${this.state}): stops it if ${value} is ${limits.filter(Boolean).join(' or ')}`
  }

  #refusal(fault: string): ClawError {
    const { name } = this.settings
    const message = `the interlock "${name}" needs a good reading first, but ${fault}`
    return new ClawError('denied', message.replace(/\.?$/, '.'), { interlock: name })
  }

  #read(withinMs: number): Promise<Reading> {
    return readSensor(this.host, this.settings, withinMs, this.#closing.signal)
  }

  async #check(): Promise<void> {
    const { every_ms } = this.settings
    const withinMs = this.state === 'ok' ? every_ms : Math.max(every_ms, FIRST_READING_MS)
    this.#accept(await this.#read(withinMs))
  }

  async #repeat(): Promise<void> {
    const { signal } = this.#closing
    for (let beganMs = performance.now(); ; ) {
      await waitAtMost(beganMs + this.settings.every_ms - performance.now(), signal)
      if (signal.aborted) return
      beganMs = performance.now()
      await this.#check()
    }
  }

  #accept(reading: Reading): void {
    if (this.#closing.signal.aborted) return
    this.#reading = reading
    if (reading.fault === undefined) this.#stopped = false
    else if (!this.#stopped) this.#trip(reading.fault)
    this.#announce()
  }

  #trip(fault: string): void {
    const reason = `the interlock "${this.settings.name}" (${fault.replace(/\.$/, '')})`
    this.#stopped = true
    this.host.stop({ devices: this.devices, reason, latch: true }).catch(() => {
      // A device is not known to be safe, so the next bad reading tries again.
      this.#stopped = false
    })
  }

  #announce(): void {
    const last = this.#announced
    const now = { state: this.state, value: this.#reading?.value, ms: performance.now() }
    const moved = now.value !== last.value && now.ms - last.ms >= EVENT_EVERY_MS
    if (now.state === last.state && !moved) return
    this.#announced = now
    this.host.emit('interlock', this.describe())
  }
}
