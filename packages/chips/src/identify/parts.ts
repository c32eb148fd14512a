import type { Chip, RegisterBytes } from '@claw/core'
import { span } from '../i2c.js'
import { anyOf, idRegisters as id, idUnlessAt, invensenseId, TI } from './id-registers.js'

/** The first name is the part's own. The others are parts that cannot be told from it. */
type Row = [names: string, addresses: number[], identify?: Chip['identify']]

/** These take a lone byte as data, or as a command or the start of one. */
const NO_REGISTERS: Row[] = [
  ['pcf8574 pcf8575', span(0x20, 0x27)],
  ['pcf8574a', span(0x38, 0x3f)],
  ['pn532', [0x24]],
  ['ssd1306 sh1106', [0x3c, 0x3d]],
  ['pcf8591', span(0x48, 0x4f)],
  ['ads7830', span(0x48, 0x4b)],
  ['ads1110 ads1112', span(0x48, 0x4f)],
  ['sgp30', [0x58]],
  ['sgp40', [0x59]],
  ['mcp4725', span(0x60, 0x67)],
  ['scd30', [0x61]],
  ['mcp3421 mcp3422 mcp3423 mcp3424', span(0x68, 0x6f)],
  ['shtc3', [0x70]],
  ['tca9548a pca9548a tca9546a', span(0x70, 0x77)],
  ['ht16k33', span(0x70, 0x77)],
  ['ms5611 ms5607', [0x76, 0x77]],
]

const ONE_BYTE_REGISTERS: Row[] = [
  // Temperature, humidity, pressure and gas
  ['tmp117', span(0x48, 0x4b), id([0x0f, 0x0117, 0x0fff])],
  ['tmp422', span(0x4c, 0x4f), id([0xfe, 0x55], [0xff, 0x22])],
  ['tmp423', [0x4c, 0x4d], id([0xfe, 0x55], [0xff, 0x23])],
  ['emc2101', [0x4c], anyOf(id([0xfe, 0x5d], [0xfd, 0x16]), id([0xfe, 0x5d], [0xfd, 0x28]))],
  ['hdc1080', [0x40], id(TI, [0xff, 0x1050])],
  ['hts221', [0x5f], id([0x0f, 0xbc])],
  ['mlx90614', [0x5a]],
  ['ccs811', [0x5a, 0x5b], id([0x20, 0x81])],
  ['lps22hb', [0x5c, 0x5d], id([0x0f, 0xb1])],
  ['lps25hb', [0x5c, 0x5d], id([0x0f, 0xbd])],
  // Motion and magnetism
  ['qmc5883l', [0x0d]],
  ['lis3mdl', [0x1c, 0x1e], id([0x0f, 0x3d])],
  ['mma8451', [0x1c, 0x1d], id([0x0d, 0x1a])],
  ['hmc5883l', [0x1e], id([0x0a, 0x48], [0x0b, 0x34], [0x0c, 0x33])],
  ['bno055', [0x28, 0x29], id([0x00, 0xa0], [0x01, 0xfb])],
  ['as5600', [0x36]],
  ['mpu6500', [0x68, 0x69], invensenseId(0x70)],
  ['mpu9250', [0x68, 0x69], invensenseId(0x71)],
  ['icm20948', [0x68, 0x69], id([0x00, 0xea])],
  ['lsm6ds3 lsm6ds33', [0x6a, 0x6b], id([0x0f, 0x69])],
  ['lsm6dso lsm6dsox', [0x6a, 0x6b], id([0x0f, 0x6c])],
  // Light and distance
  ['veml7700', [0x10]],
  // Before the VL53L0X, whose register number would clear this one's interrupt.
  ['tsl2561', [0x29, 0x39, 0x49], idUnlessAt(0x82, 0x8a, 0x50)],
  ['tcs34725', [0x29], id([0x92, 0x44])],
  ['tsl2591', [0x29], id([0xb2, 0x50])],
  ['vl53l0x', [0x29], id([0xc0, 0xee], [0xc1, 0xaa])],
  ['apds9960', [0x39], anyOf(id([0x92, 0xab]), id([0x92, 0xa8]))],
  ['max30102', [0x57]],
  // Power and conversion
  ['max17048', [0x36]],
  ['ina260', span(0x40, 0x4f), id(TI, [0xff, 0x2270, 0xfff0])],
  ['ina3221', span(0x40, 0x43), id(TI, [0xff, 0x3220])],
  // Pins, touch and clock generators
  ['mcp23017', span(0x20, 0x27)],
  ['mcp23008', span(0x20, 0x27)],
  ['pca9555 tca9555', span(0x20, 0x27)],
  ['mpr121', span(0x5a, 0x5d)],
  ['si5351', [0x60, 0x61]],
  ['pca9552', span(0x60, 0x67)],
  // It can have 62 addresses. These are the first eight, and the one that all of them answer.
  ['pca9685', [...span(0x40, 0x47), 0x70]],
]

const TWO_BYTE_REGISTERS: Row[] = [['vl53l1x', [0x29]]]

const toChips = (rows: Row[], registerBytes: RegisterBytes) =>
  rows.map(([names, addresses, identify]): Chip => {
    const [name = '', ...aliases] = names.split(' ')
    return { name, aliases, bus: 'i2c', addresses, registerBytes, identify }
  })

/** The common parts that have no driver here. */
export const knownParts: readonly Chip[] = [
  ...toChips(NO_REGISTERS, 0),
  ...toChips(ONE_BYTE_REGISTERS, 1),
  ...toChips(TWO_BYTE_REGISTERS, 2),
]
