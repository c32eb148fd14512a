import type { Chip, ChipLink } from '@claw/core'
import { withUndo } from '@claw/tools'
import { readByte, readRegisters, write } from '../i2c.js'
import { invensenseId } from '../identify/id-registers.js'
import { pause, round, type Values } from './conversion.js'

const SMPLRT_DIV = 0x19
const GYRO_CONFIG = 0x1b
const ACCEL_CONFIG = 0x1c
const ACCEL_XOUT_H = 0x3b
const PWR_MGMT_1 = 0x6b
const PWR_MGMT_2 = 0x6c
const WHO_AM_I = 0x75

const ID = 0x68
/** Modules sold as an MPU-6050 also come with these. Their thermometers have other scales. */
const CLONE_IDS = [0x70, 0x72, 0x98]

const SLEEP = 0x40
const CYCLE = 0x20
const TEMP_DIS = 0x08
const START_UP_MS = 100

/** By the AFS_SEL and FS_SEL fields. */
const COUNTS_PER_G = [16_384, 8192, 4096, 2048]
const COUNTS_PER_DPS = [131, 65.5, 32.8, 16.4]

/** `standby` is the bit of the X axis in PWR_MGMT_2. Y and Z have the next two down. */
const SENSORS = [
  {
    name: 'accel',
    unit: 'g',
    offset: 0,
    config: ACCEL_CONFIG,
    counts: COUNTS_PER_G,
    standby: 0x20,
  },
  {
    name: 'gyro',
    unit: 'dps',
    offset: 8,
    config: GYRO_CONFIG,
    counts: COUNTS_PER_DPS,
    standby: 0x04,
  },
]

async function readAwake(link: ChipLink, power: number): Promise<Values> {
  const resting = await readByte(link, PWR_MGMT_2)
  // One burst, so that every value is of the same instant.
  const data = await readRegisters(link, ACCEL_XOUT_H, 14)
  const values: Values = {}
  let clipped = false
  for (const { name, unit, offset, config, counts, standby } of SENSORS) {
    const perUnit = counts[((await readByte(link, config)) >> 3) & 0b11] ?? 1
    for (const [index, axis] of ['x', 'y', 'z'].entries()) {
      if (resting & (standby >> index)) continue
      const raw = data.readInt16BE(offset + 2 * index)
      values[`${name}_${axis}_${unit}`] = round(raw / perUnit, 4)
      clipped ||= Math.abs(raw) >= 0x7fff
    }
  }
  if (!(power & TEMP_DIS) && (await readByte(link, WHO_AM_I)) === ID) {
    values.temperature_c = round(data.readInt16BE(6) / 340 + 36.53, 2)
  }
  return { ...values, clipped }
}

export const mpu6050: Chip = {
  name: 'mpu6050',
  ranges: { temperature_c: [-40, 85] },
  aliases: ['mpu-6050', 'mpu6000'],
  bus: 'i2c',
  addresses: [0x68, 0x69],
  registerBytes: 1,
  identify: invensenseId(ID),
  isClone: async (link) => CLONE_IDS.includes(await readByte(link, WHO_AM_I)),
  measureWrites: true,
  async measure(link) {
    const power = await readByte(link, PWR_MGMT_1)
    if (!(power & SLEEP)) return readAwake(link, power)
    // At the slowest, samples come a millisecond apart for each count of the divider.
    const sampleMs = 1 + (await readByte(link, SMPLRT_DIV))
    const wake = async () => {
      await write(link, [PWR_MGMT_1, power & ~(SLEEP | CYCLE)])
      await pause(link, START_UP_MS + sampleMs)
      return readAwake(link, power)
    }
    return withUndo(
      wake,
      (signal) => write(link, [PWR_MGMT_1, power], signal),
      'It may be left awake.',
    )
  },
}
