import { createFolder } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import sim from '@claw/sim'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { CABINET, confirm, dataOf, heater, startTwin } from './unattended-bench.js'

const PERIOD_MS = 500
const OVERHEAT = {
  ...{ name: 'overheat', ...CABINET, value: 'temperature_c' },
  ...{ above: 60, every_ms: PERIOD_MS, stop: ['relays'] },
}

/** The clock is the test's, so "within two periods" is exact however busy the machine is. */
async function start(interlock = {}, options = { served: true }) {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] })
  const twin = await startTwin({ interlocks: [{ ...OVERHEAT, ...interlock }] }, options)
  onTestFinished(() => void vi.useRealTimers())
  async function pass(ms) {
    for (let passed = 0; passed < ms; passed += 10) {
      await vi.advanceTimersByTimeAsync(10)
      await new Promise(setImmediate)
    }
  }
  return { ...twin, pass }
}

const never = (_, signal) =>
  new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)))

describe.each([
  ['it is too hot', ({ sensor }) => Object.assign(sensor, { temperatureC: 61 }), /61, above 60/],
  ['the sensor is gone', ({ bus }) => bus.i2c.parts.delete(0x48), /reading failed/],
  [
    'the reading is impossible',
    ({ sensor }) => Object.assign(sensor, { temperatureC: -100 }),
    /in doubt/,
  ],
  ['its bus is unplugged', ({ bus }) => bus.unplug(), /reading failed/],
  ['the reading hangs', ({ bus }) => bus.onCommand(never), /longer than 500 ms/],
])('when %s', (_, cause, reason) => {
  test.each([
    ['with no client', undefined],
    ["during another's long batch", [CABINET, { delay_ms: 500_000 }]],
  ])('the heater is off within two periods, %s', async (_, steps) => {
    const twin = await start()
    const agent = twin.connect('agent')
    await dataOf(agent('gpio_write', heater('on')))
    agent.leave()
    if (steps) void twin.connect('other')('batch', { steps })
    await twin.pass(3 * PERIOD_MS + 10)
    expect(twin.isHeating()).toBe(true)
    cause(twin)
    await twin.pass(2 * PERIOD_MS)
    expect(twin.isHeating()).toBe(false)
    expect(await twin.call('gpio_write', heater('on'))).toMatchObject({
      code: 'denied',
      error: expect.stringMatching(reason),
      data: { latched: true },
    })
  })
})

test('only an operator resumes, and only after a good reading', async () => {
  const { call, operator, sensor, pass, event } = await start()
  sensor.temperatureC = 61
  await pass(2 * PERIOD_MS)
  expect(await event('interlock', ({ state }) => state === 'tripped')).toMatchObject({ value: 61 })
  expect(await operator('operator/resume')).toMatchObject({
    code: 'denied',
    data: { interlock: 'overheat' },
  })
  sensor.temperatureC = 40
  await pass(PERIOD_MS)
  expect((await call('gpio_write', heater('on'))).data.latched).toBe(true)
  await dataOf(call('gpio_read', { pin: 'heater' }))
  expect((await call('operator/resume')).code).toBe('denied')
  await dataOf(operator('operator/resume'))
  await dataOf(call('gpio_write', heater('on')))
  expect((await call('device_status', { device: 'relays' })).output).toContain(
    'overheat (ok): stops it if temperature_c is above 60',
  )
  expect((await operator('operator/who')).data.interlocks).toMatchObject([
    { name: 'overheat', state: 'ok', value: 40, above: 60, devices: ['relays'] },
  ])
})

test('it is neither locked out nor tripped by a stop', async () => {
  const { connect, sensor, pass, isHeating } = await start({ stop: undefined })
  const agent = connect('agent')
  await dataOf(agent('device_lock'))
  await dataOf(agent('device_stop'))
  await dataOf(agent('sensor_read', CABINET.args))
  await pass(2 * PERIOD_MS)
  await dataOf(agent('gpio_write', heater('on')))
  sensor.temperatureC = 61
  await pass(2 * PERIOD_MS)
  expect(isHeating()).toBe(false)
})

test('without a server it starts at first use, and the output waits for its reading', async () => {
  const { call, bus, sensor, pass, isHeating } = await start({}, {})
  const sent = vi.fn()
  bus.onCommand(sent)
  sensor.temperatureC = 61
  await pass(2 * PERIOD_MS)
  expect(sent).not.toHaveBeenCalled()
  expect((await call('gpio_write', heater('on'))).error).toContain('61, above 60')
  expect(isHeating()).toBe(false)
})

test('a one-shot command may turn a guarded output off, but not on', async () => {
  const { call, isHeating } = await start({}, { oneShot: true })
  for (const args of [
    { ...heater('on'), for_ms: 10 },
    { device: 'relays', pin: 2, value: 1, confirm },
  ]) {
    expect((await call('gpio_write', args)).error).toMatch(/"overheat".*claw serve/)
  }
  expect(isHeating()).toBe(false)
  await dataOf(call('gpio_write', heater('off')))
})

test("a write to its sensor needs a person's approval, and one to another chip does not", async () => {
  const { call } = await start()
  const write = { device: 'i2c1', addr: 0x48, register: 1, data: '61 a0', confirm }
  expect((await call('i2c_write', write)).error).toContain('a person to approve')
  const inBatch = { steps: [{ tool: 'i2c_write', args: write }], confirm }
  expect((await call('batch', inBatch)).error).toContain('a person to approve')
  await dataOf(call('i2c_write', write, { approve: async () => true }))
  await dataOf(call('i2c_write', { device: 'i2c1', addr: 0x70, data: '00', confirm }))
})

test("it reads between a long write's pages, and leaves the switch as it was", async () => {
  const far = { ...OVERHEAT, args: { name: 'far' }, every_ms: 10 }
  const { call, bus } = await startTwin({ interlocks: [far] }, { served: true })
  const addresses = []
  bus.onCommand(({ params }) => void addresses.push(params.addr))
  const data = Buffer.from(Array.from({ length: 4096 }, (_, at) => at % 251))
  const written = await dataOf(call('memory_write', { name: 'rom', data, confirm }))
  expect(written).toMatchObject({ written: 4096, verified: true })
  expect(addresses.slice(addresses.indexOf(0x50), addresses.lastIndexOf(0x50))).toContain(0x49)
})

test.each([
  [{ tool: 'sensor_red' }, /Did you mean sensor_read/],
  [{ args: { name: 'attic' } }, /attic/],
  [{ tool: 'gpio_write', args: { pin: 'heater', value: 1 } }, /may only read/],
  [{ stop: ['relay5'] }, /relay5/],
  [{ stop: [] }, /name a device/],
  [{ above: undefined }, /"above", "below"/],
  [{ every_ms: 1 }, /every_ms/],
  [{ abvoe: 1 }, /abvoe/],
])('the mistake %j fails the boot', async (mistake, message) => {
  await expect(startTwin({ interlocks: [{ ...OVERHEAT, ...mistake }] })).rejects.toMatchObject({
    code: 'invalid_config',
    message: expect.stringMatching(message),
  })
})

test('--sim leaves out the interlocks with the devices that they guard', async () => {
  const env = { CLAW_HOME: createFolder() }
  const claw = await boot({ interlocks: [OVERHEAT] }, { only: [sim], env })
  onTestFinished(() => claw.close())
  await dataOf(claw.call('gpio_write', { pin: 1, value: 1, confirm }))
})
