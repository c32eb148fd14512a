import { arg, limits } from '@claw/core'
import { defineAdapter, forward } from './adapter.js'
import { i2cScan } from './i2c/scan.js'
import { i2cRead, i2cWrite } from './i2c/tools.js'
import { spiBytes, spiClockFields, spiTransfer } from './spi/tools.js'

const I2C_MAX_BYTES = 256

/** These tools advertise bytes as a list, and accept every other spelling. */
const byteList = (max: number) =>
  arg.custom(
    { type: 'array', items: { type: 'integer' }, description: 'Bytes, 0-255 each' },
    arg.bytes({ max }).parse,
  )

/** An empty register is an absent one for a read, but not for a write. */
const registerOrEmpty = arg.custom(arg.register().json, (input) =>
  input === '' ? input : arg.register().parse(input),
)

export const i2cAdapter = defineAdapter({
  name: 'i2c',
  description: 'Detect I2C buses, scan one, or read or write a chip on it.',
  listKey: 'buses',
  parameters: arg
    .object({
      action: arg.choice(['detect', 'scan', 'read', 'write']),
      bus: arg.string().describe('"1" for /dev/i2c-1, or a name from detect').optional().orEmpty(),
      address: arg.address().optional().orEmpty(),
      register: registerOrEmpty.optional(),
      data: byteList(I2C_MAX_BYTES).optional().orEmpty(),
      count: arg
        .integer({ min: 1, max: I2C_MAX_BYTES })
        .describe('Bytes to read. Default 1')
        .default(1),
    })
    .map(({ action, bus, address, register, data, count }, refuse) => {
      if (action === 'detect') return undefined
      const missing = (key: string) => refuse(`"${key}" is required for ${action}.`)
      const device = bus ?? missing('bus')
      if (action === 'scan') return forward(device, i2cScan, { method: 'auto' })
      if (action === 'write' && register === '') {
        refuse('register: it is empty. Give a number such as "0x0F", or leave it out.')
      }
      const target = { addr: address ?? missing('address'), register: register || undefined }
      return action === 'read'
        ? forward(device, i2cRead, { ...target, len: count })
        : forward(device, i2cWrite, { ...target, data: data ?? missing('data') })
    }),
})

export const spiAdapter = defineAdapter({
  name: 'spi',
  description: 'List SPI devices, run a full-duplex transfer, or read by sending zeros.',
  listKey: 'devices',
  parameters: arg
    .object({
      action: arg.choice(['list', 'transfer', 'read']),
      device: arg.string().describe('"2.0" for /dev/spidev2.0, or a name from list').optional(),
      ...spiClockFields,
      data: spiBytes(byteList(limits.transferBytes)).optional().orEmpty(),
      count: arg
        .integer({ min: 1, max: limits.transferBytes })
        .describe('Bytes to read')
        .optional(),
    })
    .map(({ action, device, data, count, ...clock }, refuse) => {
      if (action === 'list') return undefined
      const missing = (key: string) => refuse(`"${key}" is required for ${action}.`)
      const transfer = (sent: NonNullable<typeof data>, read_len: number) =>
        forward(device ?? missing('device'), spiTransfer, { ...clock, ...sent, read_len })
      return action === 'transfer'
        ? transfer(data ?? missing('data'), 0)
        : { ...transfer({ bytes: Uint8Array.of() }, count ?? missing('count')), adjusts: true }
    }),
})
