import type { DeviceContext, Peripheral, Transport } from '@claw/core'
import { anchorPort, createConsole, findPort, type PortInfo } from '@claw/serial'
import { asDegraded, CONSOLE, checkConsoleAllowed, runsProtocol } from './console.js'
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

const nothing = () => {}

/** A board on the line protocol. On Linux, `root` is the folder that holds sys and dev. */
export function createLinePeripheral(
  { name, settings }: { name: string; settings: LineBoardSettings },
  context: Pick<DeviceContext, 'safeLevels' | 'notify' | 'configFolder' | 'hasRules'>,
  board: BoardModel,
  root = '/',
): Peripheral {
  const zeroClaw = settings.protocol === 'zeroclaw'
  const besides = board.console && CONSOLE
  const presumed = {
    ...describeCapabilities(zeroClaw ? withoutExtensions(board, false) : board),
    ...besides,
  }
  let capabilities = presumed
  let port: PortInfo | undefined
  let session: Session | undefined
  let greeting: Promise<Session> | undefined
  let first = true
  /** It was last used as a console, so connecting must not send PING to what may be another program. */
  let wasConsole = false
  const line = { baud: settings.baud_rate, dtr: settings.dtr, rts: settings.dtr }
  const terminal = board.console && createConsole(async () => (await locate()).path, line, context)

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
    await terminal?.close()
  }

  async function greet(): Promise<Session> {
    const firmware = await openLink(terminal ?? (await locate()).path, settings, board.firmware)
    const model = firmware.info ? refine(board, firmware.info) : withoutExtensions(board, !zeroClaw)
    const deadMan = new DeadMan(firmware, model, context, settings.deadman_ms)
    try {
      await deadMan.check({ first })
    } catch (error) {
      await firmware.close()
      throw error
    }
    first = false
    wasConsole = false
    capabilities = { ...describeCapabilities(model, firmware.info?.maxBytes), ...besides }
    session = { ...firmware, model, deadMan }
    return session
  }

  /** claw's firmware may have started since the port was opened as a console. */
  function sessionForCommand(): Session | Promise<Session> {
    if (session || !terminal?.isOpen) return current()
    greeting ??= greet()
      .catch((error) => Promise.reject(asDegraded(error)))
      .finally(() => {
        greeting = undefined
      })
    return greeting
  }

  const protocol = createLineTransport(sessionForCommand)
  const transport: Transport = {
    acquire: async (signal) =>
      (session ? undefined : terminal?.transport.acquire?.(signal)) ?? nothing,
    async send(command, signal) {
      if (!terminal || !command.name.startsWith('serial.')) return protocol.send(command, signal)
      await greeting?.catch(() => {})
      if (session) throw runsProtocol()
      checkConsoleAllowed(board, context)
      return terminal.transport.send(command, signal)
    },
  }

  return {
    name,
    boardType: board.boardType,
    transport,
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
    async connect({ capability } = {}) {
      if (session) return
      if (capability === 'serial') checkConsoleAllowed(board, context)
      wasConsole = capability ? capability === 'serial' : wasConsole
      if (terminal && wasConsole) return terminal.open()
      await greet().catch(async (error) => {
        await terminal?.close()
        throw error
      })
    },
    disconnect,
    async healthCheck() {
      if (!session && terminal) return terminal.isOpen
      return (await session?.deadMan.check().catch(() => undefined)) !== undefined
    },
    tools: () => [],
    async status() {
      if (!session && terminal?.isOpen) return { firmware: 'unknown', console: true }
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
    async makeSafe(signal) {
      if (session || !terminal?.isOpen) await stopPwm(current(), signal)
    },
  }
}
