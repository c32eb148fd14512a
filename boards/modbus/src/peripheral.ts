import { ClawError, createTransport, type Peripheral } from '@claw/core'
import type { ModbusLimits } from './capability.js'
import type { Endpoint, Framing } from './framing.js'
import { dataOf, type Request, readRequest, unpack, writeRequest } from './pdu.js'
import type { Settings } from './settings.js'
import { TABLES } from './tables.js'

export class ModbusPeripheral implements Peripheral {
  readonly boardType = 'modbus'
  readonly capabilities: { modbus: ModbusLimits }
  readonly details: Record<string, unknown>
  #framing?: Framing

  readonly transport = createTransport({
    'modbus.read': async (span, signal) => {
      const data = (await this.#transact(readRequest(span), signal)) as Buffer
      return { items: unpack(data, span.count, TABLES[span.table].bits) }
    },
    'modbus.write': async (write, signal) => {
      const request = writeRequest(write, this.settings.single_writes)
      return { acknowledged: (await this.#transact(request, signal)) !== undefined }
    },
  })

  constructor(
    readonly name: string,
    private readonly settings: Settings,
    private readonly endpoint: Endpoint,
    readonly simulation?: object,
  ) {
    const { framing, unit, points, port } = settings
    this.capabilities = { modbus: { framing, unit, points } }
    this.details = {
      ...(simulation ? { simulated: true } : { port }),
      ...(points.length > 0 ? { points: points.map((point) => point.name) } : {}),
    }
  }

  async locate(): Promise<void> {
    await this.endpoint.locate()
  }

  async connect(): Promise<void> {
    this.#framing = await this.endpoint.open()
  }

  async disconnect(): Promise<void> {
    const framing = this.#framing
    this.#framing = undefined
    await framing?.close()
  }

  /** It sends nothing, since no request is known to be harmless on every device. */
  async healthCheck(): Promise<boolean> {
    return this.#framing?.isOpen ?? false
  }

  tools() {
    return []
  }

  async #transact(request: Request, signal: AbortSignal): Promise<Buffer | undefined> {
    const framing = await this.#openFraming()
    const reply = await framing.transact(request, signal)
    return reply && dataOf(request, reply)
  }

  /** Many TCP servers close a connection that has been idle. */
  async #openFraming(): Promise<Framing> {
    const before = this.#framing
    if (before?.isOpen) return before
    const again = before && (await this.endpoint.open().catch(() => undefined))
    if (again && this.#framing === before) {
      this.#framing = again
      return again
    }
    await again?.close()
    const why = 'the device is not connected. Check its cable and power.'
    throw new ClawError('disconnected', why, { changed: false })
  }
}
