// tmp117.mjs
import { ClawError, definePlugin } from '@claw/core'

const TEMP_RESULT = 0x00
const DEVICE_ID = 0x0f

async function readWord({ addr, send }, register) {
  const operations = [{ write: Uint8Array.of(register) }, { read: 2 }]
  const { reads } = await send({ name: 'i2c.transfer', params: { addr, operations } })
  return Buffer.from(reads[0]).readInt16BE()
}

const tmp117 = {
  name: 'tmp117',
  bus: 'i2c',
  addresses: [0x48, 0x49, 0x4a, 0x4b],
  registerBytes: 1,

  async identify(link) {
    const id = (await readWord(link, DEVICE_ID)) & 0x0fff
    return id === 0x117 ? 'register 0x0F holds the ID 0x117' : undefined
  },

  // The last conversion. From the factory, the chip converts once a second.
  async measure(link) {
    const counts = await readWord(link, TEMP_RESULT)
    if (counts === -0x8000) throw new ClawError('busy', 'it has not converted yet. Read again.')
    return { temperature_c: counts / 128 }
  },
  ranges: { temperature_c: [-55, 150] },

  registers: [
    { name: 'TEMP_RESULT', address: TEMP_RESULT, bytes: 2, access: 'r' },
    {
      name: 'CONFIGURATION',
      address: 0x01,
      bytes: 2,
      readChanges: true,
      fields: [
        { name: 'DATA_READY', lowBit: 13, width: 1, access: 'r' },
        { name: 'AVG', lowBit: 5, width: 2, values: { none: 0, x8: 1, x32: 2, x64: 3 } },
      ],
    },
  ],
}

export default definePlugin({ name: 'tmp117', apiVersion: 1, chips: [tmp117] })
