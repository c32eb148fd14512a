import type { DeviceContext, Peripheral } from '@claw/core'
import { anchorPort, findPort, type PortInfo } from '@claw/serial'
import { DeadMan } from './dead-man.js'
import { ZEROCLAW_WARNING } from './dialects.js'
import { openLink } from './handshake.js'
import {
  type BoardModel,
  describeCapabilities,
  namePins,
  refine,
  withoutExtensions,
} from './model.js'
import { stopPwm } from './pin-commands.js'
import { refusal } from './replies.js'
import type { Session } from './session.js'
import type { LineBoardSettings } from './settings.js'
import { createLineTransport } from './transport.js'

/** A board on the line protocol. On Linux, `root` is the folder that holds sys and dev. */
export function createLinePeripheral(
  { name, settings }: { name: string; settings: LineBoardSettings },
  context: Pick<DeviceContext, 'safeLevels' | 'notify' | 'configFolder'>,
  board: BoardModel,
  root = '/',
): Peripheral {
  const zeroClaw = settings.protocol === 'zeroclaw'
  const presumed = describeCapabilities(zeroClaw ? withoutExtensions(board, false) : board)
  let capabilities = presumed
  let port: PortInfo | undefined
  let session: Session | undefined
  let first = true

  async function locate(): Promise<PortInfo> {
    port = undefined
    port = await findPort(anchorPort(settings, context), root)
    return port
  }

  function current(): Session {
    if (session) return session
    throw refusal('disconnected', 'the board is not connected.')
  }

  async function disconnect(): Promise<void> {
    const ended = session
    session = undefined
    // It may come back with other firmware.
    capabilities = presumed
    ended?.deadMan.stop()
    await ended?.close()
  }

  return {
    name,
    boardType: board.boardType,
    transport: createLineTransport(current),
    get capabilities() {
      return capabilities
    },
    get details() {
      const serial = port?.serialNumber ?? settings.serial_number
      const path = port?.path ?? settings.port
      return { ...(path && { path }), ...(serial && { serial_number: serial }) }
    },
    async locate() {
      await locate()
    },
    async connect() {
      if (session) return
      const firmware = await openLink((await locate()).path, settings, board.firmware)
      const model = firmware.info
        ? refine(board, firmware.info)
        : withoutExtensions(board, !zeroClaw)
      const deadMan = new DeadMan(firmware, model, context, settings.deadman_ms)
      try {
        await deadMan.check({ first })
      } catch (error) {
        await firmware.close()
        throw error
      }
      first = false
      capabilities = describeCapabilities(model, firmware.info?.maxBytes)
      session = { ...firmware, model, deadMan }
    },
    disconnect,
    async healthCheck() {
      return (await session?.deadMan.check().catch(() => undefined)) !== undefined
    },
    tools: () => [],
    async status() {
      const { info, model, deadMan } = current()
      const { guarded, pwm } = await deadMan.check()
      return {
        protocol: settings.protocol,
        firmware: info ? `${info.name} ${info.version}` : 'unnamed',
        deadman_ms: deadMan.available ? settings.deadman_ms : null,
        guarded: namePins(model, guarded),
        pwm_running: namePins(model, pwm),
        ...(zeroClaw && { warning: ZEROCLAW_WARNING }),
      }
    },
    makeSafe: async (signal) => stopPwm(current(), signal),
  }
}
