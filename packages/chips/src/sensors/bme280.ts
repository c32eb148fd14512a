import { type Chip, type ChipLink, ClawError } from '@claw/core'
import { withUndo } from '@claw/tools'
import { readByte, readRegisters, write } from '../i2c.js'
import { idRegisters } from '../identify/id-registers.js'
import { fineTemperature, humidityPercent, pressurePa } from './bme280-compensation.js'
import {
  awaitConversion,
  blankCalibration,
  round,
  theChip,
  toPercent,
  type Values,
} from './conversion.js'
import { bme280Registers, bmp280Registers } from './register-maps.js'

const CALIB00 = 0x88
const ID = 0xd0
const CALIB26 = 0xe1
const CTRL_HUM = 0xf2
const STATUS = 0xf3
const CTRL_MEAS = 0xf4
const DATA = 0xf7

const MEASURING = 0x08
const MODE = 0b11
const FORCED = 0b01
const NORMAL = 0b11
/** Pressure and temperature, as they read until the first measurement. */
const NO_DATA = Buffer.of(0x80, 0, 0, 0x80, 0, 0)

/** The `osrs` fields, where 0 skips a measurement. A BMP280 has no humidity. */
interface Oversampling {
  temperature: number
  pressure: number
  humidity?: number
}

/** Section 9.1. */
function longestMs({ temperature, pressure, humidity = 0 }: Oversampling): number {
  const samples = [temperature, pressure, humidity].map((osrs) => Math.min(16, (1 << osrs) >> 1))
  return samples.reduce((sum, count) => sum + 2.3 * count, 1.25 + 2 * 0.575)
}

/** One burst, so that every value is of the same measurement. */
const readData = (link: ChipLink, { humidity }: Oversampling) =>
  readRegisters(link, DATA, humidity === undefined ? 6 : 8)

/** Section 5.4.3: ctrl_hum takes effect when ctrl_meas is written. */
async function configure(link: ChipLink, osrs: Oversampling, mode: number, signal?: AbortSignal) {
  if (osrs.humidity !== undefined) await write(link, [CTRL_HUM, osrs.humidity], signal)
  await write(link, [CTRL_MEAS, (osrs.temperature << 5) | (osrs.pressure << 2) | mode], signal)
}

/** A sleeping chip measures once, with nothing skipped, and gets its settings back. */
async function sampleOnce(link: ChipLink, found: Oversampling) {
  const osrs = {
    temperature: found.temperature || 1,
    pressure: found.pressure || 1,
    humidity: found.humidity === 0 ? 1 : found.humidity,
  }
  const force = async () => {
    await configure(link, osrs, FORCED)
    await awaitConversion(link, longestMs(osrs), async () => {
      return !((await readByte(link, STATUS)) & MEASURING)
    })
    return { osrs, data: await readData(link, osrs) }
  }
  const restore = (signal: AbortSignal) => configure(link, found, 0, signal)
  return withUndo(force, restore, 'Its oversampling may be left changed.')
}

/** A chip that something else has set running is only read. */
async function sampleRunning(link: ChipLink, osrs: Oversampling) {
  const latest = async () => {
    const data = await readData(link, osrs)
    return !data.subarray(0, NO_DATA.length).equals(NO_DATA) && data
  }
  return { osrs, data: (await latest()) || (await awaitConversion(link, longestMs(osrs), latest)) }
}

async function measure(link: ChipLink, hasHumidity: boolean): Promise<Values> {
  const control = await readByte(link, CTRL_MEAS)
  const found = {
    temperature: control >> 5,
    pressure: (control >> 2) & 0b111,
    humidity: hasHumidity ? (await readByte(link, CTRL_HUM)) & 0b111 : undefined,
  }
  const running = (control & MODE) === NORMAL
  if (running && found.temperature === 0) {
    throw new ClawError(
      'unsupported',
      `${theChip(link)} is running with its temperature skipped, which every value needs. ` +
        'Write 0x00 to register 0xF4 to stop it.',
    )
  }
  const { osrs, data } = await (running ? sampleRunning : sampleOnce)(link, found)
  const more = osrs.humidity ? await readRegisters(link, CALIB26, 7) : undefined
  const trimming = await readRegisters(link, CALIB00, 26)
  if (trimming.readUint16LE(0) === 0 || trimming.readUint16LE(6) === 0) throw blankCalibration(link)
  if (data.readUintBE(3, 3) === 0) {
    throw new ClawError('protocol', `${theChip(link)} gave a sample of zeros. Cycle its power.`)
  }

  const fine = fineTemperature(data.readUintBE(3, 3) >> 4, trimming)
  const values: Values = { temperature_c: round(fine / 5120, 2) }
  if (osrs.pressure) {
    values.pressure_pa = round(pressurePa(data.readUintBE(0, 3) >> 4, fine, trimming), 1)
  }
  if (more) {
    values.humidity_percent = toPercent(humidityPercent(data.readUint16BE(6), fine, trimming, more))
  }
  return values
}

const family = {
  bus: 'i2c',
  addresses: [0x76, 0x77],
  registerBytes: 1,
  measureWrites: true,
  ranges: { temperature_c: [-40, 85], pressure_pa: [30_000, 110_000] },
} as const

export const bme280: Chip = {
  ...family,
  name: 'bme280',
  registers: bme280Registers,
  identify: idRegisters([ID, 0x60]),
  measure: (link) => measure(link, true),
}

export const bmp280: Chip = {
  ...family,
  name: 'bmp280',
  registers: bmp280Registers,
  identify: idRegisters([ID, 0x58]),
  measure: (link) => measure(link, false),
}
