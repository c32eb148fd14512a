// Registers, times and coefficients are as in Bosch's BMP3_SensorAPI.
import { type Chip, type ChipLink, ClawError } from '@claw/core'
import { withUndo } from '@claw/tools'
import { readByte, readRegisters, write } from '../i2c.js'
import { idRegisters } from '../identify/id-registers.js'
import { awaitConversion, blankCalibration, round, theChip } from './conversion.js'

const CHIP_ID = 0x00
const STATUS = 0x03
const DATA = 0x04
const PWR_CTRL = 0x1b
const OSR = 0x1c
const CALIBRATION = 0x31

const BOTH_READY = 0x60
const BOTH_ENABLED = 0x03
const MODE = 0x30
const FORCED = 0x10
const NORMAL = 0x30

async function sampleOnce(link: ChipLink, power: number): Promise<Buffer> {
  const osr = await readByte(link, OSR)
  const longestMs = 1 + 2.3 * (2 ** (osr & 0b111) + 2 ** ((osr >> 3) & 0b111))
  const force = async () => {
    await write(link, [PWR_CTRL, FORCED | BOTH_ENABLED])
    await awaitConversion(link, longestMs, async () => {
      return ((await readByte(link, STATUS)) & BOTH_READY) === BOTH_READY
    })
    return readRegisters(link, DATA, 6)
  }
  const restore = (signal: AbortSignal) => write(link, [PWR_CTRL, power & ~MODE], signal)
  return withUndo(force, restore, 'Its sensors may be left enabled.')
}

/** A chip that something else has set running is only read. */
function sampleRunning(link: ChipLink, power: number): Promise<Buffer> {
  if ((power & BOTH_ENABLED) === BOTH_ENABLED) return readRegisters(link, DATA, 6)
  throw new ClawError(
    'unsupported',
    `${theChip(link)} is running with a sensor disabled. Write 0x00 to register 0x1B to stop it.`,
  )
}

/** The lowest power of `x` comes first. */
const polynomial = (x: number, ...coefficients: number[]) =>
  coefficients.reduceRight((sum, coefficient) => sum * x + coefficient)

function compensate(data: Buffer, nvm: Buffer) {
  const u16 = (offset: number) => nvm.readUint16LE(offset)
  const s16 = (offset: number) => nvm.readInt16LE(offset)
  const s8 = (offset: number) => nvm.readInt8(offset)
  const t = polynomial(data.readUintLE(3, 3) - u16(0) * 256, 0, u16(2) / 2 ** 30, s8(4) / 2 ** 48)
  const [P1, P2] = [(s16(5) - 2 ** 14) / 2 ** 20, (s16(7) - 2 ** 14) / 2 ** 29]
  const pressure = polynomial(
    data.readUintLE(0, 3),
    polynomial(t, u16(11) * 8, u16(13) / 2 ** 6, s8(15) / 2 ** 8, s8(16) / 2 ** 15),
    polynomial(t, P1, P2, s8(9) / 2 ** 32, s8(10) / 2 ** 37),
    (s16(17) + s8(19) * t) / 2 ** 48,
    s8(20) / 2 ** 65,
  )
  return { temperature_c: round(t, 2), pressure_pa: round(pressure, 1) }
}

const family = {
  bus: 'i2c',
  addresses: [0x76, 0x77],
  registerBytes: 1,
  measureWrites: true,
  ranges: { temperature_c: [-40, 85], pressure_pa: [30_000, 125_000] },
  async measure(link: ChipLink) {
    const nvm = await readRegisters(link, CALIBRATION, 21)
    if (nvm.readUint16LE(0) === 0 || nvm.readUint16LE(2) === 0) throw blankCalibration(link)
    const power = await readByte(link, PWR_CTRL)
    const sample = (power & MODE) === NORMAL ? sampleRunning : sampleOnce
    return compensate(await sample(link, power), nvm)
  },
} as const

export const bmp388: Chip = { ...family, name: 'bmp388', identify: idRegisters([CHIP_ID, 0x50]) }

export const bmp390: Chip = { ...family, name: 'bmp390', identify: idRegisters([CHIP_ID, 0x60]) }
