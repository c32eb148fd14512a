import type { Chip, ChipLink } from '@claw/core'
import { readByte, readRegisters, readWord, write } from '../i2c.js'
import { idRegisters } from '../identify/id-registers.js'
import { awaitConversion, blankCalibration } from './conversion.js'

const CALIBRATION = 0xaa
const ID = 0xd0
const CTRL_MEAS = 0xf4
const OUT_MSB = 0xf6

const SCO = 0x20
const TEMPERATURE = 0x2e
/** With no oversampling, so the result has 16 bits. */
const PRESSURE = 0x34
const LONGEST_MS = 4.5

async function convert(link: ChipLink, command: number): Promise<number> {
  await write(link, [CTRL_MEAS, command])
  await awaitConversion(link, LONGEST_MS, async () => !((await readByte(link, CTRL_MEAS)) & SCO))
  return readWord(link, OUT_MSB)
}

/** `>>`, for products of more than 32 bits. */
const shift = (value: number, bits: number) => Math.floor(value / 2 ** bits)

/** The datasheet's section 3.5, with its names. */
function compensate(UT: number, UP: number, calibration: Buffer) {
  const signed = (index: number) => calibration.readInt16BE(2 * index)
  const unsigned = (index: number) => calibration.readUint16BE(2 * index)
  const [AC1, AC2, AC3] = [signed(0), signed(1), signed(2)]
  const [AC4, AC5, AC6] = [unsigned(3), unsigned(4), unsigned(5)]
  const [B1, B2, MC, MD] = [signed(6), signed(7), signed(9), signed(10)]

  const X1 = shift((UT - AC6) * AC5, 15)
  const B5 = X1 + Math.floor((MC * 2 ** 11) / (X1 + MD))
  const B6 = B5 - 4000
  const square = shift(B6 ** 2, 12)
  const B3 = shift(4 * AC1 + shift(B2 * square, 11) + shift(AC2 * B6, 11) + 2, 2)
  const B4 = shift(AC4 * (shift(shift(AC3 * B6, 13) + shift(B1 * square, 16) + 2, 2) + 2 ** 15), 15)
  const p = Math.floor(((UP - B3) * 100_000) / B4)
  return {
    temperature_c: shift(B5 + 8, 4) / 10,
    pressure_pa: p + shift(shift(shift(p, 8) ** 2 * 3038, 16) + shift(-7357 * p, 16) + 3791, 4),
  }
}

export const bmp180: Chip = {
  name: 'bmp180',
  aliases: ['bmp085'],
  bus: 'i2c',
  addresses: [0x77],
  registerBytes: 1,
  identify: idRegisters([ID, 0x55]),
  measureWrites: true,
  ranges: { temperature_c: [-40, 85], pressure_pa: [30_000, 110_000] },
  async measure(link) {
    const calibration = await readRegisters(link, CALIBRATION, 22)
    // Section 3.4: no word of it is 0 or 0xFFFF.
    if (/^(.{4})*(0000|ffff)/.test(calibration.toString('hex'))) throw blankCalibration(link)
    return compensate(await convert(link, TEMPERATURE), await convert(link, PRESSURE), calibration)
  },
}
