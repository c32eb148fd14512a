import type { DeviceContext, Transport } from '@claw/core'
import { Connection } from './connection.js'
import type { LineState } from './line.js'
import { DEFAULT_STATE, openPort, type Port, type PortOptions } from './port.js'
import { DEFAULT_BUFFER_BYTES, DEFAULT_RESET } from './settings.js'
import { createSerialTransport } from './transport.js'

/** The port of a board that usually speaks a protocol, for when it runs some other program. */
export interface Console {
  /** The three serial Commands. */
  readonly transport: Transport
  /** False if it is closed or unplugged. A released port counts as open. */
  readonly isOpen: boolean
  open(): Promise<void>
  close(): Promise<void>
  /**
   * Hands the open port to the protocol, with the settings that it started with. Closing the
   * returned port gives it back, and the console then gets what arrived, unless `keep` was called.
   */
  lend(listener: Pick<PortOptions, 'onData' | 'onHangUp'>): Promise<Port>
  /** The protocol was answered, so what arrives during this loan is not for the console. */
  keep(): void
}

export function createConsole(
  locate: () => Promise<string>,
  line: Pick<PortOptions, 'baud' | 'dtr' | 'rts'>,
  context: Pick<DeviceContext, 'notify'>,
): Console {
  const initial: LineState = { ...DEFAULT_STATE, ...line }
  let borrower: Parameters<Console['lend']>[0] | undefined
  let held: { bytes: Buffer; timeMs: number }[] | undefined

  const open = async (options: PortOptions) =>
    openPort(await locate(), {
      ...options,
      onData(bytes) {
        held?.push({ bytes, timeMs: Date.now() })
        ;(borrower ?? options).onData(bytes)
      },
      onHangUp(error) {
        options.onHangUp?.(error)
        borrower?.onHangUp?.(error)
      },
    })
  const connection = new Connection(open, initial, DEFAULT_BUFFER_BYTES, context)

  async function apply(port: Port, { dtr, rts, ...settings }: LineState) {
    await port.configure(settings)
    if (dtr !== port.state.dtr || rts !== port.state.rts) await port.setLines({ dtr, rts })
  }

  return {
    transport: createSerialTransport(connection, DEFAULT_RESET, context),
    get isOpen() {
      return connection.isHealthy
    },
    open: async () => void (await connection.open()),
    close: () => connection.close('closed'),
    async lend(listener) {
      const port = await connection.open()
      const before = port.state
      await apply(port, initial)
      port.pull()
      borrower = listener
      held = []
      async function giveBack() {
        for (const { bytes, timeMs } of held ?? []) connection.buffer.append(bytes, timeMs)
        borrower = undefined
        held = undefined
        // A port that was unplugged has no settings to restore.
        await apply(port, before).catch(() => {})
      }
      return Object.assign(Object.create(port) as Port, { close: giveBack })
    },
    keep() {
      held = undefined
    },
  }
}
