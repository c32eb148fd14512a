// Each expected value comes from the source that is named above it.
import { describe, expect, test } from 'vitest'
import { start } from '../../test/bench.js'
import { ads1115, CommandChip, PointerChip, registerChip, word } from '../../test/models.js'

const bytes = (hex) => [...Buffer.from(hex.replaceAll(' ', ''), 'hex')]
const littleEndian = (...codes) => codes.flatMap((code) => word(code).reverse())

async function read(chip, addr, part, onCommand = () => {}) {
  const { claw, bench } = await start({ i2c: { [addr]: part } })
  const writes = []
  bench.onCommand(({ params: { operations } }) => {
    if (operations?.length === 1 && operations[0].write) writes.push([...operations[0].write])
    onCommand()
  })
  const result = await claw.call('sensor_read', { chip, addr, confirm: true })
  return { ...result, ...result.data, writes }
}

describe('an INA226', () => {
  const ina226 = (registers, onWrite?) =>
    new PointerChip(
      { 0: word(0x4127), 254: word(0x5449), 255: word(0x2260), ...registers },
      onWrite,
    )

  // Linux's ina2xx.c: 400 shunt codes to a millivolt, and 1250 µV to a bus code.
  test.each([
    [8000, 9584, { shunt_v: 0.02, bus_v: 11.98, clipped: false }],
    [-32_000, 4000, { shunt_v: -0.08, bus_v: 5, clipped: false }],
    [0x7fff, 1, { shunt_v: 0.0819175, bus_v: 0.00125, clipped: true }],
  ])('reads codes %i and %i', async (shunt, bus, values) => {
    const part = ina226({ 1: word(shunt), 2: word(bus) })
    expect(await read('ina226', 0x40, part)).toMatchObject({ values, writes: [] })
  })

  test('that is off converts once without averaging, and gets its settings back', async () => {
    const part = ina226({ 0: word(0x4f20) }, ({ registers }) => (registers[2] = word(4000)))
    expect(await read('ina226', 0x40, part)).toMatchObject({
      values: { bus_v: 5 },
      writes: [bytes('00 4123'), bytes('00 4f20')],
    })
  })

  test('is named, and not misread, as an INA219', async () => {
    expect(await read('ina219', 0x40, ina226({ 2: word(4000) }))).toMatchObject({
      code: 'protocol',
      error: expect.stringMatching(/is an INA226.*"ina226"/),
    })
  })
})

test("a BMP180 gives its datasheet's example: 15.0 °C and 69964 Pa", async () => {
  const calibration = [408, -72, -14383, 32741, 32757, 23153, 6190, 4, -32768, -8711, 2868]
  const part = registerChip({ 170: calibration.flatMap(word), 208: 0x55 })
  const convert = () => {
    const result = { 46: 27_898, 52: 23_843 }[part.registers[0xf4]]
    if (result) part.registers.set([0, 0, ...word(result)], 0xf4)
  }
  expect((await read('bmp180', 0x77, part, convert)).values).toEqual({
    temperature_c: 15,
    pressure_pa: 69_964,
  })
})

// What Bosch's bmp3.c, compiled, returns for the same registers.
test.each([
  ['bmp388', 0x50, 0x00, '00b46a 008882', 25.26037, 100_156.2586, ['1b13', '1b00']],
  ['bmp390', 0x60, 0x33, '001e70 005a6e', 2.21473, 89_334.41, []],
])("a %s agrees with Bosch's driver", async (chip, id, power, data, celsius, pascals, writes) => {
  const nvm = bytes('6b6c5349f6f9fe96f523001b63b577f3f6a1400ec4')
  const part = registerChip({ 0: id, 3: [0x70, ...bytes(data)], 27: power, 49: nvm })
  expect(await read(chip, 0x76, part)).toMatchObject({
    values: { temperature_c: expect.closeTo(celsius, 2), pressure_pa: expect.closeTo(pascals, 0) },
    writes: writes.map(bytes),
  })
})

// What Bosch's bme68x.c, compiled, returns for the same registers.
test.each([
  ['8000 547130 7ad4a0 533c', 26.814215, 100_336.57, 44.75106],
  ['8000 5d2a00 5f0100 6590', -8.910182, 88_738.43, 71.008926],
])("a BME680 with %s agrees with Bosch's driver, and does not heat", async (field, t, p, h) => {
  const part = registerChip({
    29: bytes(field),
    113: [0x10, 0x42, 0, 0x54],
    138: bytes('b2660310c88d6bd758005a1d87ff261e00002df1b5f61e'),
    208: 0x61,
    225: bytes('3f2d30052d14789cf265'),
  })
  expect(await read('bme680', 0x77, part)).toMatchObject({
    values: {
      temperature_c: expect.closeTo(t, 2),
      pressure_pa: expect.closeTo(p, 0),
      humidity_percent: expect.closeTo(h, 2),
    },
    writes: ['7100', '7241', '7425', '7110', '7242', '7454'].map(bytes),
  })
})

// The CRCs are the HTU21D datasheet's examples. The values follow from Linux's si7020.c.
test.each(['si7021', 'htu21d'])(
  'an %s reads 0x683A and 0x4E85, and checks their CRCs',
  async (chip) => {
    const replies = { f3: bytes('683a 7c'), f5: bytes('4e85 6b') }
    const { claw } = await start({ i2c: { 64: new CommandChip((sent) => replies[sent.at(-1)]) } })
    const call = () => claw.call('sensor_read', { chip, confirm: true })
    expect((await call()).data.values).toEqual({
      temperature_c: expect.closeTo((((0x683a >> 2) - 4368) * 175.72) / 16_384, 1),
      humidity_percent: expect.closeTo((((0x4e85 >> 2) - 786) * 125) / 16_384, 1),
    })
    replies.f5[1] ^= 4
    expect((await call()).error).toMatch(/CRC/)
  },
)

