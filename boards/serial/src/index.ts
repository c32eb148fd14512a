import { ClawError, definePlugin } from '@claw/core'
import { checkRuntime } from './binding.js'
import { createSerialBoard } from './board.js'
import { openLine } from './native.js'

export { type Console, createConsole } from './console.js'
export {
  claimPort,
  findPort,
  listPorts,
  type PortAddress,
  portFields,
} from './discovery.js'
export { type Exchange, openExchange, type RequestOptions } from './exchange.js'
export { openPort, type Port, type PortOptions } from './port.js'
export { isTcp } from './tcp-address.js'

const PLATFORMS = ['linux', 'darwin', 'win32']

export default definePlugin({
  name: '@claw/serial',
  apiVersion: 1,
  boards: [createSerialBoard({ root: '/', openLine })],
  offers: ['serial'],
  async check() {
    checkRuntime()
    if (PLATFORMS.includes(process.platform)) return
    throw new ClawError('unsupported', `it needs Linux, macOS or Windows, not ${process.platform}.`)
  },
})
export { anchorPort } from './discovery.js'
export type { PortInfo } from './port-info.js'
