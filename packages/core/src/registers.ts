import type { Target } from './capability-definition.js'
import type { Send } from './commands.js'

export type RegisterAccess = 'rw' | 'r' | 'w'

/** A run of bits in a register. */
export interface RegisterField {
  readonly name: string
  readonly lowBit: number
  readonly width: number
  /** Names for its values, such as `{ off: 0, on: 1 }`. */
  readonly values?: Readonly<Record<string, number>>
  /** The default is the register's. */
  readonly access?: RegisterAccess
  /**
   * For a flag that must not be written back as it was read: the bit that leaves it unchanged.
   * It is 0 for a write-one-to-clear flag, and 1 for a write-zero-to-clear flag.
   */
  readonly noChangeBit?: 0 | 1
}

export interface Register {
  /** `CONFIG`, or `USART2.SR` for a register in the group `USART2`. */
  readonly name: string
  /** Its register number, or its address in memory. */
  readonly address: number
  /** From 1, the default, to 6. */
  readonly bytes?: number
  /** The default is `big`. */
  readonly order?: 'big' | 'little'
  /** The default is `rw`. */
  readonly access?: RegisterAccess
  /** Reading it clears a flag or empties a buffer, so it is read only when it is named. */
  readonly readChanges?: boolean
  readonly fields?: readonly RegisterField[]
}

/** A device's own registers, for `register_read` and `register_write`. */
export interface DeviceRegisters {
  /** Runs at each call, before the device is connected, so it should cache a large map. */
  load(): Promise<readonly Register[]>
  /** Returns the register's bytes, lowest address first. */
  read(register: Register, send: Send): Promise<Uint8Array>
  write(register: Register, bytes: Uint8Array, send: Send): Promise<void>
  /** What those two reach, under the keys of policy rules. The default is the whole device. */
  target?(register: Register): Target
}
