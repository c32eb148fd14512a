import type { Command } from '@claw/core'
import { I2cBus } from './i2c-bus.js'
import type { I2cPart } from './part.js'
import type { PinBank } from './pin-bank.js'
import type { Uart } from './uart.js'
import type { Wiring } from './wiring.js'

/** Simulated hardware as its owner sees it: from the outside. */
export interface Controls {
  /** Each takes a line number or a canonical name. */
  readonly pins: Pick<PinBank, 'drive' | 'setVolts' | 'level' | 'state' | 'pwm'>
  readonly i2c: {
    /** The chips on the bus now. Take one out, and its address is NACKed. */
    readonly parts: Map<number, I2cPart>
    /** Addresses that a kernel driver holds, which are `busy`. */
    readonly kernelOwned: Set<number>
    /** While SDA is held low, everything is a `bus_fault`. */
    stuck: boolean
  }
  /** Absent without a `uart` part. */
  readonly uart?: Readonly<Pick<Uart, 'send' | 'settings' | 'dtr' | 'rts' | 'open'>>
  /**
   * Runs `listener` before each Command reaches the wire, until the function that it returns is
   * called. The Command waits for the listener, and fails with whatever that throws.
   */
  onCommand(listener: (command: Command, signal: AbortSignal) => unknown): () => void
  /** Pulls the cable: waits and Commands are `disconnected`, and discovery finds nothing. */
  unplug(): void
  plugIn(): void
}

export const createControls = (wiring: Wiring): Controls => ({
  pins: wiring.pins,
  i2c: wiring.i2c ?? new I2cBus({}),
  uart: wiring.uart,
  onCommand(listener) {
    wiring.listeners.add(listener)
    return () => void wiring.listeners.delete(listener)
  },
  unplug() {
    wiring.pluggedIn = false
    wiring.setConnected(false)
  },
  plugIn() {
    wiring.pluggedIn = true
  },
})
