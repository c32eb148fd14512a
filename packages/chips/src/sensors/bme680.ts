// Registers, times and coefficients are as in Bosch's BME68x sensor API.
import { type Chip, type ChipLink, ClawError } from '@claw/core'
import { withUndo } from '@claw/tools'
import { readByte, readRegisters, write } from '../i2c.js'
import { idRegisters } from '../identify/id-registers.js'
import { awaitConversion, blankCalibration, round, theChip, toPercent } from './conversion.js'

const MEAS_STATUS = 0x1d
const CTRL_GAS_1 = 0x71
const CTRL_HUM = 0x72
const CTRL_MEAS = 0x74
const COEFFICIENTS_1 = 0x8a
const ID = 0xd0
const COEFFICIENTS_2 = 0xe1

const NEW_DATA = 0x80
const MEASURING = 0x20
const RUN_GAS = 0x30
const OSRS_H = 0b111
const MODE = 0b11
const FORCED = 0b01
/** One sample each of temperature and pressure. */
const ONE_SAMPLE = (1 << 5) | (1 << 2)
const LONGEST_MS = 12

/** Measures once with the gas heater off, and gives the chip its settings back. */
async function sample(link: ChipLink): Promise<Buffer> {
  const gas = await readByte(link, CTRL_GAS_1)
  const humidity = await readByte(link, CTRL_HUM)
  const control = await readByte(link, CTRL_MEAS)
  if ((control & MODE) > FORCED) {
    throw new ClawError(
      'unsupported',
      `${theChip(link)} is running a heater profile. Write 0x00 to register 0x74 to stop it.`,
    )
  }
  const configure = async (values: [number, number, number], signal?: AbortSignal) => {
    await write(link, [CTRL_GAS_1, values[0]], signal)
    await write(link, [CTRL_HUM, values[1]], signal)
    await write(link, [CTRL_MEAS, values[2]], signal)
  }
  const force = async () => {
    await configure([gas & ~RUN_GAS, (humidity & ~OSRS_H) | 1, ONE_SAMPLE | FORCED])
    return awaitConversion(link, LONGEST_MS, async () => {
      const field = await readRegisters(link, MEAS_STATUS, 10)
      return (field.readUint8() & (NEW_DATA | MEASURING)) === NEW_DATA && field
    })
  }
  const restore = (signal: AbortSignal) => configure([gas, humidity, control & ~MODE], signal)
  return withUndo(force, restore, 'Its oversampling and gas settings may be left changed.')
}

/** `fine` is the temperature in 1/5120 °C. */
function pressurePa(raw: number, fine: number, first: Buffer): number {
  const word = (offset: number) => first.readInt16LE(offset)
  const t = fine / 2 - 64_000
  const offset = word(10) * 16 + (word(12) * t) / 2 ** 13 + (first.readInt8(15) * t ** 2) / 2 ** 31
  const drift = (word(6) * t) / 2 ** 34 + (first.readInt8(8) * t ** 2) / 2 ** 48
  const p = (6250 * (2 ** 20 - raw - offset)) / (first.readUint16LE(4) * (1 + drift))
  const curve = (word(20) * p ** 2) / 2 ** 35 + (first.readUint8(22) * p ** 3) / 2 ** 45
  return p + first.readInt8(14) * 8 + (word(18) * p) / 2 ** 19 + curve
}

/** Two 12-bit coefficients share the nibbles of register 0xE2. */
function humidityPercent(raw: number, t: number, second: Buffer): number {
  const H1 = (second.readUint8(2) << 4) | (second.readUint8(1) & 0x0f)
  const H2 = second.readUint16BE(0) >> 4
  const drift = (second.readInt8(4) * t) / 2 ** 14 + (second.readInt8(5) * t ** 2) / 2 ** 20
  const linear = (raw - H1 * 16 - (second.readInt8(3) * t) / 2) * (H2 / 2 ** 18) * (1 + drift)
  return linear + (second.readUint8(6) / 2 ** 14 + (second.readInt8(7) * t) / 2 ** 21) * linear ** 2
}

export const bme680: Chip = {
  name: 'bme680',
  aliases: ['bme688'],
  bus: 'i2c',
  addresses: [0x76, 0x77],
  registerBytes: 1,
  identify: idRegisters([ID, 0x61]),
  measureWrites: true,
  ranges: { temperature_c: [-40, 85], pressure_pa: [30_000, 110_000] },
  async measure(link) {
    const first = await readRegisters(link, COEFFICIENTS_1, 23)
    const second = await readRegisters(link, COEFFICIENTS_2, 10)
    if (first.readUint16LE(4) === 0 || second.readUint16LE(8) === 0) throw blankCalibration(link)
    const field = await sample(link)
    const offset = (field.readUintBE(5, 3) >> 4) / 2 ** 14 - second.readUint16LE(8) / 2 ** 10
    const fine = offset * first.readInt16LE(0) + (offset ** 2 / 4) * first.readInt8(2)
    return {
      temperature_c: round(fine / 5120, 2),
      pressure_pa: round(pressurePa(field.readUintBE(2, 3) >> 4, fine, first), 1),
      humidity_percent: toPercent(humidityPercent(field.readUint16BE(8), fine / 5120, second)),
    }
  },
}
