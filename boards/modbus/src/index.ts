import { definePlugin } from '@claw/core'
import { modbusBoard } from './board.js'
import { modbusCapability } from './capability.js'
import { modbusRead, modbusWrite } from './tools.js'

export type { ModbusTwin } from './board.js'
export type { ModbusLimits } from './capability.js'

export default definePlugin({
  name: '@claw/modbus',
  apiVersion: 1,
  capabilities: [modbusCapability],
  boards: [modbusBoard],
  tools: [modbusRead, modbusWrite],
})
