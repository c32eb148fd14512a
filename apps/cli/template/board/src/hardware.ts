import type { Level, PinState } from '@claw/core'

/** Stands in for the hardware, in memory. Replace it with the code that reaches yours. */
export class Hardware {
  readonly #states = new Map<string, PinState['state']>()
  #isOpen = false

  async open(): Promise<void> {
    this.#isOpen = true
  }

  async close(): Promise<void> {
    this.#isOpen = false
  }

  async answers(): Promise<boolean> {
    return this.#isOpen
  }

  async read(pin: string): Promise<Level> {
    return this.#states.get(pin) === 'high' ? 1 : 0
  }

  async write({ pin, state }: PinState): Promise<void> {
    this.#states.set(pin, state)
  }
}
