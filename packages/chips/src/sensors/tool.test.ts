import { boot } from '@claw/runtime'
import { Bme280, createBench, Tmp102 } from '@claw/sim'
import { describe, expect, onTestFinished, test } from 'vitest'
import { start } from '../../test/bench.js'
import { boschExample } from '../../test/driver-suite.js'
import { behind, Latch, registerChip, sensirion } from '../../test/models.js'
import plugin from '../index.js'

const sht4x = () => sensirion('fd', [0xbe, 0xef, 0x92, 0xbe, 0xef, 0x92])
const READ_ONLY = { access: 'read' }

test('a proven chip is read with no confirm, under a read-only policy', async () => {
  const { claw } = await start(undefined, { policy: READ_ONLY })
  const { output, data } = await claw.call('sensor_read', { addr: '0x76' })
  expect(data).toMatchObject({ chip: 'bme280', values: { temperature_c: 22.5 } })
  expect(output).toMatch(/^bme280 at 0x76\ntemperature_c: 22.5\npressure_pa: 10132\d/)
})

describe('a driver that writes', () => {
  const args = { addr: 0x44, chip: 'sht4x' }

  test('needs confirm for a stranger, and policy can still refuse', async () => {
    const part = sht4x()
    const { claw } = await start({ i2c: { 68: part } }, { policy: READ_ONLY })
    expect((await claw.call('sensor_read', { ...args, confirm: true })).code).toBe('denied')
    await claw.close()
    const { claw: open } = await start({ i2c: { 68: part } })
    expect((await open.call('sensor_read', args)).code).toBe('confirmation_required')
    expect(part.commands).toEqual([])
  })

  test.each([{ name: 'Air ' }, { addr: 0x44 }, { chip: 'SHT-41' }, args])(
    'reads a declared chip, as %j',
    async (given) => {
      const config = { chips: [{ name: 'air', ...args }], policy: READ_ONLY }
      const { claw } = await start({ i2c: { 68: sht4x() } }, config)
      expect((await claw.call('sensor_read', given)).output).toMatch(/^air \(sht4x at 0x44\)\n/)
    },
  )

  test.each([[[]], [[{ name: 'air', chip: 'bme280', addr: 0x76 }]]])(
    'stops at a wrong ID, with %j declared',
    async (chips) => {
      const part = boschExample(0x58)
      const before = String(part.registers)
      const { claw } = await start({ i2c: { 118: part } }, { chips })
      const result = await claw.call('sensor_read', { addr: 0x76, chip: 'bme280', confirm: true })
      expect(result).toMatchObject({ code: 'protocol', error: expect.stringMatching(/ID check/) })
      expect(String(part.registers)).toBe(before)
    },
  )
})

test.each([
  [{}, /say which sensor.*The config has: air/],
  [{ name: 'water' }, /no chip "water". It has: air, port/],
  [{ chip: 'bme208', addr: 0x77 }, /Did you mean "bme280"/],
  [{ chip: 'pcf8574', addr: 0x21 }, /pcf8574 is not a sensor/],
  [{ chip: 'tmp105' }, /addr is required: tmp105 can be at 0x48, 0x49/],
  [{ chip: 'bmp280', addr: 0x76 }, /has "air" as bme280 at 0x76, not bmp280/],
  [{ chip: 'lm75', addr: 0x20 }, /has "port" as register_bytes = 0 at 0x20, not lm75/],
  [{ name: 'air', addr: 0x77 }, /not at 0x77/],
])('%j is refused before any I/O', async (args, message) => {
  const chips = [
    { name: 'air', chip: 'bme280', addr: 0x76 },
    { name: 'port', addr: 0x20, register_bytes: 0 },
  ]
  const { claw, bench } = await start(undefined, { chips })
  const sent = []
  bench.onCommand((command) => sent.push(command))
  expect(await claw.call('sensor_read', args)).toMatchObject({
    code: 'invalid_argument',
    error: expect.stringMatching(message),
  })
  expect(sent).toEqual([])
})

test('an address alone gives candidates, the name of a part with no driver, or no_ack', async () => {
  const { claw } = await start({ i2c: { 72: new Tmp102(), 105: registerChip({ 117: 0x71 }) } })
  const at = (addr) => claw.call('sensor_read', { addr })
  expect((await at(0x48)).data.candidates).toContain('tmp102')
  expect(await at(0x69)).toMatchObject({
    code: 'unsupported',
    error: expect.stringMatching(/mpu9250/),
  })
  for (const addr of [0x76, 0x23, 0x18]) expect((await at(addr)).code).toBe('no_ack')
})

test('a name is found however its accent is encoded', async () => {
  const chips = [{ name: 'cafe\u0301', chip: 'bme280', addr: 0x76 }]
  const { claw } = await start(undefined, { chips })
  expect((await claw.call('sensor_read', { name: 'caf\u00e9' })).data.chip).toBe('bme280')
})

test('a name finds its own device among several', async () => {
  const benches = ['left', 'right'].map(
    (boardType, temperatureC) =>
      createBench({ i2c: { 72: new Tmp102({ temperatureC }) } }, { boardType }).plugin,
  )
  const chips = [
    { name: 'oven', chip: 'tmp102', addr: 0x48, device: 'right0' },
    { name: 'lost', chip: 'tmp102', addr: 0x49 },
  ]
  const claw = await boot({ plugins: [...benches, plugin], chips })
  onTestFinished(() => claw.close())
  const read = (args) => claw.call('sensor_read', args)
  expect((await read({ name: 'oven' })).data.values).toEqual({ temperature_c: 1 })
  expect((await read({ chip: 'tmp102', addr: 0x48, device: 'left0' })).data.values).toEqual({
    temperature_c: 0,
  })
  expect((await read({ name: 'oven', device: 'left0' })).error).toMatch(
    /is on right0, not on left0/,
  )
  expect((await read({ name: 'lost', device: 'left0' })).error).toMatch(/Add "device"/)
  expect((await read({ addr: 0x48 })).code).toBe('ambiguous_device')
})

