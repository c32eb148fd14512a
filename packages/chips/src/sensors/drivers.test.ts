import { boot } from '@claw/runtime'
import { Bme280, createBench, Tmp102 } from '@claw/sim'
import { describe, expect, test } from 'vitest'
import { start } from '../../test/bench.js'
import { boschExample, describeDrivers } from '../../test/driver-suite.js'
import { ads1115, CommandChip, PointerChip, registerChip, tmp421, word } from '../../test/models.js'
import chips from '../index.js'

describeDrivers('the simulator', async (i2c) => ({
  claw: await boot({ plugins: [createBench({ i2c }).plugin, chips] }),
}))

async function read(chip, addr, part, more = {}) {
  const { claw } = await start({ i2c: { [addr]: part } })
  return claw.call('sensor_read', { chip, addr, confirm: true, ...more })
}

describe('a chip that is not measuring', () => {
  test('a TMP102 takes a fresh reading once confirmed, and stays shut down', async () => {
    const part = new Tmp102({ temperatureC: 20 })
    const { claw } = await start({ i2c: { 72: part } })
    await claw.call('i2c_write', { addr: 0x48, register: 1, data: '61a0', confirm: true })
    part.temperatureC = 30
    const args = { addr: 0x48, chip: 'tmp102' }
    expect(await claw.call('sensor_read', args)).toMatchObject({ code: 'confirmation_required' })
    const { data } = await claw.call('sensor_read', { ...args, confirm: true })
    expect(data.values).toEqual({ temperature_c: 30 })
    const { data: config } = await claw.call('i2c_read', { addr: 0x48, register: 1 })
    expect(Number.parseInt(config.hex, 16) & 0x7f).toBe(0x61)
  })

  test.each([
    ['tmp105', 0x48, (convert) => new PointerChip({ 1: [0x21] }, convert), [0x01, 0xa1]],
    ['tmp421', 0x4c, (convert) => tmp421({ 9: [0x40], 10: [0x08] }, convert), [0x0f, 0]],
  ])('a %s is asked for one shot', async (chip, addr, create, write) => {
    const part = create(({ registers }) => Object.assign(registers, { 0: [0xfb, 0x40] }))
    expect((await read(chip, addr, part)).data.values).toEqual({ temperature_c: -4.75 })
    expect(part.writes).toEqual([write])
  })

  test('an LM75, which has no one-shot, gives an error and no stale value', async () => {
    const result = await read('lm75', 0x48, new PointerChip({ 0: [25, 0], 1: [1] }))
    expect(result).toMatchObject({ code: 'unsupported', error: expect.stringMatching(/shut down/) })
  })

  test('an INA219 is triggered and powered down again, and unconfirmed is left alone', async () => {
    const part = new PointerChip({ 0: word(0x3998) }, ({ registers }) => {
      registers[2] = word(0x5d9a)
    })
    const refused = await read('ina219', 0x40, part, { confirm: false })
    expect(refused).toMatchObject({
      code: 'confirmation_required',
      error: expect.not.stringMatching(/left/),
    })
    expect((await read('ina219', 0x40, part)).data.values.bus_v).toBe(11.98)
    expect(part.writes).toEqual([
      [0, 0x39, 0x9b],
      [0, 0x39, 0x98],
    ])
  })

  test('an MPU-6050 is woken and put back to sleep, and resting axes are left out', async () => {
    const part = registerChip({ 107: [0x48, 0x0f], 117: 0x68 })
    const { claw, bench } = await start({ i2c: { 104: part } })
    bench.onCommand(() => part.registers[0x6b] & 0x40 || part.registers.set([0x80, 0], 0x3b))
    const { data } = await claw.call('sensor_read', { addr: 0x68 })
    expect(data.values).toEqual({ accel_x_g: -2, accel_y_g: 0, clipped: true })
    expect(part.registers[0x6b]).toBe(0x48)
  })
})

