import { createFolder, createPty } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import serial from '@claw/serial'
import { onTestFinished } from 'vitest'

/** A pty as the device `console`, and a folder whose claw.toml says so, followed by `more`. */
export function createConsole(more = '') {
  const pty = createPty()
  onTestFinished(pty.close)
  const device = `name = "console"\nboard_type = "serial"\nport = "${pty.path}"`
  return { pty, cwd: createFolder({ 'claw.toml': `[[peripherals.devices]]\n${device}\n${more}` }) }
}

/** The same in this process. The port is open from the start. */
export async function bootConsole({ settings = {}, policy = {}, files = {} } = {}) {
  const pty = createPty()
  const cwd = createFolder(files)
  const device = { name: 'console', board_type: 'serial', port: pty.path, open: 'start' }
  // Without discovery, no port of this machine joins the bench.
  const boards = serial.boards.map((board) => ({ ...board, discover: undefined }))
  const claw = await boot(
    {
      plugins: [{ ...serial, boards }],
      peripherals: { devices: [{ ...device, ...settings }] },
      policy,
    },
    { cwd },
  )
  onTestFinished(async () => {
    await claw.close()
    pty.close()
  })
  const read = (args = {}, options = {}) =>
    claw.call('serial_read', { timeout_ms: 20_000, ...args }, options)
  const write = (args, options = {}) =>
    claw.call('serial_write', { confirm: true, ...args }, options)
  const end = async () =>
    (await read({ cursor: 'now', timeout_ms: 0 }, { client: 'probe' })).data.cursor
  /** Returns once claw has the bytes. */
  async function arrive(bytes) {
    const cursor = (await end()) + Buffer.from(bytes).length
    await pty.write(bytes)
    while ((await end()) < cursor) await new Promise(setImmediate)
  }
  return { claw, pty, cwd, read, write, arrive }
}
