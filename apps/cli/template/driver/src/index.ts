import { type Chip, type ChipLink, definePlugin } from '@claw/core'

const ID = 0x00
const CONFIG = 0x01
const TEMPERATURE = 0x02
const EXPECTED_ID = 0x5a

async function read({ addr = 0, send }: ChipLink, register: number, length: number) {
  const operations = [{ write: Uint8Array.of(register) }, { read: length }]
  const { reads } = await send({ name: 'i2c.transfer', params: { addr, operations } })
  return Buffer.concat(reads)
}

const chip: Chip = {
  name: 'my-board',
  bus: 'i2c',
  addresses: [0x2a, 0x2b],
  registerBytes: 1,

  /** Returns the evidence if this is the chip. It may only read. */
  async identify(link) {
    const id = (await read(link, ID, 1)).readUInt8()
    return id === EXPECTED_ID ? 'register 0x00 is 0x5A' : undefined
  },

  /** Name each value with its unit. Set `measureWrites: true` if this has to write. */
  async measure(link) {
    return { temperature_c: (await read(link, TEMPERATURE, 2)).readInt16BE() / 256 }
  },
  ranges: { temperature_c: [-40, 125] },

  /** The names for `register_read` and `register_write`. */
  registers: [
    { name: 'ID', address: ID, access: 'r' },
    {
      name: 'CONFIG',
      address: CONFIG,
      fields: [{ name: 'RATE', lowBit: 0, width: 2, values: { slow: 0, normal: 1, fast: 2 } }],
    },
    { name: 'TEMPERATURE', address: TEMPERATURE, bytes: 2, access: 'r' },
  ],
}

export default definePlugin({ name: 'claw-plugin-my-board', apiVersion: 1, chips: [chip] })
