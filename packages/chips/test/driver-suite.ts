import type { Claw } from '@claw/core'
import { Bme280, Ds3231, type I2cPart, Tmp102 } from '@claw/sim'
import { beforeAll, describe, expect, test } from 'vitest'
import {
  ads1115,
  CommandChip,
  Latch,
  PointerChip,
  registerChip,
  relay,
  sensirion,
  tmp421,
  word,
} from './models.js'

const ADDRESSES = [0x23, 0x38, 0x40, 0x44, 0x48, 0x4c, 0x68, 0x76]

/** The worked example of the BMP280 datasheet: dig_T1 to dig_P9, then adc_P and adc_T. */
const TRIMMING = [27504, 26435, -1000, 36477, -10685, 3024, 2855, 140, -7, 15500, -14600, 6000]
export const boschExample = (id: number, more = {}) =>
  registerChip({
    136: TRIMMING.flatMap((value) => word(value).reverse()),
    208: id,
    247: [415148, 519888].flatMap((adc) => [...word(adc >> 4), (adc << 4) & 0xff]),
    ...more,
  })

/** Every driver against its datasheet's figures. `connect` puts the parts on some board's bus. */
export function describeDrivers(
  board: string,
  connect: (i2c: Record<number, I2cPart>) => Promise<{ claw: Claw; close?(): void }>,
) {
  describe(`the drivers, on ${board}`, () => {
    let fitted: Record<number, I2cPart> = {}
    let claw: Claw
    beforeAll(async () => {
      const sockets = ADDRESSES.map((addr) => [addr, relay(() => fitted[addr])])
      const connected = await connect(Object.fromEntries(sockets))
      claw = connected.claw
      return () => claw.close().finally(connected.close)
    })

    function call(chip: string | undefined, addr: number, part: I2cPart) {
      fitted = { [addr]: part }
      return claw.call('sensor_read', { chip, addr, confirm: true })
    }
    async function values(chip: string | undefined, addr: number, part: I2cPart) {
      const result = await call(chip, addr, part)
      expect(result).toMatchObject({ success: true })
      return result.data.values
    }

    test.each([
      // TMP102, SBOS397C, tables 5 and 6. TMP105, SLLS648D, table 5.
      ['tmp102', 0x7ff0, 0x60, 127.9375],
      ['tmp102', 0x0040, 0x60, 0.25],
      ['tmp102', 0xffc0, 0x60, -0.25],
      ['tmp102', 0xc900, 0x60, -55],
      ['tmp102', (0x0960 << 3) | 1, 0x60, 150],
      ['tmp102', (0x1e70 << 3) | 1, 0x60, -25],
      ['tmp105', 0x7ff0, 0x60, 127.9375],
      ['tmp105', 0xffc0, 0x60, -0.25],
      ['tmp105', 0xe700, 0x00, -25],
      // The LM75's table has nine bits, and leaves the other seven undefined.
      ['lm75', (0x0fa << 7) | 0x7f, 0, 125],
      ['lm75', (0x1ff << 7) | 0x55, 0, -0.5],
      ['lm75', 0x192 << 7, 0, -55],
    ])('%s reads code %i, configured %i, as %d °C', async (chip, code, config, temperature_c) => {
      const part = new PointerChip({ 0: word(code), 1: [config, 0xa0] })
      expect(await values(chip, 0x48, part)).toEqual({ temperature_c })
      expect(part.writes).toEqual([])
    })

    test("the simulator's TMP102 reads below zero", async () => {
      const part = new Tmp102({ temperatureC: -10.0625 })
      expect(await values('tmp102', 0x48, part)).toEqual({ temperature_c: -10.0625 })
    })

    // SBOS398C: the example of +20 °C and -20 °C, table 2, and the extended range's offset.
    test.each([
      [0x00, [0x14, 0x90], [0xec, 0x00], { temperature_c: 20.5625, remote_temperature_c: -20 }],
      [0x04, [0x00, 0x00], [0xd6, 0x10], { temperature_c: -64, remote_temperature_c: 150.0625 }],
      [0x00, [0x14, 0x00], [0x7f, 0x01], { temperature_c: 20, remote_fault: 'open diode' }],
    ])('a TMP421 configured %i reads %j and %j', async (config, local, remote, expected) => {
      expect(await values('tmp421', 0x4c, tmp421({ 0: local, 1: remote, 9: [config] }))).toEqual(
        expected,
      )
    })

    test('a BMP280 gives the worked example: 25.08 °C and 100653.27 Pa', async () => {
      expect(await values(undefined, 0x76, boschExample(0x58))).toEqual({
        temperature_c: 25.08,
        pressure_pa: 100653.3,
      })
    })

    test("the simulator's BME280 proves itself, and gives back its climate", async () => {
      const part = new Bme280({ temperatureC: -12.5, pressurePa: 87_000, humidityPercent: 81 })
      expect(await values(undefined, 0x76, part)).toEqual({
        temperature_c: expect.closeTo(-12.5, 1),
        pressure_pa: expect.closeTo(87_000, -1),
        humidity_percent: expect.closeTo(81, 1),
      })
    })

    // SHT3x-DIS, table 20 and section 4.13. 0xBEEF is 0.74584 of full scale, and its CRC is 0x92.
    const BEEF = [0xbe, 0xef, 0x92]
    const ZERO = [0x00, 0x00, 0x81]
    test.each([
      ['sht3x', '2400', [...BEEF, ...BEEF], 85.52, 74.58],
      ['sht31', '2400', [...ZERO, ...ZERO], -45, 0],
      ['sht4x', 'fd', [...BEEF, ...BEEF], 85.52, 87.23],
      ['SHT40', 'fd', [...ZERO, ...ZERO], -45, 0],
    ])(
      '%s takes %s, and converts %j',
      async (chip, command, bytes, temperature_c, humidity_percent) => {
        const part = sensirion(command, bytes)
        expect(await values(chip, 0x44, part)).toEqual({ temperature_c, humidity_percent })
        expect(part.commands).toEqual([command])
      },
    )

    test('an AHT20 is initialized, waited for, and converted', async () => {
      // Half of full scale is 50 %, and 3/16 of it is -12.5 °C.
      const replies = [[0x10], [0x9c], [0x1c, 0x80, 0x00, 0x03, 0x00, 0x00, 0x21]]
      const part = new CommandChip(() => replies.shift())
      expect(await values('aht20', 0x38, part)).toEqual({
        temperature_c: -12.5,
        humidity_percent: 50,
      })
      expect(part.commands).toEqual(['be0800', 'ac3300'])
    })

    test.each([
      ['sht3x', 0x44, () => sensirion('2400', [...BEEF, 0xbe, 0xee, 0x92])],
      ['sht4x', 0x44, () => sensirion('fd', [0xbe, 0xef, 0x93, ...BEEF])],
      ['aht20', 0x38, () => new CommandChip(() => [0x1c, 0x80, 0x01, 0x03, 0x00, 0x00, 0x21])],
    ])('one wrong bit from an %s fails its CRC', async (chip, addr, create) => {
      expect(await call(chip, addr, create())).toMatchObject({
        code: 'protocol',
        error: expect.stringContaining('CRC'),
      })
    })

    test('a BH1750 gives the example of its "I2C Bus Access": 28067 lx', async () => {
      const part = new CommandChip(() => [0b1000_0011, 0b1001_0000])
      expect(await values('bh1750', 0x23, part)).toEqual({
        illuminance_lx: 28066.7,
        clipped: false,
      })
      expect(part.commands).toEqual(['01', '42', '65', '20'])
    })

    test.each([
      [0, 16_384, 131],
      [1, 8192, 65.5],
      [2, 4096, 32.8],
      [3, 2048, 16.4],
    ])(
      'an MPU-6050 in range %i has %i counts to a g, and %d to a °/s',
      async (range, perG, perDps) => {
        const part = registerChip({
          27: [range << 3, range << 3],
          // -521 is its offset at 35 °C.
          59: [perG, -perG / 2, 0, -521, perDps * 10, perDps * -100, 0]
            .map(Math.round)
            .flatMap(word),
          117: 0x68,
        })
        expect(await values(undefined, 0x68, part)).toEqual({
          ...{ accel_x_g: 1, accel_y_g: -0.5, accel_z_g: 0, temperature_c: 35 },
          ...{ gyro_x_dps: 10, gyro_y_dps: -100, gyro_z_dps: 0, clipped: false },
        })
      },
    )

    // SBOS448G, section 8.6.3: steps of 10 µV and 4 mV, with full scale at 0x1F40 and 0x0FA0.
    test.each([
      [0x399f, 0x07d0, 0x5d98, { shunt_v: 0.02, bus_v: 11.98, clipped: false }],
      [0x399f, 0x8300, 0x0000, { shunt_v: -0.32, bus_v: 0, clipped: true }],
      [0x399f, 0xffff, (0x0fa0 << 3) | 2, { shunt_v: -0.00001, bus_v: 16, clipped: false }],
      [0x199f, 0x0000, 0x0fa0 << 3, { shunt_v: 0, bus_v: 16, clipped: true }],
      [0x219f, 0x0fa0, 0x0000, { shunt_v: 0.04, bus_v: 0, clipped: true }],
      [0x399f, 0x0000, 0x1f40 << 3, { shunt_v: 0, bus_v: 32, clipped: true }],
    ])('an INA219 configured %i reads codes %i and %i', async (config, shunt, bus, expected) => {
      const part = new PointerChip({ 0: word(config), 1: word(shunt), 2: word(bus) })
      expect(await values('ina219', 0x40, part)).toEqual(expected)
    })

    test("an ADS1115 gives its ideal codes' voltages on every input, and gets its setting back", async () => {
      const part = ads1115(0x8583, { 0: 0x8000, 4: 0x7fff, 5: 0x0001, 6: 0x0000, 7: 0xffff })
      expect(await values('ads1115', 0x48, part)).toEqual({
        ...{ ain0_v: 2.0479375, ain1_v: 0.0000625, ain2_v: 0, ain3_v: -0.0000625 },
        ...{ ain0_ain1_v: -2.048, range_v: 2.048, clipped: true },
      })
      expect(part.registers[1]).toEqual(word(0x8583))
    })

    test.each([6.144, 4.096, 2.048, 1.024, 0.512, 0.256].map((volts, pga) => [volts, pga]))(
      'an ADS1115 that runs in the %d V range is only read',
      async (range_v, pga) => {
        const part = ads1115(0x5083 | (pga << 9), { 5: 0x4000 })
        expect(await values('ads1115', 0x48, part)).toEqual({
          ain1_v: range_v / 2,
          range_v,
          clipped: false,
        })
        expect(part.writes).toEqual([])
      },
    )

    test.each([
      ['ds1307', [0x59, 0x07, 0x23, 4, 0x29, 0x02, 0x24, 0x20], '2024-02-29T23:07:59', false],
      ['ds1307', [0x80, 0x00, 0x52, 1, 0x01, 0x01, 0x00, 0x00], '2000-01-01T00:00:00', true],
      ['ds1338', [0x00, 0x30, 0x72, 1, 0x31, 0x12, 0x99, 0x00], '2099-12-31T12:30:00', false],
      ['ds1338', [0x00, 0x30, 0x71, 1, 0x31, 0x12, 0x99, 0x20], '2099-12-31T23:30:00', true],
    ])('a %s with registers %j reads %s', async (chip, registers, datetime, oscillator_stopped) => {
      expect(await values(chip, 0x68, registerChip({ 0: registers }, 64))).toEqual({
        datetime,
        oscillator_stopped,
      })
    })

    test("a DS3231 ignores its century bit, and gives its datasheet's +25.25 °C", async () => {
      const part = registerChip({ 0: [0, 0, 0, 1, 0x01, 0x81, 0x01], 17: [0b00011001, 0b01 << 6] })
      expect(await values('ds3231', 0x68, part)).toEqual({
        datetime: '2001-01-01T00:00:00',
        oscillator_stopped: false,
        temperature_c: 25.25,
      })
    })

    test("the simulator's DS3231 tells of lost power, below zero", async () => {
      const time = new Date('2031-07-04T15:00:00Z')
      expect(
        await values('ds3231', 0x68, new Ds3231({ time, temperatureC: -0.25, lostPower: true })),
      ).toEqual({
        datetime: expect.stringMatching(/^2031-07-04T15:00:/),
        oscillator_stopped: true,
        temperature_c: -0.25,
      })
    })

    test('i2c_identify names what has an ID, and writes nothing to what has no registers', async () => {
      const [expander, hygrometer] = [new Latch(0xa5), sensirion('fd', [])]
      fitted = { 35: expander, 68: hygrometer, 76: tmp421(), 118: new Bme280() }
      const { data } = await claw.call('i2c_identify')
      expect(data.chips.map(({ chip }) => chip)).toEqual([undefined, undefined, 'tmp421', 'bme280'])
      expect([expander.history, hygrometer.commands]).toEqual([[], []])
    })
  })
}
