import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { type AddressInfo, createServer, type Socket } from 'node:net'
import { join } from 'node:path'
import { createFolder, runClaw, startMcp } from '@claw/fixtures'
import { onTestFinished } from 'vitest'
import { DebugUnit } from './debug-unit.js'
import { serveJtag } from './jtag-port.js'

export const FIRMWARE = join(import.meta.dirname, '../../../boards/gdb/test/firmware')

/** Builds the test firmware with one of its faults, or with none, and returns the ELF file's path. */
export function buildFirmware(fault = 0, ...flags: string[]): string {
  const elf = join(createFolder(), 'app.elf')
  execFileSync(join(FIRMWARE, 'build'), [String(fault), elf, ...flags])
  return elf
}

/** The number of the line of faults.c that ends with this text. */
export const lineOf = (ending: string) =>
  readFileSync(join(FIRMWARE, 'faults.c'), 'utf8')
    .split('\n')
    .findIndex((line) => line.endsWith(ending)) + 1

/** Listens on a free loopback port until the test ends. */
export async function listen(serve: (socket: Socket) => unknown): Promise<number> {
  const server = createServer({ noDelay: true }, serve).listen(0, '127.0.0.1')
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  return (server.address() as AddressInfo).port
}

/** A JTAG probe on QEMU's core. `script` is what OpenOCD needs to use it. */
export async function startProbe(qemu: string) {
  const unit = new DebugUnit()
  await unit.connect(qemu)
  onTestFinished(unit.close)
  const probe = { unit, isInUse: false, script: '' }
  const port = await listen(async (socket) => {
    probe.isInUse = true
    await serveJtag(socket, unit).catch(() => {})
    probe.isInUse = false
  })
  // With no work area, OpenOCD runs no flash routine on the chip. The two events set a clock speed.
  probe.script = `adapter driver remote_bitbang
remote_bitbang host 127.0.0.1
remote_bitbang port ${port}
transport select jtag
set WORKAREASIZE 0
source [find target/stm32f4x.cfg]
foreach event {reset-start reset-init} {stm32f4x.cpu configure -event $event {}}
`
  return probe
}

/** A folder whose config has one debug target, and the built `claw` in it. */
export function createBench(settings: string, files = {}) {
  const config = `plugins = ["@claw/gdb"]

[[peripherals.devices]]
name = "mcu"
board_type = "gdb"
timeout_ms = 30000
${settings}`
  const cwd = createFolder({ 'claw.toml': config, ...files })

  async function connect() {
    const { client, transport } = await startMcp([], { cwd })
    onTestFinished(() => client.close())
    async function call(name: string, args = {}) {
      const confirm = /flash|run|write/.test(name) ? { confirm: true } : {}
      const request = { name, arguments: { ...args, ...confirm } }
      const { content, structuredContent, isError } = await client.callTool(request, {
        timeout: 240_000,
      })
      return { text: content[0].text, data: structuredContent, isError: Boolean(isError) }
    }
    const kill = () => process.kill(transport.pid, 'SIGKILL')
    return { call, kill, close: () => client.close() }
  }
  return { cwd, connect, claw: (line: string) => runClaw(line.split(' '), { cwd }) }
}
