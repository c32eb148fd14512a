import type { Chip } from '@claw/core'
import { ds1307, ds1338, ds3231 } from './maxim.js'
import { pcf8523, pcf8563 } from './nxp.js'

export { clockSet } from './tool.js'

export const clockChips: readonly Chip[] = [ds1307, ds1338, ds3231, pcf8523, pcf8563]
