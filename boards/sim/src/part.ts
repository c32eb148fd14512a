import type { Level } from '@claw/core'

/** A chip on the I2C bus. It sees the wire's events, one at a time. */
export interface I2cPart {
  /** How many addresses it answers at, from the one that it is fitted at. By default, one. */
  readonly addressCount?: number
  /** A START or a repeated start with its address. True is an ACK. */
  start(direction: 'read' | 'write', addr: number): boolean
  /** One byte from the controller. True is an ACK; after a NACK comes a STOP. */
  write(byte: number): boolean
  /** The next byte for the controller. */
  read(): number
  /** The STOP that ends a transfer to it, however that went. */
  stop?(): void
}

/** The chip on the SPI bus. */
export interface SpiPart {
  /** All that happens while it is selected. Returns as many bytes as it takes. */
  transfer(bytes: Uint8Array, clock: { mode: 0 | 1 | 2 | 3; speedHz: number }): Uint8Array
}

/** Sends to the host, now or later. Text goes as UTF-8. */
export type Reply = (data: Uint8Array | string) => void

/** The device at the far end of the UART. */
export interface UartPart {
  /** At any other rate, each side gets rubbish. Without it, the part follows the host's rate. */
  readonly baud?: number
  /** Bytes from the host, in chunks of any size. */
  receive(bytes: Uint8Array, reply: Reply): void
  /** Its reset line was pulsed, and has just been let go. */
  reset?(reply: Reply): void
}

/** What a bench is built from. It has a bus only if that is named here, and always has its pins. */
export interface Parts {
  /** Chips by their 7-bit address. */
  i2c?: Record<number, I2cPart>
  spi?: SpiPart
  uart?: UartPart
  /** Levels that the outside world holds on pins. */
  levels?: Record<number, Level>
  /** Voltages on the analog pins, 26 to 29. */
  volts?: Record<number, number>
  /** Wires, each from an output to an input. */
  jumpers?: Record<number, number>
}
