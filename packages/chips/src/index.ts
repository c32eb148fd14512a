import { definePlugin } from '@claw/core'
import { clockChips, clockSet } from './clocks/index.js'
import { knownParts } from './identify/parts.js'
import { i2cIdentify } from './identify/tool.js'
import { memoryChips, memoryTools } from './memory/index.js'
import { sensorChips, sensorRead } from './sensors/index.js'

// What a driver needs.
export { withUndo } from '@claw/tools'
export {
  read as readBytes,
  readByte,
  readRegisters,
  readSignedWord,
  readWord,
  write as writeBytes,
  writeWord,
} from './i2c.js'
export { idRegisters } from './identify/id-registers.js'
export { awaitConversion } from './sensors/conversion.js'

export default definePlugin({
  name: '@claw/chips',
  apiVersion: 1,
  chips: [...sensorChips, ...clockChips, ...memoryChips, ...knownParts],
  tools: [i2cIdentify, sensorRead, clockSet, ...memoryTools],
})
