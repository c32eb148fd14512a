// `npm run test:hardware` runs this file on the rig, and `npm test` runs it on the config's twin.
import { createFolder, startMcp } from '@claw/fixtures'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { useRig } from '../rig/index.js'

const FILES = {
  'claw.toml': `plugins = ["@claw/linux-i2c"]
    chips = [
      { name = "cabinet", chip = "tmp105", device = "i2c1", addr = 0x48 },
      { name = "rom", chip = "24c32", device = "i2c1", addr = 0x50 },
    ]
    policy.rules = [{ device = "i2c1", addr = 0x68, access = "none" }]`,
}

const rig = process.env.TEST_ON_TWIN ? undefined : useRig()
let client

beforeAll(async () => {
  const started = rig
    ? await rig.mcp({ cwd: await rig.folder(FILES) })
    : await startMcp(['--twin'], { cwd: createFolder(FILES) })
  client = started.client
})
// A cleanup that `beforeAll` returns would run too late, when the rig is already off.
afterAll(() => client.close())

const call = async (name, args = {}) =>
  (await client.callTool({ name, arguments: args }, { timeout: 300_000 })).structuredContent
const ended = ({ job }) => call('job_status', { job, wait_ms: 240_000 })

test('under a lock, a background write reaches the EEPROM', async () => {
  expect((await call('device_lock', { devices: ['i2c1'] })).devices).toEqual(['i2c1'])
  const at = { name: 'rom', offset: 30 }
  const write = { ...at, data: 'de ad be ef', background: true, confirm: true }
  expect((await ended(await call('memory_write', write))).result.data.verified).toBe(true)
  expect((await call('memory_read', { ...at, len: 4 })).hex).toBe('deadbeef')
  expect((await call('device_unlock')).devices).toEqual(['i2c1'])
})

test('a watch follows the sensor to its threshold', async () => {
  const { temperature_c } = (await call('sensor_read', { name: 'cabinet' })).values
  const watch = await call('watch_start', {
    calls: [{ tool: 'sensor_read', args: { name: 'cabinet' } }],
    every_ms: 100,
    until: { value: 'temperature_c', above: temperature_c - 1 },
  })
  expect((await ended(watch)).triggered.reading).toBe(temperature_c)
})

test("the config's rule holds", async () => {
  expect((await call('i2c_read', { device: 'i2c1', addr: 0x68 })).code).toBe('denied')
})
