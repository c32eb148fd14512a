import { ClawError } from '@claw/core'
import type { GpioRecord, GpioState } from './gpio-record.js'
import type { Argument, FunctionName, Library } from './library.js'
import { type Bus, gpioPinsIn, namesOf } from './pins.js'
import { checked } from './status-codes.js'

/** Asks for a mode or a switch, and leaves it as it is. */
export const QUERY = 0x80

const ALL_INPUTS = { outputs: 0, levels: 0, pullups: 0 }

/** An open handle, and what is known of the adapter while no other program can change it. */
export class Session {
  /** While `foreignPins` is not 0 the real directions are unknown, and this shows only inputs. */
  gpio: GpioState = { mode: 0, ...ALL_INPUTS }
  /** GPIO pins that another program may have left as outputs. */
  foreignPins = 0
  /** The settings that this handle has applied to each bus, so that a long job sends them once. */
  readonly applied: { i2c?: true; spi?: { key: string; khz: number } } = {}

  constructor(
    private readonly library: Library,
    private readonly handle: number,
    private readonly record: GpioRecord,
    readonly notify: (message: string) => void,
  ) {}

  /** Calls a function on this handle, and returns its result even if that is an error. */
  attempt(name: FunctionName, ...args: Argument[]): Promise<number> {
    return this.library(name, this.handle, ...args)
  }

  async call(name: FunctionName, ...args: Argument[]): Promise<number> {
    return checked(name, await this.attempt(name, ...args))
  }

  /** The record holds only while the mode does: an adapter starts with both buses on. */
  async recall(): Promise<void> {
    const mode = await this.call('configure', QUERY)
    const recorded = this.record.read()
    if (recorded?.mode === mode) {
      this.gpio = recorded
      return
    }
    this.gpio = { mode, ...ALL_INPUTS }
    this.foreignPins = gpioPinsIn(mode)
    if (recorded) this.record.erase()
    if (recorded?.outputs) {
      this.notify(
        'The adapter was unplugged, or another program changed its mode, ' +
          `so claw no longer holds ${list(recorded.outputs)}.`,
      )
    }
  }

  async enable(bus: Bus): Promise<void> {
    await this.setMode(this.gpio.mode | bus.modeBit)
  }

  /** Refuses a mode that would give a held output to a bus. */
  async setMode(mode: number): Promise<void> {
    if (mode === this.gpio.mode) return
    const taken = this.gpio.outputs & ~gpioPinsIn(mode)
    if (taken) {
      throw new ClawError(
        'busy',
        `the bus needs ${list(taken)}, held as GPIO output. Make it an input first, with gpio_aardvark.`,
        { changed: false },
      )
    }
    if (!this.foreignPins || gpioPinsIn(mode) & ~this.foreignPins) return this.setGpio({ mode })
    // No pin becomes GPIO, so another program's outputs can stay as they are.
    await this.call('configure', mode)
    this.gpio = { ...this.gpio, mode }
    this.foreignPins = gpioPinsIn(mode)
  }

  /** Gives the adapter all its masks, and with them a new mode. */
  async setGpio(changes: Partial<GpioState>): Promise<void> {
    const [before, next] = [this.gpio, { ...this.gpio, ...changes }]
    const kept = before.outputs & next.outputs
    const letGo = this.foreignPins & ~next.outputs
    const switches = next.mode !== before.mode
    try {
      // In this order no pin drives a level that was not asked for, even briefly. The mode is last,
      // since a pin that it frees takes whatever masks the adapter remembers, from any program.
      await this.record.replace(next, async () => {
        await this.call('gpio_pullup', next.pullups)
        if (this.foreignPins || kept !== before.outputs) await this.call('gpio_direction', kept)
        await this.call('gpio_set', next.levels)
        await this.call('gpio_direction', next.outputs)
        if (switches) await this.call('configure', next.mode)
      })
    } catch (error) {
      this.gpio = { mode: before.mode, ...ALL_INPUTS }
      this.foreignPins = gpioPinsIn(before.mode)
      throw error
    }
    this.gpio = next
    this.foreignPins = 0
    if (letGo) {
      this.notify(`Another program may have left outputs on ${list(letGo)}: they are let go.`)
    }
    if (switches && kept) {
      this.notify(
        `The adapter had to change mode, which floated ${list(kept)} for a moment. ` +
          'Set the mode first, with aardvark_configure, to avoid that.',
      )
    }
  }
}

const list = (pins: number) => namesOf(pins).join(', ')
