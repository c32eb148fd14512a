import type { Chip } from '@claw/core'
import { adxl345, lis3dh } from './accelerometers.js'
import { ads1015, ads1115 } from './ads1115.js'
import { bh1750 } from './bh1750.js'
import { bme280, bmp280 } from './bme280.js'
import { bme680 } from './bme680.js'
import { bmp180 } from './bmp180.js'
import { bmp388, bmp390 } from './bmp388.js'
import { aht20, htu21d, sht3x, sht4x, si7021 } from './hygrometers.js'
import { ina219 } from './ina219.js'
import { ina226 } from './ina226.js'
import { lm75, lm75b, tmp102, tmp105 } from './lm75.js'
import { mcp9808 } from './mcp9808.js'
import { mpu6050 } from './mpu6050.js'
import { scd4x } from './scd4x.js'
import { tmp421 } from './tmp421.js'

export { sensorRead } from './tool.js'

export const sensorChips: readonly Chip[] = [
  ...[lm75, lm75b, tmp102, tmp105, tmp421, mcp9808],
  ...[bme280, bmp280, bme680, bmp180, bmp388, bmp390],
  ...[sht3x, sht4x, aht20, si7021, htu21d, scd4x, bh1750],
  ...[mpu6050, adxl345, lis3dh, ads1115, ads1015, ina219, ina226],
]
