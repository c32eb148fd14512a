import type { Capabilities } from './capabilities.js'
import type { DeviceRegisters } from './registers.js'
import type { Tool } from './tool.js'
import type { Transport } from './transport.js'

/** One device. Creating it does no I/O, and it can be connected and disconnected many times. */
export interface Peripheral {
  readonly name: string
  readonly boardType: string
  /** What else users call it, such as its path. */
  readonly aliases?: readonly string[]
  /** What tells it from others in a list: its path, USB ids, the adapter's name. No I/O. */
  readonly details?: Readonly<Record<string, unknown>>
  /** Known before `connect`. A handshake may refine them. */
  readonly capabilities?: Capabilities
  readonly transport?: Transport
  /** Of a simulated device: what a test uses to set its inputs. `Claw.twin` returns it. */
  readonly simulation?: unknown
  /** Its own registers by name, such as a microcontroller's. Known before `connect`. */
  readonly registers?: DeviceRegisters
  /** A long-lived process connects it at once, and not at its first call. */
  readonly opensAtStart?: boolean
  /** Looks for the hardware without opening it, and rejects with the reason if it is not usable. */
  locate?(): Promise<void>
  /**
   * Runs before the first call that uses the device. If it rejects, it holds nothing. `capability`
   * is the one that the call needs, if that is known.
   */
  connect(purpose?: { readonly capability?: string }): Promise<void>
  /** Frees everything, also after a fault. Then `healthCheck` is false until `connect`. */
  disconnect(): Promise<void>
  /** Changes nothing, and takes no port that was released. */
  healthCheck(): Promise<boolean>
  /** Its own tools, known before `connect`. Those of its capabilities come without asking. */
  tools(): Tool[]
  /**
   * The state in force, for `device_status`. Runs while connected. `claw doctor` shows each sentence
   * of its `hints`, if it has that list.
   */
  status?(): Promise<object>
  /**
   * Ends what only the board knows of, such as PWM and target power. It runs after the pins'
   * safe levels are driven, and leaves those as they are. `exiting` is false for a stop, which
   * should also end what this process did not start.
   */
  makeSafe?(signal: AbortSignal, cause?: { exiting: boolean }): Promise<void>
}
