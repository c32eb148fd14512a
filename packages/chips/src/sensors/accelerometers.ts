import type { Chip, ChipLink } from '@claw/core'
import { withUndo } from '@claw/tools'
import { readByte, readRegisters, write } from '../i2c.js'
import { idRegisters } from '../identify/id-registers.js'
import { pause, round, type Values } from './conversion.js'

const AXES = ['x', 'y', 'z']
/** Both are woken at 100 Hz. The LIS3DH then needs seven samples to settle. */
const START_UP_MS = 80
const FROM_FIFO = 'Its FIFO is on, so this may be an old sample, and it has now left the FIFO.'

/** `codes` are signed and have `bits` bits. An axis that is switched off has none. */
function toValues(codes: (number | undefined)[], bits: number, gPerCode: number): Values {
  const values: Values = {}
  let clipped = false
  for (const [index, code] of codes.entries()) {
    if (code === undefined) continue
    values[`accel_${AXES[index]}_g`] = round(code * gPerCode, 4)
    clipped ||= Math.abs(code) >= 2 ** (bits - 1) - 1
  }
  return codes.some((code) => code !== undefined) ? { ...values, clipped } : {}
}

/** Writes registers that wake the chip, runs `job`, and writes back what they held. */
function whileAwake(
  link: ChipLink,
  changes: [register: number, found: number, awake: number][],
  job: () => Promise<Values>,
) {
  const wake = async () => {
    for (const [register, , awake] of changes) await write(link, [register, awake])
    await pause(link, START_UP_MS)
    return job()
  }
  const restore = async (signal: AbortSignal) => {
    for (const [register, found] of changes.toReversed())
      await write(link, [register, found], signal)
  }
  return withUndo(wake, restore, 'It may be left awake.')
}

const BW_RATE = 0x2c
const POWER_CTL = 0x2d
const DATA_FORMAT = 0x31
const DATAX0 = 0x32
const FIFO_CTL = 0x38

const RATE_100_HZ = 0x0a
const MEASURE = 0x08
const FULL_RES = 0x08
const JUSTIFY = 0x04
const FIFO_MODE = 0xc0

/** Ten bits span the range. In full resolution each doubling of the range adds a bit. */
async function readAdxl345(link: ChipLink): Promise<Values> {
  const format = await readByte(link, DATA_FORMAT)
  if ((await readByte(link, FIFO_CTL)) & FIFO_MODE) link.warn?.(FROM_FIFO)
  const range = format & 0b11
  const bits = format & FULL_RES ? 10 + range : 10
  const data = await readRegisters(link, DATAX0, 6)
  const codes = AXES.map(
    (_, axis) => data.readInt16LE(2 * axis) >> (format & JUSTIFY ? 16 - bits : 0),
  )
  return toValues(codes, bits, (4 << range) / 2 ** bits)
}

export const adxl345: Chip = {
  name: 'adxl345',
  aliases: ['adxl343'],
  bus: 'i2c',
  addresses: [0x1d, 0x53],
  registerBytes: 1,
  // Bits that are always clear, since an EEPROM at 0x53 may well begin with 0xE5.
  identify: idRegisters(
    [0, 0xe5],
    [BW_RATE, 0, 0xe0],
    [POWER_CTL, 0, 0xc0],
    [DATA_FORMAT, 0, 0x10],
  ),
  measureWrites: true,
  async measure(link) {
    const power = await readByte(link, POWER_CTL)
    if (power & MEASURE) return readAdxl345(link)
    const rate = await readByte(link, BW_RATE)
    return whileAwake(
      link,
      [
        [BW_RATE, rate, RATE_100_HZ],
        [POWER_CTL, power, MEASURE],
      ],
      () => readAdxl345(link),
    )
  },
}

const WHO_AM_I = 0x0f
const CTRL_REG1 = 0x20
const CTRL_REG4 = 0x23
const CTRL_REG5 = 0x24
const OUT_X_L = 0x28
const AUTO_INCREMENT = 0x80

const ODR = 0xf0
const ODR_100_HZ = 0x50
const LPEN = 0x08
const BLE = 0x40
const HR = 0x08
const FIFO_EN = 0x40
/** By the FS field, at 12 bits. The last is not twice the one before, as ST's driver confirms. */
const MILLI_G = [1, 2, 4, 12]

async function readLis3dh(link: ChipLink, control: number): Promise<Values> {
  const format = await readByte(link, CTRL_REG4)
  if ((await readByte(link, CTRL_REG5)) & FIFO_EN) link.warn?.(FROM_FIFO)
  const bits = control & LPEN ? 8 : format & HR ? 12 : 10
  const data = await readRegisters(link, OUT_X_L | AUTO_INCREMENT, 6)
  if (format & BLE && bits === 12) data.swap16()
  const codes = AXES.map((_, axis) =>
    control & (1 << axis) ? data.readInt16LE(2 * axis) >> (16 - bits) : undefined,
  )
  return toValues(codes, bits, ((MILLI_G[(format >> 4) & 0b11] ?? 1) / 1000) * 2 ** (12 - bits))
}

export const lis3dh: Chip = {
  name: 'lis3dh',
  aliases: ['lis2dh12'],
  bus: 'i2c',
  addresses: [0x18, 0x19],
  registerBytes: 1,
  identify: idRegisters([WHO_AM_I, 0x33]),
  measureWrites: true,
  async measure(link) {
    const control = await readByte(link, CTRL_REG1)
    const read = () => readLis3dh(link, control)
    if (control & ODR) return read()
    return whileAwake(link, [[CTRL_REG1, control, control | ODR_100_HZ]], read)
  },
}
