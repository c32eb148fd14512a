import { definePlugin } from '@claw/core'
import { board } from './board.js'

export { discoverUsb, foundAsNumbered } from './discovery.js'
export { copyToDrive, type Drive, findDrives } from './drives.js'
export { checkFirmware } from './handshake.js'
export type { BoardModel, BoardPin } from './model.js'
export { createLinePeripheral } from './peripheral.js'
export { type LineBoardSettings, lineFields } from './settings.js'

export default definePlugin({ name: '@claw/line-protocol', apiVersion: 1, boards: [board] })