describe('a BME280', () => {
  const settings = async (claw) => {
    const { hex } = (await claw.call('i2c_read', { addr: 0x76, register: 0xf2, len: 3 })).data
    return hex.slice(0, 2) + hex.slice(4)
  }

  test('gets its settings back, even from a cancelled call', async () => {
    const { claw, bench } = await start({ i2c: { 118: new Bme280() } })
    await claw.call('i2c_write', { addr: 0x76, data: 'f4 40', confirm: true })
    expect((await claw.call('sensor_read', { addr: 0x76 })).data.values.humidity_percent).toBe(45)
    expect(await settings(claw)).toBe('0040')

    const abort = new AbortController()
    bench.onCommand(({ params }) => params.operations?.[0].write?.[0] === 0xf3 && abort.abort())
    const result = await claw.call('sensor_read', { addr: 0x76 }, { signal: abort.signal })
    expect([result.code, await settings(claw)]).toEqual(['cancelled', '0040'])
  })

  test('that is running is not written to, and what it skips is left out', async () => {
    const part = boschExample(0x60, { 244: 0x23 })
    const { claw, bench } = await start({ i2c: { 118: part } })
    const lengths = new Set()
    bench.onCommand(({ params }) => lengths.add(params.operations?.[0].write?.length ?? 1))
    expect((await claw.call('sensor_read', { addr: 0x76 })).data.values).toEqual({
      temperature_c: 25.08,
    })
    expect(lengths).toEqual(new Set([1]))
  })

  test("agrees with the datasheet's integer formula on humidity, with a negative dig_H5", async () => {
    // dig_H1 to dig_H6 are 75, 362, 3, 313, -50 and 30, and t_fine is 128422.
    const more = { 161: 75, 225: [0x6a, 0x01, 3, 0x13, 0xe9, 0xfc, 30], 253: word(30_000) }
    const { data } = await read('bme280', 0x76, boschExample(0x60, more))
    expect(data.values.humidity_percent).toBeCloseTo(56.76, 1)
  })
})

test('an ADS1115 whose comparator is on stays on its own input', async () => {
  const part = ads1115(0xe380, { 6: 0x44c0 })
  expect((await read('ads1115', 0x48, part)).data.values).toEqual({
    ain2_v: 2.2,
    range_v: 4.096,
    clipped: false,
  })
  expect(part.writes.map(([, high]) => high & 0x70)).toEqual([0x60, 0x60])
})

test.concurrent.for([
  ['bme280', 0x76, () => boschExample(0x60, { 243: 0x08 })],
  ['sht4x', 0x44, () => new CommandChip(() => undefined)],
  ['aht20', 0x38, () => new CommandChip(() => [0x9c])],
  ['ina219', 0x40, () => new PointerChip({ 0: word(0x3998) })],
  ['tmp421', 0x4c, () => tmp421({ 8: [0x80], 9: [0x40] })],
])(
  'a %s that never finishes is a timeout',
  async ([chip, addr, create], { expect, onTestFinished }) => {
    const bench = createBench({ i2c: { [addr]: create() } }, { boardType: chip })
    const claw = await boot({ plugins: [bench.plugin, chips] })
    onTestFinished(() => claw.close())
    expect(await claw.call('sensor_read', { chip, addr, confirm: true })).toMatchObject({
      code: 'timeout',
    })
  },
)

test.each([
  ['ds1307', 0x68, registerChip({ 0: [0, 0, 0, 1, 0x30, 0x02, 0x25] }), /not a date/],
  ['ds3231', 0x68, registerChip({ 0: [0x1a, 0, 0, 1, 1, 1, 0] }), /not a date/],
  ['ds1338', 0x68, registerChip({ 0: [0, 0, 0x24, 1, 1, 1, 0] }), /not a date/],
  ['bmp280', 0x76, registerChip({ 208: 0x58 }), /blank calibration/],
  ['tmp421', 0x4c, tmp421({ 10: [0] }), /nothing to report/],
])('rubbish from a %s is an error, not a value', async (chip, addr, part, message) => {
  expect(await read(chip, addr, part)).toMatchObject({
    code: 'protocol',
    error: expect.stringMatching(message),
  })
})
