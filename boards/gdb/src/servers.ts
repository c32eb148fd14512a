import { isAbsolute, resolve } from 'node:path'
import type { DeviceContext } from '@claw/core'
import { isTcp } from '@claw/serial'
import { createTcpDeadMan } from './remote/dead-man.js'
import { createOpenOcdDeadMan, startOpenOcd } from './remote/openocd.js'
import { openPortLink } from './remote/port-link.js'
import type { Server } from './remote/server.js'
import type { Settings } from './settings.js'

/** The folders of the scripts that come with OpenOCD. */
const BUILT_IN_SCRIPT = /^(?:board|chip|cpld|cpu|fpga|interface|target|tools)\//

/** The absolute path of a file that a setting names. No tool may then write it. */
export const protectFile = (path: string, context: DeviceContext) =>
  context.protectFile?.(path) ?? resolve(context.configFolder ?? '.', path)

/** A bare name is looked up in PATH. */
export const programPath = (name: string, context: DeviceContext) =>
  isAbsolute(name) || /[\\/]/.test(name) ? protectFile(name, context) : name

export function createServer(settings: Settings, context: DeviceContext): Server {
  const { server, openocd = [] } = settings
  if (server) {
    return {
      name: server,
      openLink: (listener) => openPortLink(server, settings.baud_rate, listener),
      createDeadMan: isTcp(server) ? () => createTcpDeadMan(server) : undefined,
    }
  }
  const setup = {
    program: programPath(settings.openocd_path, context),
    scripts: openocd.map((name) =>
      BUILT_IN_SCRIPT.test(name) ? name : protectFile(name, context),
    ),
    home: context.home,
  }
  return {
    name: `openocd ${openocd.join(' ')}`,
    openLink: (listener) => startOpenOcd(setup, listener),
    createDeadMan: createOpenOcdDeadMan,
    isOwn: true,
  }
}