describe('behind a switch', () => {
  async function wireUp(state = 0) {
    const control = new Latch(state)
    const parts = { 2: new Bme280({ temperatureC: 2 }), 5: new Bme280({ temperatureC: 5 }) }
    const chips = [2, 5, 7].map((channel) => ({
      name: `ch${channel}`,
      chip: 'bme280',
      addr: 0x76,
      via: { addr: 0x70, channel },
    }))
    const i2c = { 112: control, 118: behind(control, parts) }
    return { control, ...(await start({ i2c }, { chips, policy: READ_ONLY })) }
  }

  test('twins are read by name, at once, and the switch is left as it was', async () => {
    const { claw, control } = await wireUp(0b101)
    const results = await Promise.all(
      ['ch5', 'ch2'].map((name) => claw.call('sensor_read', { name })),
    )
    expect(results.map(({ data }) => Math.round(data.values.temperature_c))).toEqual([5, 2])
    expect(control.history).toEqual([0, 1 << 5, 0b101, 0, 1 << 2, 0b101])
    expect((await claw.call('sensor_read', { addr: 0x76 })).error).toMatch(/any of ch2, ch5, ch7/)
  })

  test('a failure or a cancellation shuts it again', async () => {
    const { claw, control, bench } = await wireUp()
    expect((await claw.call('sensor_read', { name: 'ch7' })).code).toBe('no_ack')
    const abort = new AbortController()
    bench.onCommand(() => control.state && abort.abort())
    const result = await claw.call('sensor_read', { name: 'ch2' }, { signal: abort.signal })
    expect([result.code, control.history]).toEqual(['cancelled', [1 << 7, 0, 1 << 2, 0]])
  })

  test('a switch that cannot be shut is reported', async () => {
    const { claw, control, bench } = await wireUp()
    bench.onCommand(() => control.state && bench.i2c.parts.delete(0x70))
    expect((await claw.call('sensor_read', { name: 'ch2' })).error).toMatch(
      /Channel 2 .* may be left open/,
    )
  })

  test('another chip that answers at the address is not taken for it', async () => {
    const { claw, bench } = await wireUp()
    const other = new Latch()
    bench.i2c.parts.set(0x76, other)
    expect((await claw.call('sensor_read', { name: 'ch2' })).code).toBe('bus_fault')
    expect(other.history).toEqual([])
  })
})

describe("another plugin's driver", () => {
  const register = async ({ addr, send }, number) => {
    const operations = [{ write: Uint8Array.of(number) }, { read: 1 }]
    return (await send({ name: 'i2c.transfer', params: { addr, operations } })).reads[0][0]
  }
  const measure = async (link) => ({ level_mm: await register(link, 1) })
  const pluginOf = (...chips) => ({ name: 'more', apiVersion: 1, chips })

  test('is identified and read through the same tools', async () => {
    const identify = async (link) =>
      (await register(link, 0)) === 0x42 ? 'it says 0x42' : undefined
    const plugins = [pluginOf({ name: 'tank', bus: 'i2c', addresses: [0x11], identify, measure })]
    const { claw } = await start({ i2c: { 17: registerChip({ 0: [0x42, 7] }) } }, { plugins })
    expect((await claw.call('i2c_identify')).output).toBe('0x11: tank (it says 0x42).')
    expect((await claw.call('sensor_read', { addr: 0x11 })).data).toEqual({
      chip: 'tank',
      values: { level_mm: 7 },
    })
  })

  test.each(['before', 'after'])('may be for a part of the table, loaded %s it', async (order) => {
    const bench = createBench({
      i2c: { 118: registerChip({ 1: 7, 208: 0x61 }), 119: registerChip({ 1: 8 }) },
    })
    const both = [pluginOf({ name: 'bme680', bus: 'i2c', measure }), plugin]
    const plugins = [bench.plugin, ...(order === 'before' ? both : both.reverse())]
    const claw = await boot({ plugins, chips: [{ name: 'air', chip: 'bme680', addr: 0x77 }] })
    onTestFinished(() => claw.close())
    const level = async (args) => (await claw.call('sensor_read', args)).data.values?.level_mm
    expect(
      await Promise.all(
        [{ addr: 0x76 }, { addr: 0x76, chip: 'bme680' }, { name: 'air' }].map(level),
      ),
    ).toEqual([7, 7, 8])
  })

  test('may be on SPI, where it needs confirm unless declared', async () => {
    const params = { bytes: Uint8Array.of(0x80, 0), speedHz: 1e6, mode: 0, bits: 8 }
    const measure = async ({ send }) => ({
      count: (await send({ name: 'spi.transfer', params })).bytes[1],
    })
    const plugins = [pluginOf({ name: 'counter', bus: 'spi', measure })]
    const parts = { spi: { transfer: () => Uint8Array.of(0, 9) } }
    const { claw } = await start(parts, { plugins })
    expect((await claw.call('sensor_read', { chip: 'counter' })).code).toBe('confirmation_required')
    await claw.close()
    const declared = await start(parts, { plugins, chips: [{ name: 'wheel', chip: 'counter' }] })
    expect((await declared.claw.call('sensor_read', { name: 'wheel' })).data.values).toEqual({
      count: 9,
    })
  })
})
