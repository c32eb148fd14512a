import type { CapabilityDefinition, Plugin, Tool } from '@claw/core'
import { adcCapability } from './adc/capability.js'
import { adcRead } from './adc/tools.js'
import { approvalsPlugin } from './approvals/index.js'
import { i2cAdapter, spiAdapter } from './bus-adapters.js'
import { gpioCapability } from './gpio/capability.js'
import { gpioRead, gpioToggle, gpioWait, gpioWrite } from './gpio/tools.js'
import { i2cCapability } from './i2c/capability.js'
import { i2cScan } from './i2c/scan.js'
import { i2cRead, i2cWrite } from './i2c/tools.js'
import { interlocksPlugin } from './interlocks/index.js'
import { jobsPlugin } from './jobs/index.js'
import { pwmCapability } from './pwm/capability.js'
import { pwmSet } from './pwm/tools.js'
import { registerRead } from './registers/read.js'
import { registerWrite } from './registers/write.js'
import { serialCapability } from './serial/capability.js'
import { serialAdapter, serialTools } from './serial/index.js'
import { spiCapability } from './spi/capability.js'
import { spiTransfer } from './spi/tools.js'

export { declaredOn, findDeclared } from './declared-chips.js'
export { createDeviceTools, type DeviceControl } from './device.js'
export { scanI2c } from './i2c/scan.js'
export { withSwitch } from './i2c/switch.js'
export { withUndo } from './undo.js'

/** Each is listed once a device has the capability that it needs. */
export const standardTools: readonly Tool[] = [
  i2cScan,
  i2cRead,
  i2cWrite,
  registerRead,
  registerWrite,
  spiTransfer,
  gpioRead,
  gpioWrite,
  gpioToggle,
  gpioWait,
  adcRead,
  pwmSet,
  ...serialTools,
]

/** `i2c`, `spi` and `serial`: the same code behind one `action` argument. Each has a switch. */
export const adapterTools: readonly Tool[] = [i2cAdapter, spiAdapter, serialAdapter]

/** A bare number names the pin of the first of these that has one. */
export const standardCapabilities: readonly CapabilityDefinition[] = [
  i2cCapability,
  spiCapability,
  gpioCapability,
  pwmCapability,
  adcCapability,
  serialCapability,
]

/** The plugins that every bench starts. They use only the seam that any plugin can. */
export const builtInPlugins: readonly Plugin[] = [jobsPlugin, interlocksPlugin, approvalsPlugin]
