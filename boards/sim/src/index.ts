import { arg, defineBoard, definePlugin } from '@claw/core'
import { SimPeripheral } from './peripheral.js'
import { standardParts } from './standard-parts.js'
import { Wiring } from './wiring.js'

export { createBench, type SimBench } from './bench.js'
export type { I2cPart, Parts, SpiPart, UartPart } from './part.js'
export { Bme280 } from './parts/bme280.js'
export { Ds3231 } from './parts/ds3231.js'
export { Eeprom } from './parts/eeprom.js'
export { Modem } from './parts/modem.js'
export { RegisterChip } from './parts/register-chip.js'
export { SpiFlash } from './parts/spi-flash.js'
export { Tmp102 } from './parts/tmp102.js'
export { createTwin, type Twin } from './twin.js'

const board = defineBoard({
  type: 'sim',
  alias: 'sim',
  settings: arg.object({
    bench: arg.integer().default(0).describe('Which bench. Number 0 is the discovered one'),
  }),
  discover: async () => [{ id: 'sim:0', settings: {} }],
  foundAs: (name = 'sim0') => (name === 'sim0' ? { id: 'sim:0', settings: {} } : undefined),
  twin: ({ name }) => new SimPeripheral(name, 'sim', new Wiring(standardParts())),
  claims: async ({ bench }) => [`sim:${bench}`],
  create: ({ name }) => new SimPeripheral(name, 'sim', new Wiring(standardParts())),
})

export default definePlugin({ name: '@claw/sim', apiVersion: 1, boards: [board] })