// Its datasheet's example for read_measurement, which misprints the first CRC as 0x7B.
test.each([
  ['idle', bytes('f89631 9f07c2 3bbe89'), ['3682', '21b1', 'e4b8', 'e4b8', 'ec05', '3f86']],
  ['running', undefined, ['3682', 'e4b8', 'e4b8', 'ec05']],
])(
  'an SCD4x that is %s gives 500 ppm, 25 °C and 37 %%, and stays so',
  async (_, serial, commands) => {
    const readiness = [bytes('8000 a2'), bytes('8006 04')]
    const replies = { 3682: () => serial, e4b8: () => readiness.shift() }
    const part = new CommandChip((sent) =>
      sent.at(-1) === 'ec05' ? bytes('01f433 6667a2 5eb93c') : replies[sent.at(-1)](),
    )
    expect((await read('scd41', 0x62, part)).values).toEqual({
      co2_ppm: 500,
      temperature_c: 25,
      humidity_percent: 37,
    })
    expect(part.commands).toEqual(commands)
  },
)

// Linux's jc42.c: 13 bits with a sign, in steps of 0.0625 °C, below three flags.
test.each([
  [0x0000, 0xc194, { values: { temperature_c: 25.25 } }],
  [0x0000, 0x3e6c, { values: { temperature_c: -25.25 } }],
  [0x0100, 0x0194, { code: 'unsupported' }],
])('an MCP9808 configured %i reads code %i', async (config, code, expected) => {
  const part = new PointerChip({ 1: word(config), 5: word(code), 6: word(0x54), 7: word(0x400) })
  expect(await read('mcp9808', 0x18, part)).toMatchObject(expected)
})

// Linux's lm75.c gives it 11 bits.
test('an LM75B reads 0x1960 as 25.375 °C', async () => {
  const { values } = await read('lm75b', 0x48, new PointerChip({ 0: word(0x1960) }))
  expect(values).toEqual({ temperature_c: 25.375 })
})

// Linux's ti-ads1015.c: 12 bits at the top of the word, across ±2048 mV.
test('an ADS1015 has steps of 1 mV, and clips at 0x7FF0', async () => {
  const part = ads1115(0x8583, { 0: 0, 4: 0x7ff0, 5: 0x0010, 6: 0x4000, 7: 0xfff0 })
  expect((await read('ads1015', 0x48, part)).values).toEqual({
    ...{ ain0_v: 2.047, ain1_v: 0.001, ain2_v: 1.024, ain3_v: -0.001 },
    ...{ ain0_ain1_v: 0, range_v: 2.048, clipped: true },
  })
})

describe('an ADXL345', () => {
  const adxl345 = (more) => registerChip({ 0: 0xe5, 44: [0x0a, 0x08], ...more })

  // Linux's adxl345_core.c: 0.0383 m/s² to a code in full resolution.
  test.each([
    ['full resolution', 0x0b, 256],
    ['±2 g', 0x00, 256],
    ['±16 g in ten bits', 0x03, 32],
    ['±8 g, left-justified', 0x0e, 256 << 4],
  ])('reads 1 g in %s', async (_, format, code) => {
    const part = adxl345({ 49: [format, ...littleEndian(code, -code / 2, 0)] })
    expect(await read('adxl345', 0x53, part)).toMatchObject({
      values: {
        accel_x_g: expect.closeTo((256 * 0.0383) / 9.81, 2),
        accel_y_g: -0.5,
        accel_z_g: 0,
      },
      writes: [],
    })
  })

  test('in standby is woken and put back, and warns of its FIFO', async () => {
    const part = adxl345({ 44: [0x03, 0x00], 50: littleEndian(511), 56: 0x80 })
    expect(await read('adxl345', 0x53, part)).toMatchObject({
      values: { clipped: true },
      warnings: [expect.stringMatching(/FIFO/)],
      writes: ['2c0a', '2d08', '2d00', '2c03'].map(bytes),
    })
  })
})

describe('a LIS3DH', () => {
  // With the top bit of the register number set, it steps through the outputs.
  const lis3dh = (control, format, data) =>
    registerChip({ 15: 0x33, 32: control, 35: format, 168: data })

  // ST's lis3dh_reg.c, from lis3dh_from_fs2_hr_to_mg to lis3dh_from_fs16_lp_to_mg.
  test.each([
    [0x57, 0x08, (0x4000 / 16) * 1],
    [0x57, 0x38, (0x4000 / 16) * 12],
    [0x57, 0x10, (0x4000 / 64) * 8],
    [0x5f, 0x20, (0x4000 / 256) * 64],
    [0x5f, 0x30, (0x4000 / 256) * 192],
  ])('configured %i and %i reads 0x4000 as %i mg', async (control, format, mg) => {
    const part = lis3dh(control, format, littleEndian(0x4000, -0x4000, 0))
    expect(await read('lis3dh', 0x18, part)).toMatchObject({
      values: { accel_x_g: mg / 1000, accel_y_g: -mg / 1000, accel_z_g: 0, clipped: false },
      writes: [],
    })
  })

  test('that is off is woken and put back, and gives only its enabled axes', async () => {
    const { values, writes } = await read('lis3dh', 0x18, lis3dh(0x01, 0x48, word(0x4000)))
    expect(values).toEqual({ accel_x_g: 1.024, clipped: false })
    expect(writes).toEqual(['2051', '2001'].map(bytes))
  })
})
