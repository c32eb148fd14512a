import type { Rating } from '../models.js'

const DEFAULT_LOAD_OHMS = 100
/** Protection can be set this far above the rating, and starts there. */
export const PROTECTION_HEADROOM = 1.1

/** One simulated channel and its load. Set its members as a person would at the panel. */
export class SimulatedOutput {
  setVolts = 0
  setAmps: number
  /** The resistance across the terminals. */
  loadOhms = DEFAULT_LOAD_OHMS
  protectionVolts: number
  protectionOn = false
  /** The protection has turned the output off. Turning it on again clears this. */
  tripped = false
  #on = false

  constructor(readonly rating: Rating) {
    this.setAmps = rating.amps
    this.protectionVolts = rating.volts * PROTECTION_HEADROOM
  }

  get on(): boolean {
    if (this.#on && this.protectionOn && this.#regulated > Math.abs(this.protectionVolts)) {
      this.#on = false
      this.tripped = true
    }
    return this.#on
  }

  set on(on: boolean) {
    this.#on = on
    if (on) this.tripped = false
  }

  /** What a meter would show. */
  get volts(): number {
    return this.on ? Math.sign(this.rating.volts) * this.#regulated : 0
  }

  get amps(): number {
    return this.limiting ? this.setAmps : Math.abs(this.volts) / this.loadOhms || 0
  }

  /** The current limit holds the voltage down. */
  get limiting(): boolean {
    return this.on && this.#regulated < Math.abs(this.setVolts)
  }

  get #regulated(): number {
    return Math.min(Math.abs(this.setVolts), this.setAmps && this.setAmps * this.loadOhms)
  }
}
