import { ClawError, createTransport, type DeviceContext, limits, type Peripheral } from '@claw/core'
import type { Server } from './remote/server.js'
import { Session } from './remote/session.js'
import { RttPort } from './rtt-port.js'
import { programPath, protectFile } from './servers.js'
import type { Settings } from './settings.js'
import { createSetupCheck } from './setup-check.js'
import { createSvdRegisters } from './svd/registers.js'
import { createDebugHandlers } from './transport.js'

/** Debian's plain `gdb` knows Arm only on an Arm machine, but other systems' often do. */
const GDB_NAMES = ['gdb-multiarch', 'arm-none-eabi-gdb', 'gdb']

const RESUMED =
  'The core resumes when this command ends. To keep it halted between commands, run claw serve.'

function listGdbs({ gdb }: Settings, context: DeviceContext): string[] {
  if (typeof gdb === 'string') return [programPath(gdb, context)]
  return gdb ? GDB_NAMES : []
}

export function createGdbPeripheral(
  { name, settings }: { name: string; settings: Settings },
  context: DeviceContext,
  server: Server,
): Peripheral {
  const { notify } = context
  const longLived = context.longLived ?? true
  const elf = settings.elf && protectFile(settings.elf, context)
  const svd = settings.svd && protectFile(settings.svd, context)
  let session: Session | undefined
  let opening: Promise<void> | undefined
  let isParked = false

  async function close() {
    const closing = session
    session = undefined
    await closing?.close()
    isParked = closing?.isParked ?? isParked
  }

  async function reopen() {
    const failed = session
    await failed?.close()
    isParked = failed?.isParked ?? isParked
    session = await Session.open({
      server,
      longLived,
      isParked,
      notify,
      timeoutMs: settings.timeout_ms,
      safeState: settings.safe_state,
      resetCommands: settings.reset_command,
    })
  }

  async function open() {
    opening ??= reopen().finally(() => {
      opening = undefined
    })
    await opening
  }

  function current(): Session {
    if (session) return session
    throw new ClawError('disconnected', 'it is not connected to its GDB server.')
  }

  const rtt =
    settings.rtt !== false &&
    new RttPort({
      address: settings.rtt === true ? undefined : settings.rtt,
      elf,
      longLived,
      notify,
      session: current,
    })
  const handlers = { ...createDebugHandlers(current), ...(rtt ? rtt.handlers : {}) }
  const transport = createTransport(handlers, async () => {
    if (session?.failure) await open()
    return () => {}
  })
  const maxBytes = limits.transferBytes
  const gdb = listGdbs(settings, context)
  const registers = svd ? createSvdRegisters(svd) : undefined
  const checkSetup = createSetupCheck({ elf, gdb, registers })

  return {
    name,
    boardType: 'gdb',
    details: { server: server.name },
    capabilities: {
      debug: { maxBytes, elf, gdb },
      ...(rtt ? { serial: { maxBytes } } : {}),
    },
    registers,
    transport: {
      acquire: transport.acquire,
      async send(command, signal) {
        const response = await transport.send(command, signal)
        if (!longLived && command.name === 'debug.look' && session?.resumesOnClose) notify(RESUMED)
        return response
      },
    },
    connect: open,
    async disconnect() {
      await opening?.catch(() => {})
      await close()
    },
    healthCheck: async () => session !== undefined && !session.failure,
    tools: () => [],
    async status() {
      const { dialect, state } = current()
      const status = { server_kind: dialect.name, core: state, safe_state: settings.safe_state }
      const hints = await checkSetup()
      return { ...status, elf, svd, hints: hints.length > 0 ? hints : undefined }
    },
    async makeSafe(signal) {
      const now = current()
      await now.inTurn(() => now.makeSafe(), signal)
    },
  }
}
