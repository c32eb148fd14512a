import { ClawError, type Command } from '@claw/core'
import { Changes } from './changes.js'
import { I2cBus } from './i2c-bus.js'
import type { Parts, SpiPart } from './part.js'
import { PinBank } from './pin-bank.js'
import type { PinNaming } from './pin-table.js'
import { Uart } from './uart.js'

export type CommandListener = (command: Command, signal: AbortSignal) => unknown

/** The simulated hardware. It keeps its state whether or not a host is connected to it. */
export class Wiring {
  readonly changes = new Changes()
  readonly listeners = new Set<CommandListener>()
  readonly pins: PinBank
  readonly i2c?: I2cBus
  readonly spi?: SpiPart
  readonly uart?: Uart
  pluggedIn = true
  /** A host has it open. Plugging it in again does not bring that back. */
  connected = false

  constructor(parts: Parts, naming?: PinNaming) {
    this.pins = new PinBank(parts, this.changes, naming)
    this.i2c = parts.i2c && new I2cBus(parts.i2c)
    this.spi = parts.spi
    this.uart = parts.uart && new Uart(parts.uart, this.changes)
  }

  setConnected(connected: boolean): void {
    this.connected = connected
    if (this.uart) this.uart.open = connected
    if (!connected) this.changes.failAll(disconnected())
  }

  checkConnected(): void {
    if (!this.connected) throw disconnected()
  }
}

const disconnected = () =>
  new ClawError('disconnected', 'the bench is disconnected. Plug it in and try again.')
