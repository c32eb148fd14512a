import { definePlugin } from '@claw/core'
import { gdbBoard } from './board.js'
import { debugCapability } from './capability.js'
import { debugFlash } from './tools/flash.js'
import { debugRead } from './tools/read.js'
import { debugRun } from './tools/run.js'
import { debugStatus } from './tools/status.js'
import { debugWrite } from './tools/write.js'

export type { DebugLimits } from './capability.js'
export type { SimulatedFault, SimulatedTarget } from './sim/controls.js'

export default definePlugin({
  name: '@claw/gdb',
  apiVersion: 1,
  boards: [gdbBoard],
  capabilities: [debugCapability],
  tools: [debugFlash, debugRun, debugStatus, debugRead, debugWrite],
})
