import type { RegisterBytes, Send } from './commands.js'
import type { Register } from './registers.js'

/** A driver's way to its chip, on any board. */
export interface ChipLink {
  /** Absent on SPI. */
  readonly addr?: number
  /** The most that the bus carries in one operation. */
  readonly maxBytes: number
  readonly send: Send
  readonly signal: AbortSignal
  /** Adds a warning to the result of `sensor_read`. */
  warn?(message: string): void
}

/** A part that claw knows: how to recognise it and, if it has a driver, how to read it. */
export interface Chip {
  /** In lower case, as the config's `chip` and the tools' `chip` name it. */
  readonly name: string
  readonly aliases?: readonly string[]
  readonly bus: 'i2c' | 'spi'
  /** Every I2C address that it can be strapped to. */
  readonly addresses?: readonly number[]
  /** How many written bytes it takes as a register number. With 0, a lone byte changes it. */
  readonly registerBytes?: RegisterBytes
  /** The ID check. Returns the evidence if this is the chip, and changes nothing if it is. */
  identify?(link: ChipLink): Promise<string | undefined>
  /** After a failed ID check: whether it may be a clone that `measure` can read, with a warning. */
  isClone?(link: ChipLink): Promise<boolean>
  /** One measurement. Each value is named with its unit: `temperature_c`. */
  measure?(link: ChipLink): Promise<Record<string, number | string | boolean>>
  /** `measure` sends more than register reads, so a stranger at its address could be changed. */
  readonly measureWrites?: boolean
  /** What it can measure, by the value's name. A value outside its range comes with a warning. */
  readonly ranges?: Readonly<Record<string, readonly [min: number, max: number]>>
  /** For a clock: sets it to the UTC fields of `time`, and starts it. */
  setTime?(link: ChipLink, time: Date): Promise<void>
  /** Its registers by name, for `register_read` and `register_write`. */
  readonly registers?: readonly Register[]
}

/** A `[[chips]]` entry of the config. */
export interface DeclaredChip {
  readonly name: string
  /** Absent for a part with no driver. */
  readonly chip?: Chip
  readonly device?: string
  readonly addr?: number
  readonly registerBytes?: RegisterBytes
  /** The TCA9548A-style switch that it sits behind. */
  readonly via?: { readonly addr: number; readonly channel: number }
  /** Present if it has a register map: the entry's `registers` file, or else its driver's. */
  loadRegisters?(): Promise<readonly Register[]>
}
