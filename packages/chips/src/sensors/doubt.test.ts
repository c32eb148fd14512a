// A reading that cannot be trusted is never a plain success.
import { describe, expect, test } from 'vitest'
import { start } from '../../test/bench.js'
import { boschExample } from '../../test/driver-suite.js'
import { Latch, PointerChip, registerChip, word } from '../../test/models.js'
import { span } from '../i2c.js'
import plugin from '../index.js'

async function read(args, part, config?) {
  const { claw } = await start({ i2c: { [args.addr]: part } }, config)
  return claw.call('sensor_read', args)
}

test('a BMP280 whose samples are zeros is an error', async () => {
  const part = boschExample(0x58, { 247: [0, 0, 0, 0, 0, 0] })
  expect((await read({ addr: 0x76 }, part)).error).toMatch(/sample of zeros/)
})

test("a value outside the part's range comes with a warning", async () => {
  const part = new PointerChip({ 0: word(-100 * 256) })
  const { output, data } = await read({ addr: 0x48, chip: 'lm75' }, part)
  expect(data.warnings).toEqual([expect.stringMatching(/outside the lm75's range of -55 to 125/)])
  expect(output).toMatch(/temperature_c: -100\nWarning: /)
})

test('no driver gives a value from a board that returns too few bytes', async () => {
  const send = async ({ name }) => (name === 'i2c.probe' ? { state: 'ack' } : { reads: [] })
  const create = ({ name }) => ({
    ...{ name, boardType: 'short', capabilities: { i2c: { maxBytes: 64 } }, transport: { send } },
    ...{ connect() {}, disconnect() {}, healthCheck: () => true, tools: () => [] },
  })
  const boards = [{ type: 'short', create, discover: () => [{ id: 'short', settings: {} }] }]
  const { claw } = await start({}, { plugins: [{ name: 'short', apiVersion: 1, boards }] })
  for (const { name: chip, addresses } of plugin.chips.filter(({ measure }) => measure)) {
    const args = { device: 'short0', chip, addr: addresses[0], confirm: true }
    const { error } = await claw.call('sensor_read', args)
    expect(error, chip).toMatch(/the board returned 0 of \d+ bytes/)
  }
})

describe('with SDA stuck low, so that every address answers with zeros', () => {
  const zeros = () => Object.assign(new Latch(), { read: () => 0 })
  const stuckFrom = (first) =>
    Object.fromEntries([0x03, ...span(first, 0x77)].map((addr) => [addr, zeros()]))

  test('no driver gives a value', async () => {
    const { claw } = await start({ i2c: stuckFrom(0x08) })
    const sensors = plugin.chips.filter(({ measure }) => measure)
    expect(sensors.length).toBeGreaterThan(25)
    for (const { name: chip, addresses } of sensors) {
      const { code } = await claw.call('sensor_read', { chip, addr: addresses[0], confirm: true })
      expect(['bus_fault', 'protocol', 'timeout'], chip).toContain(code)
    }
  })

  test('a policy that hides the other addresses leaves a warning', async () => {
    const policy = { access: 'none', rules: [{ addr: 0x48, access: 'read' }] }
    const { claw } = await start({ i2c: stuckFrom(0x08) }, { policy })
    const { data } = await claw.call('sensor_read', { chip: 'lm75', addr: 0x48 })
    expect(data.warnings).toEqual([expect.stringMatching(/SDA stuck low/)])
  })

  test.each([0x30, 0x74])('a scan in which it sticks at %i is a bus fault', async (first) => {
    const { claw } = await start({ i2c: stuckFrom(first) })
    expect((await claw.call('i2c_scan')).code).toBe('bus_fault')
  })

  test('a true 0 °C, and chips on the last addresses, are not taken for it', async () => {
    const i2c = Object.fromEntries([0x48, ...span(0x70, 0x77)].map((addr) => [addr, zeros()]))
    const { claw } = await start({ i2c })
    expect((await claw.call('sensor_read', { chip: 'lm75', addr: 0x48 })).data).toEqual({
      chip: 'lm75',
      values: { temperature_c: 0 },
    })
    expect((await claw.call('i2c_scan')).data.addresses).toHaveLength(9)
  })
})

describe.each([0x98, 0x72, 0x70])('an MPU-6050 module whose ID is %i', (id) => {
  const args = { addr: 0x68, chip: 'mpu6050' }
  const part = () => registerChip({ 59: word(16_384), 117: id })
  const shown = `register 0x75 is 0x${id.toString(16)}`

  test('is refused with its ID', async () => {
    expect((await read(args, part())).error).toMatch(new RegExp(`${shown}.*declare it`))
  })

  test('shows its ID when only its address is given', async () => {
    expect((await read({ addr: 0x68 }, part())).error).toContain(shown)
  })

  test('is read with a warning once it is declared, without its temperature', async () => {
    const { data } = await read(args, part(), { chips: [{ name: 'imu', ...args }] })
    expect(data.values.accel_x_g).toBe(1)
    expect(data.values).not.toHaveProperty('temperature_c')
    expect(data.warnings).toEqual([expect.stringContaining(shown)])
  })
})

test('a declared MPU-6050 with any other ID is refused', async () => {
  const args = { addr: 0x68, chip: 'mpu6050' }
  const result = await read(args, registerChip({ 117: 0x12 }), {
    chips: [{ name: 'imu', ...args }],
  })
  expect(result.error).toMatch(/register 0x75 is 0x12.*some other part/)
})

test('a BME280 whose plain reads repeat one register is read with the argument that the error names', async () => {
  const part = boschExample(0x60, { 161: 75 })
  const { start: begin, write } = part
  let last = 0xf7
  let written = 0
  Object.assign(part, {
    start(direction) {
      written = 0
      if (direction === 'read') begin.call(part) && write.call(part, last)
      return begin.call(part)
    },
    write(byte) {
      if (written++ === 0) last = byte
      return write.call(part, byte)
    },
  })
  const { claw } = await start({ i2c: { 118: part } })
  const { error } = await claw.call('sensor_read', { addr: 0x76 })
  const [, chip] = /not asked.* chip: "(\w+)"/.exec(error)
  const { data } = await claw.call('sensor_read', { addr: 0x76, chip })
  expect(data.values.temperature_c).toBe(25.08)
})

describe("a plugin's driver for a part that claw knows", () => {
  const measure = async () => ({ mine: true })
  const adding = (...chips) => ({ plugins: [{ name: 'more', apiVersion: 1, chips }] })
  const mcp9808 = adding({ name: 'mcp9808', bus: 'i2c', measure })
  const args = { chip: 'mcp9808', addr: 0x18 }

  test("keeps the table's ID check", async () => {
    expect((await read(args, registerChip({ 6: 1 }), mcp9808)).error).toMatch(/fails its ID check/)
  })

  test('is found by that check', async () => {
    const part = new PointerChip({ 0: word(0x1f), 6: word(0x54), 7: word(0x400) })
    expect((await read({ addr: 0x18 }, part, mcp9808)).data.values).toEqual({ mine: true })
  })

  test("keeps the table's aliases and address", async () => {
    const { claw } = await start({ i2c: {} }, adding({ name: 'scd4x', bus: 'i2c', measure }))
    expect((await claw.call('sensor_read', { chip: 'scd41' })).output).toBe(
      'scd4x at 0x62\nmine: true',
    )
  })

  test('that serves two parts passes the ID check of either', async () => {
    const config = adding({ name: 'bmp388', aliases: ['bmp390'], bus: 'i2c', measure })
    const { data } = await read({ chip: 'bmp388', addr: 0x76 }, registerChip({ 0: 0x60 }), config)
    expect(data).toEqual({ chip: 'bmp388', values: { mine: true } })
  })

  test('wins the name on another bus too', async () => {
    const config = adding({ name: 'lis3dh', bus: 'spi', measure })
    const { claw } = await start(undefined, {
      ...config,
      chips: [{ name: 'tilt', chip: 'lis3dh' }],
    })
    for (const given of [{ name: 'tilt' }, { chip: 'lis3dh' }]) {
      expect((await claw.call('sensor_read', given)).data.values).toEqual({ mine: true })
    }
  })

  test("may be only a register map, beside claw's driver", async () => {
    const registers = [{ name: 'TOS', address: 3, bytes: 2 }]
    const config = adding({ name: 'lm75', bus: 'i2c', registers })
    const chips = [{ name: 'air', chip: 'lm75', addr: 0x48 }]
    const { claw } = await start(undefined, { ...config, chips })
    expect((await claw.call('register_read')).output).toBe('TOS (0x03) = 0x5000')
    expect((await claw.call('sensor_read', { name: 'air' })).data.values.temperature_c).toBe(21.5)
  })
})
