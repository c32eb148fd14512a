import { Bme280, Ds3231, Eeprom, Tmp102 } from '@claw/sim'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { start } from '../../test/bench.js'
import {
  behind,
  CommandChip,
  Latch,
  PointerChip,
  registerChip,
  sensirion,
  tmp421,
  word,
} from '../../test/models.js'
import { span } from '../i2c.js'
import plugin from '../index.js'

async function identifyAt(addr, part, config?) {
  const { claw } = await start({ i2c: { [addr]: part } }, config)
  return (await claw.call('i2c_identify', { addr })).data.chips[0]
}

test('the table has at least 50 parts, each under names of its own', () => {
  const names = plugin.chips.flatMap(({ name, aliases = [] }) => [name, ...aliases])
  expect(plugin.chips.length).toBeGreaterThanOrEqual(50)
  expect(new Set(names).size).toBe(names.length)
})

test("on the simulator's bench only the BME280 is named, each time", async () => {
  const { claw } = await start(undefined)
  const first = await claw.call('i2c_identify')
  expect(first.data.chips).toMatchObject([
    { addr: 0x48, candidates: expect.arrayContaining(['tmp102']) },
    { addr: 0x50 },
    { addr: 0x68, candidates: expect.arrayContaining(['ds3231']) },
    { addr: 0x76, chip: 'bme280', evidence: 'register 0xD0 is 0x60' },
  ])
  expect(first.data.chips.filter(({ chip }) => chip)).toHaveLength(1)
  expect(first.output).toContain('0x76: bme280 (register 0xD0 is 0x60)')
  expect(await claw.call('i2c_identify')).toEqual(first)
})

test.each([
  ['bmp280', 0x76, registerChip({ 208: 0x58 })],
  ['bme280', 0x77, registerChip({ 208: 0x60 })],
  ['bme680', 0x76, registerChip({ 208: 0x61 })],
  [undefined, 0x76, registerChip({ 208: 0xff })],
  ['bmp388', 0x77, registerChip({ 0: 0x50 })],
  ['tmp421', 0x4c, tmp421()],
  ['tmp423', 0x4c, tmp421({ 255: [0x23] })],
  [undefined, 0x4c, tmp421({ 254: [0x54] })],
  ['emc2101', 0x4c, tmp421({ 253: [0x28], 254: [0x5d] })],
  ['mpu9250', 0x69, registerChip({ 117: 0x71 })],
  ['mcp9808', 0x18, new PointerChip({ 0: word(0x001f), 6: word(0x0054), 7: word(0x0401) })],
  ['ina226', 0x44, new PointerChip({ 0: word(0x4127), 254: word(0x5449), 255: word(0x2261) })],
  ['adxl345', 0x53, registerChip({ 0: 0xe5, 44: 0x0a })],
])('%s is the name for these registers at address %i', async (name, addr, part) => {
  expect((await identifyAt(addr, part)).chip).toBe(name)
})

test("a clock's evidence does not change with its time", async () => {
  const { claw, bench } = await start({
    i2c: { 104: new Ds3231({ time: new Date('2031-07-15') }) },
  })
  const first = await claw.call('i2c_identify')
  bench.i2c.parts.get(0x68).time = new Date('2031-07-15T00:00:30Z')
  expect(await claw.call('i2c_identify')).toEqual(first)
})

test('what a user stored in a clock, a thermostat or an EEPROM does not pass for an ID', async () => {
  const eeprom = new Eeprom({ chip: '24c02' })
  eeprom.memory[0] = 0xe5
  // It wraps at 64 registers.
  const ds1307 = registerChip({ 0: [1, 2, 3, 4, 5, 6, 7], 53: 0x68, 117: 0x68 })
  const { claw } = await start({ i2c: { 73: new Tmp102(), 83: eeprom, 104: ds1307 } })
  await claw.call('i2c_write', { addr: 0x49, register: 2, data: '5000', confirm: true })
  const { data } = await claw.call('i2c_identify')
  expect(data.chips.map(({ chip }) => chip)).toEqual([undefined, undefined, undefined])
})

