import { definePlugin } from '@claw/core'
import { supplyBoard } from './board.js'
import { supplyCapability } from './capability.js'
import { supplyRead, supplySet } from './tools.js'

export type { SupplyTwin } from './board.js'
export type { Reading } from './capability.js'
export type { SupplyLimits } from './channels.js'

export default definePlugin({
  name: '@claw/supply',
  apiVersion: 1,
  capabilities: [supplyCapability],
  boards: [supplyBoard],
  tools: [supplyRead, supplySet],
})
