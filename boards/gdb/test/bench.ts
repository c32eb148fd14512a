import { readFileSync } from 'node:fs'
import { type AddressInfo, createServer, type Socket } from 'node:net'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import { onTestFinished } from 'vitest'
import gdb from '../src/index.js'
import { parseProgram } from '../src/program/program.js'
import { SimulatedChip } from '../src/sim/chip.js'
import { SimulatedStub } from '../src/sim/stub.js'

export const ELF = readFileSync(join(import.meta.dirname, 'firmware/faults.elf'))

export const SVD = readFileSync(join(import.meta.dirname, 'chip.svd'), 'utf8')

/** From `arm-none-eabi-nm faults.elf`. */
export const AT = {
  crash: 0x0800_00cc,
  tick: 0x0800_01c8,
  handler: 0x0800_0300,
  reset: 0x0800_0306,
  ticks: 0x2000_0014,
}

/** The simulated chip behind a TCP port. `intercept` returns true to keep bytes from its stub. */
export async function startTarget({ rtt = false } = {}) {
  const chip = new SimulatedChip(parseProgram(ELF, 'faults.elf'), rtt)
  const sockets = new Set<Socket>()
  const target = {
    chip,
    server: '',
    heard: '',
    intercept: undefined as undefined | ((text: string, socket: Socket) => unknown),
    hangUp: () => sockets.forEach((socket) => void socket.destroy()),
  }
  const server = createServer({ noDelay: true }, (socket) => {
    const stub = new SimulatedStub(chip, (text) => socket.write(text, 'latin1'))
    sockets.add(socket)
    socket.on('error', () => {})
    socket.on('data', (bytes) => {
      const text = bytes.toString('latin1')
      target.heard += text
      if (!target.intercept?.(text, socket)) stub.receive(bytes)
    })
  })
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve))
  target.server = `127.0.0.1:${(server.address() as AddressInfo).port}`
  onTestFinished(() => {
    server.close()
    target.hangUp()
  })
  return target
}

/** A bench with one debug target, `mcu`. It uses no GDB, whether or not this machine has one. */
export async function startBench(settings = 'server = "sim"', files = {}, options = {}) {
  const config = `[[peripherals.devices]]
name = "mcu"
board_type = "gdb"
gdb = false
elf = "app.elf"
${settings}`
  const cwd = createFolder({ 'claw.toml': config, 'app.elf': ELF, ...files })
  const env = { CLAW_HOME: createFolder() }
  const claw = await boot(undefined, { cwd, env, only: [gdb], longLived: true, ...options })
  onTestFinished(() => claw.close())
  const write = (tool, args = {}, more = {}) => claw.call(tool, { ...args, confirm: true }, more)
  return { claw, cwd, write, read: (tool, args = {}) => claw.call(tool, args) }
}