describe('nothing is changed', () => {
  const cycle =
    (bytes, state = { at: 0 }) =>
    () =>
      bytes[state.at++ % bytes.length]
  const streaming = (next) => Object.assign(new Latch(), { read: next })
  const byte = fc.nat(255)
  const bytes = (length) => fc.array(byte, { minLength: length, maxLength: length })
  const noise = fc.array(fc.nat(3), { minLength: 1, maxLength: 40 })

  /** Each input in turn, or one alone. A read begins with the sample that the last one left. */
  function pcf8591(inputs, jitter) {
    const [sample, wobble] = [cycle(inputs), cycle(jitter)]
    let held = 0x80
    return streaming(() => {
      const previous = held
      held = Math.min(255, sample() + wobble())
      return previous
    })
  }

  const once = (result) => {
    const replies = [result]
    return new CommandChip(() => replies.shift())
  }
  const thenZeros = (result) => {
    const replies = [result]
    return new CommandChip(() => replies.shift() ?? Array(64).fill(0))
  }
  const mcp3421 = (next, config) =>
    new CommandChip(() => [next(), next(), next(), config, ...Array(60).fill(config | 0x80)])

  test.each([
    [
      'a PCF8574 with busy inputs',
      [...span(0x20, 0x27), ...span(0x38, 0x3f)],
      bytes(101).map((all) => streaming(cycle(all))),
    ],
    ['a TCA9548A', span(0x70, 0x77), byte.map((state) => new Latch(state))],
    ['an HT16K33 at its display', span(0x74, 0x77), bytes(16).map((ram) => streaming(cycle(ram)))],
    ['an HT16K33 at its keys', [0x76], bytes(6).map((ram) => streaming(cycle(ram)))],
    ['an MS5611', [0x76, 0x77], bytes(3).map(thenZeros)],
    [
      'a PCF8591',
      span(0x48, 0x4f),
      fc
        .tuple(fc.array(byte, { minLength: 1, maxLength: 4 }), noise)
        .map((args) => pcf8591(...args)),
    ],
    ['a PCF8591 on a moving signal', [0x4c], bytes(101).map((signal) => pcf8591(signal, [0]))],
    [
      'an MCP3421',
      span(0x68, 0x6f),
      fc.tuple(bytes(50), byte).map(([data, config]) => mcp3421(cycle(data), config)),
    ],
    [
      'an ADS1110',
      span(0x48, 0x4f),
      bytes(3).map(([high, low, config]) => new CommandChip(() => [high, low, config & 0x9f])),
    ],
    ['a MAX7320', span(0x50, 0x5f), byte.map((state) => new Latch(state))],
    ['an unknown latch', [0x18, 0x1d, 0x29], byte.map((state) => new Latch(state))],
    ['an SHT with a result waiting', span(0x44, 0x46), bytes(6).map(once)],
    [
      'an HTU21D, BH1750, AHT20 or MCP4725',
      [0x40, 0x23, 0x5c, 0x38, 0x60],
      bytes(7).map((reply) => new CommandChip(() => reply)),
    ],
  ])('%s is sent no byte, and is not named', async (_, addresses, parts) => {
    const { claw, bench } = await start({ i2c: {} })
    for (const addr of addresses) {
      const property = fc.asyncProperty(parts, async (part) => {
        bench.i2c.parts.set(addr, part)
        const { data } = await claw.call('i2c_identify', { addr })
        const sensed = await claw.call('sensor_read', { addr, confirm: true })
        expect([data.chips[0].chip, sensed.code]).toEqual([undefined, 'invalid_argument'])
        expect(part.history ?? part.commands).toEqual([])
      })
      await fc.assert(property, { numRuns: Math.ceil(24 / addresses.length), seed: addr })
    }
  })

  test('the answer says why a chip was not asked', async () => {
    expect(await identifyAt(0x76, new Latch(4))).toMatchObject({
      candidates: expect.arrayContaining(['tca9548a', 'bme280']),
      evidence: expect.stringMatching(/^not asked.*tca9548a/),
    })
    expect((await identifyAt(0x44, sensirion('fd', []))).evidence).toMatch(/sht3x or sht4x/)
  })

  test('memories and clocks keep their contents, and a thermometer its pointer', async () => {
    const [narrow, wide, clock] = [new Eeprom({ chip: '24c02' }), new Eeprom(), new Ds3231()]
    const contents = () => [narrow.memory, wide.memory, clock.registers.subarray(7, 17)].map(String)
    const before = contents()
    const { claw } = await start({ i2c: { 72: new Tmp102(), 80: narrow, 83: wide, 104: clock } })
    expect((await claw.call('i2c_identify')).data.chips).toHaveLength(4)
    expect(contents()).toEqual(before)
    expect((await claw.call('i2c_read', { addr: 0x48, len: 2 })).data.hex).toBe('1580')
  })

  test("another plugin's check cannot write, even in a confirmed call", async () => {
    const part = registerChip({})
    const identify = async ({ addr, send }) => {
      await send({
        name: 'i2c.transfer',
        params: { addr, operations: [{ write: Uint8Array.of(1, 2) }] },
      })
      return 'it took the write'
    }
    const chips = [{ name: 'pushy', bus: 'i2c', addresses: [0x11], identify }]
    const { claw } = await start(
      { i2c: { 17: part } },
      { plugins: [{ name: 'more', apiVersion: 1, chips }] },
    )
    const { data } = await claw.call('i2c_identify', { confirm: true })
    expect(data.chips).toEqual([
      { addr: 0x11, candidates: ['pushy'], evidence: 'not every ID check can be run here' },
    ])
    expect(part.registers[1]).toBe(0)
  })
})

