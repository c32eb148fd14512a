import type { Endpoint } from './framing.js'
import { byteCount, COIL_ON, EXCEPTION_FLAG, pack, type Span, unpack, type Write } from './pdu.js'
import { BROADCAST, LAST_UNIT, TABLE_NAMES, TABLES } from './tables.js'

const ILLEGAL_FUNCTION = 1
/** A function code, an address, and a count or a value. */
const HEAD_BYTES = 5

/** A bus on which every unit answers, and has every address, at first with the value 0. */
export class SimulatedBus {
  readonly #items = new Map<string, number>()

  get({ unit, table, register, count }: Span): number[] {
    const keys = Array.from({ length: count }, (_, at) => `${unit} ${table} ${register + at}`)
    return keys.map((key) => this.#items.get(key) ?? 0)
  }

  set({ unit, table, register, items }: Write): void {
    const units = unit === BROADCAST ? Array(LAST_UNIT + 1).keys() : [unit]
    for (const each of units) {
      for (const [at, item] of items.entries())
        this.#items.set(`${each} ${table} ${register + at}`, item)
    }
  }

  /** Returns the PDU of the reply. */
  receive(unit: number, pdu: Buffer): Buffer {
    const code = pdu.readUInt8(0)
    const [register = 0, count = 0] = unpack(pdu.subarray(1), 2, false)
    for (const table of TABLE_NAMES) {
      const { bits, read, write } = TABLES[table]
      const place = { unit, table, register }
      if (code === read.code)
        return Buffer.of(code, byteCount(count, bits), ...pack(this.get({ ...place, count }), bits))
      if (code === write?.single)
        this.set({ ...place, items: [bits ? Number(count === COIL_ON) : count] })
      else if (code === write?.multiple)
        this.set({ ...place, items: unpack(pdu.subarray(HEAD_BYTES + 1), count, bits) })
      else continue
      return pdu.subarray(0, HEAD_BYTES)
    }
    return Buffer.of(code | EXCEPTION_FLAG, ILLEGAL_FUNCTION)
  }

  /** A connection to it within this process. */
  readonly endpoint: Endpoint = {
    locate: async () => {},
    open: async () => ({
      isOpen: true,
      transact: async ({ span: { unit }, pdu, writes }) => {
        const reply = this.receive(unit, pdu)
        return writes && unit === BROADCAST ? undefined : reply
      },
      close: async () => {},
    }),
  }
}
