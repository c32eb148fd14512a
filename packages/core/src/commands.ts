/** An electrical level. */
export type Level = 0 | 1

export interface PinState {
  pin: string
  state: 'low' | 'high' | 'input'
}

/** How many written bytes an I2C chip takes as a register number. */
export type RegisterBytes = 0 | 1 | 2

export type I2cOperation = { write: Uint8Array } | { read: number }

export interface LineSettings {
  baud: number
  dataBits: 5 | 6 | 7 | 8
  parity: 'none' | 'even' | 'odd'
  stopBits: 1 | 2
  flowControl: 'none' | 'rtscts' | 'xonxoff'
}

/**
 * Every standard Command: its `params`, its response, and what happens on the wire.
 *
 * Pins are canonical, and addresses are 7-bit, from 0x03 to 0x77. What a board cannot do exactly
 * as asked it refuses with `unsupported`, before any I/O. It never splits or repeats a write.
 */
export interface Commands {
  /**
   * START, then for each operation the address and its bytes, joined by repeated starts, then one
   * STOP. Returns the bytes of each read. A NACK is `no_ack`, a stuck bus is `bus_fault`, and an
   * address that a kernel driver owns is `busy`, with nothing sent.
   */
  'i2c.transfer': {
    params: { addr: number; operations: I2cOperation[] }
    response: { reads: Uint8Array[] }
  }
  /** The address alone with the write bit, or a read of one byte. A fault still rejects. */
  'i2c.probe': {
    params: { addr: number; method: 'write' | 'read' }
    response: { state: 'ack' | 'nack' | 'busy' }
  }
  /**
   * Selects the chip, clocks `bytes` out while as many come in, and deselects it. The rate is at
   * most `speedHz`, or the board's slowest; the response has the one in force.
   */
  'spi.transfer': {
    params: { bytes: Uint8Array; speedHz: number; mode: 0 | 1 | 2 | 3; bits: number }
    response: { bytes: Uint8Array; speedHz: number }
  }
  /**
   * Samples each pin. An output stays an output, and returns its level. A `pull` lasts until another
   * replaces it; without one, the pin's pull is left as it is.
   */
  'gpio.read': {
    params: { pins: string[]; pull?: 'up' | 'down' | 'none' }
    response: { values: Level[] }
  }
  /**
   * Drives each pin, or lets it go as an input. All are checked before any changes. An output
   * starts at its level with no glitch, replaces any PWM on the pin, and is held.
   */
  'gpio.write': {
    /** The runtime times `forMs`, and then sends the write that ends it. Boards ignore it. */
    params: { pins: PinState[]; forMs?: number }
    response: Record<string, never>
  }
  /** Passive. Waits for an edge that comes after the wait began, or rejects with `timeout`. */
  'gpio.wait': {
    params: { pin: string; edge: 'rising' | 'falling' | 'both'; timeoutMs: number }
    response: { edge: 'rising' | 'falling'; value: Level }
  }
  /** One conversion. */
  'adc.read': {
    params: { pin: string }
    response: { volts: number; raw?: number }
  }
  /** Starts or changes PWM. `duty` is the part of each period spent high. Returns what was set. */
  'pwm.set': {
    params: { pin: string; frequencyHz: number; duty: number }
    response: { frequencyHz: number; duty: number }
  }
  /**
   * Sends the bytes, `paceMs` apart if given, and resolves when sending ends. `cursor` is where
   * the receive buffer ended just before the first byte left: the reply starts there.
   */
  'serial.write': {
    params: { bytes: Uint8Array; paceMs?: number; timeoutMs?: number; sensitive?: boolean }
    response: { cursor: number }
  }
  /**
   * Passive, and consumes nothing. Returns up to `maxBytes` from `cursor` on, as soon as there is
   * one, or none after `timeoutMs`. A cursor counts every byte received; one past the end, such
   * as Infinity, means the end. `lost` bytes had left the buffer, and `cursor` follows the last
   * byte given.
   */
  'serial.read': {
    params: { cursor: number; maxBytes: number; timeoutMs: number; arrivals?: boolean }
    response: {
      bytes: Uint8Array
      cursor: number
      lost: number
      /** If asked for and known: in order, when the lines from each cursor on began to arrive. */
      arrivals?: { cursor: number; timeMs: number }[]
    }
  }
  /**
   * Applies what is given in the order below, and keeps the rest as it is. A cancelled pulse or
   * break restores the lines. `cursor` is where the receive buffer ended before any line moved.
   */
  'serial.control': {
    params: {
      settings?: Partial<LineSettings>
      dtr?: boolean
      rts?: boolean
      breakMs?: number
      /** Pulses the device's reset line. */
      reset?: boolean
      /** Closes the port until the next Command. */
      release?: boolean
    }
    response: {
      settings: LineSettings
      dtr: boolean
      rts: boolean
      cursor: number
      /** The port has no lines or settings, as over TCP, so their values here mean nothing. */
      dataOnly?: boolean
    }
  }
}

export type StandardCommand = {
  [Name in keyof Commands]: { name: Name; params: Commands[Name]['params'] }
}[keyof Commands]

/**
 * A plugin's own, such as `aardvark/configure`. Unless a capability defines it, it is a write to the
 * whole device.
 */
export interface OwnCommand {
  name: `${string}/${string}`
  params: Record<string, unknown>
}

export type Command = StandardCommand | OwnCommand

export type ResponseTo<C extends Command> = C['name'] extends keyof Commands
  ? Commands[C['name']]['response']
  : Record<string, unknown>

/** A Command of any capability, a plugin's too. */
export interface AnyCommand {
  readonly name: string
  readonly params: object
}

/**
 * Sends a Command through policy and audit. It stops when the call is cancelled, unless it is
 * given a `signal` of its own: a cancelled call has about a second to leave its chip in order.
 */
export type Send = <C extends Command>(command: C, signal?: AbortSignal) => Promise<ResponseTo<C>>
