import { ClawError } from '@claw/core'
import { expect, test } from 'vitest'
import { i2cScan, scanI2c } from './scan.js'

/** A bus with chips at 0x48 and 0x50, whose write probes fail with `code`. */
function busThatRefusesWrites(code = 'unsupported') {
  const reads = []
  async function send({ params: { addr, method } }) {
    if (method === 'write') throw new ClawError(code, 'no write probe.')
    reads.push(addr)
    return { state: addr === 0x48 || addr === 0x50 ? 'ack' : 'nack' }
  }
  return { send, progress() {}, reads }
}

const scan = (args, bus) => i2cScan.execute(i2cScan.parameters.parse(args), bus)

test('with no write probe, a scan reads only where i2cdetect would, and names method "read"', async () => {
  const bus = busThatRefusesWrites()
  const { output, data } = await scan({}, bus)
  expect(data.addresses).toEqual([0x50])
  expect(bus.reads).toHaveLength(24)
  expect(output).toMatch(/Skipped 88 addresses: .*method: "read"/)
})

test('method "read" reaches every address', async () => {
  const { data } = await scan({ method: 'read' }, busThatRefusesWrites())
  expect(data).toEqual({ addresses: [0x48, 0x50], busy: [] })
})

test('an address that the caller named is probed with a read instead', async () => {
  expect((await scanI2c(busThatRefusesWrites(), [0x48])).addresses).toEqual([0x48])
})

test('a probe that policy denies is not tried another way', async () => {
  const bus = busThatRefusesWrites('denied')
  await expect(scanI2c(bus, [0x48])).rejects.toMatchObject({ code: 'denied' })
  expect(bus.reads).toEqual([])
})