describe('with chips in the config', () => {
  const ina226 = () => new PointerChip({ 254: word(0x5449), 255: word(0x2260) })
  const declare = (entry) => ({ chips: [{ name: 'u1', ...entry }] })

  test('a declared register width lets a chip be asked where that is otherwise unsafe', async () => {
    expect((await identifyAt(0x40, ina226())).chip).toBeUndefined()
    const config = declare({ addr: 0x40, register_bytes: 1 })
    expect((await identifyAt(0x40, ina226(), config)).chip).toBe('ina226')
  })

  test('an APDS-9960 has two IDs, and any other is shown', async () => {
    const config = declare({ addr: 0x39, register_bytes: 1 })
    expect((await identifyAt(0x39, registerChip({ 146: 0xa8 }), config)).chip).toBe('apds9960')
    expect((await identifyAt(0x39, registerChip({ 146: 0x9c }), config)).evidence).toMatch(
      /0x92 is 0x9C/,
    )
  })

  test('a declaration is no proof, and an ID can dispute it', async () => {
    expect(await identifyAt(0x48, new Tmp102(), declare({ chip: 'tmp102', addr: 0x48 }))).toEqual({
      addr: 0x48,
      candidates: ['tmp102'],
      evidence: 'the config has "u1" as tmp102, which no ID confirms',
    })
    const config = declare({ chip: 'bme280', addr: 0x76 })
    expect(await identifyAt(0x76, registerChip({ 208: 0x58 }), config)).toMatchObject({
      chip: 'bmp280',
      evidence: 'register 0xD0 is 0x58, but the config has "u1" as bme280',
    })
  })

  test('a switch is left shut, and a chip behind it does not speak for a stranger', async () => {
    const [control, stranger] = [new Latch(), new Latch()]
    const via = { addr: 0x77, channel: 1 }
    const chips = [
      { name: 'a', chip: 'bme280', addr: 0x76, via },
      { name: 'b', chip: 'tmp102', addr: 0x48, via },
    ]
    const i2c = { 72: stranger, 118: behind(control, { 1: new Bme280() }), 119: control }
    const { data } = await (await start({ i2c }, { chips })).claw.call('i2c_identify')
    expect(data.chips.map(({ addr }) => addr)).toEqual([0x48, 0x77])
    expect(data.chips[1].candidates).toContain('tca9548a')
    expect([control.history, stranger.history]).toEqual([[], []])
  })
})

test('busy, forbidden, absent and stuck are each told apart', async () => {
  const policy = { rules: [{ addr: 0x76, access: 'none' }] }
  const { claw, bench } = await start({ i2c: { 118: new Bme280() } }, { policy })
  bench.i2c.kernelOwned.add(0x49)
  const { data, output } = await claw.call('i2c_identify')
  expect(data).toMatchObject({
    chips: [{ addr: 0x49, evidence: 'a kernel driver holds it' }],
    skipped: [0x76],
  })
  expect(output).toMatch(/Skipped 1 .*denied/)
  expect((await claw.call('i2c_identify', { addr: 0x76 })).code).toBe('denied')
  expect((await claw.call('i2c_identify', { addr: 0x20 })).code).toBe('no_ack')
  bench.i2c.stuck = true
  expect((await claw.call('i2c_identify')).code).toBe('bus_fault')
})
