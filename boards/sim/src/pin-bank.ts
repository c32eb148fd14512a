import { ClawError, type Commands, type Level } from '@claw/core'
import type { Changes } from './changes.js'
import type { Parts } from './part.js'
import { lineOf, type PinNaming, pinName } from './pin-table.js'

type Wait = Commands['gpio.wait']
type Pwm = Commands['pwm.set']['response']

const SUPPLY_VOLTS = 3.3
const ADC_STEPS = 4096
const PWM_CLOCK_HZ = 48_000_000
const PWM_MIN_HZ = 1
const PWM_MAX_HZ = 1_000_000

/** The pins: what the host does to them, what the outside world does, and the level that results. */
export class PinBank {
  readonly #outputs = new Map<number, Level>()
  readonly #pwm = new Map<number, Pwm>()
  readonly #pulls = new Map<number, 'up' | 'down' | 'none'>()
  readonly #outside = new Map<number, Level | undefined>()
  readonly #volts = new Map<number, number>()
  /** For an input, the output that is wired to it. */
  readonly #sources = new Map<number, number>()

  constructor(
    { levels = {}, volts = {}, jumpers = {} }: Parts,
    private readonly changes: Changes,
    private readonly naming: PinNaming = { lineOf, pinName },
  ) {
    for (const [pin, level] of Object.entries(levels)) this.drive(Number(pin), level)
    for (const [pin, value] of Object.entries(volts)) this.setVolts(Number(pin), value)
    for (const [from, to] of Object.entries(jumpers)) {
      this.#sources.set(this.naming.lineOf(to, 'gpio'), this.naming.lineOf(Number(from), 'gpio'))
    }
  }

  /** Holds a pin at a level from outside, as a switch would. Without a level, lets it float. */
  drive(pin: number | string, level?: Level): void {
    this.#outside.set(this.naming.lineOf(pin, 'gpio'), level)
    this.changes.announce()
  }

  /** Puts a voltage on an analog pin. */
  setVolts(pin: number | string, volts: number): void {
    this.#volts.set(this.naming.lineOf(pin, 'adc'), volts)
  }

  /** The level on the wire. The strongest driver wins, and a floating pin reads low. */
  level(pin: number | string): Level {
    return this.#levelOf(this.naming.lineOf(pin, 'gpio'))
  }

  #levelOf(line: number): Level {
    const source = this.#sources.get(line)
    return (
      this.#driven(line) ??
      (source === undefined ? undefined : this.#driven(source)) ??
      this.#outside.get(line) ??
      (this.#pulls.get(line) === 'up' ? 1 : 0)
    )
  }

  /** What the host is doing with a pin. */
  state(pin: number | string): 'low' | 'high' | 'input' | 'pwm' {
    return this.#stateOf(this.naming.lineOf(pin, 'gpio'))
  }

  #stateOf(line: number): 'low' | 'high' | 'input' | 'pwm' {
    if (this.#pwm.has(line)) return 'pwm'
    if (!this.#outputs.has(line)) return 'input'
    return this.#outputs.get(line) ? 'high' : 'low'
  }

  /** The PWM that is running on a pin, if any. */
  pwm(pin: number | string): Pwm | undefined {
    return this.#pwm.get(this.naming.lineOf(pin, 'gpio'))
  }

  read({ pins, pull }: Commands['gpio.read']['params']): Commands['gpio.read']['response'] {
    const lines = pins.map((pin) => this.naming.lineOf(pin, 'gpio'))
    if (pull) {
      for (const line of lines) this.#pulls.set(line, pull)
      this.changes.announce()
    }
    return { values: lines.map((line) => this.#levelOf(line)) }
  }

  write({ pins }: Commands['gpio.write']['params']): Commands['gpio.write']['response'] {
    const writes = pins.map(({ pin, state }) => ({ line: this.naming.lineOf(pin, 'gpio'), state }))
    for (const { line, state } of writes) {
      this.#pwm.delete(line)
      if (state === 'input') this.#outputs.delete(line)
      else this.#outputs.set(line, state === 'high' ? 1 : 0)
    }
    this.changes.announce()
    return {}
  }

  async wait({ pin, edge, timeoutMs }: Wait['params'], signal: AbortSignal) {
    let last = this.level(pin)
    const look = (): Wait['response'] | undefined => {
      const value = this.level(pin)
      if (value === last) return undefined
      last = value
      const seen = value ? 'rising' : 'falling'
      return edge === 'both' || edge === seen ? { edge: seen, value } : undefined
    }
    const event = await this.changes.until(look, timeoutMs, signal)
    if (event) return event
    const wanted = edge === 'both' ? 'edge' : `${edge} edge`
    throw new ClawError('timeout', `no ${wanted} came on ${pin} within ${timeoutMs} ms.`)
  }

  convert({ pin }: Commands['adc.read']['params']): Commands['adc.read']['response'] {
    const line = this.naming.lineOf(pin, 'adc')
    const applied = this.#outputs.has(line) ? undefined : this.#volts.get(line)
    const share = applied === undefined ? this.#levelOf(line) : applied / SUPPLY_VOLTS
    const raw = Math.min(ADC_STEPS - 1, Math.max(0, Math.round(share * ADC_STEPS)))
    return { volts: (raw / ADC_STEPS) * SUPPLY_VOLTS, raw }
  }

  setPwm({ pin, frequencyHz, duty }: Commands['pwm.set']['params']): Pwm {
    const line = this.naming.lineOf(pin, 'pwm')
    if (frequencyHz < PWM_MIN_HZ || frequencyHz > PWM_MAX_HZ) {
      throw new ClawError(
        'unsupported',
        `PWM runs at ${PWM_MIN_HZ} to ${PWM_MAX_HZ} Hz, so not at ${frequencyHz} Hz.`,
      )
    }
    // A timer counts whole ticks, so what is set can differ from what was asked for.
    const ticks = Math.round(PWM_CLOCK_HZ / frequencyHz)
    const set = { frequencyHz: PWM_CLOCK_HZ / ticks, duty: Math.round(duty * ticks) / ticks }
    this.#pwm.set(line, set)
    this.#outputs.set(line, 0)
    this.changes.announce()
    return { ...set }
  }

  /** Leaves low each pin that had PWM. */
  stopPwm(): void {
    this.#pwm.clear()
    this.changes.announce()
  }

  /** Every pin that the host drives. */
  outputs(): Record<string, string> {
    return Object.fromEntries(
      [...this.#outputs.keys()].map((at) => [this.naming.pinName(at), this.#stateOf(at)]),
    )
  }

  #driven(line: number): Level | undefined {
    const pwm = this.#pwm.get(line)
    if (!pwm) return this.#outputs.get(line)
    return ((performance.now() / 1000) * pwm.frequencyHz) % 1 < pwm.duty ? 1 : 0
  }
}
