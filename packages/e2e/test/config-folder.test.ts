import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder, createPty } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import serial from '@claw/serial'
import { expect, onTestFinished, test } from 'vitest'
import { createPicoPlugin } from '../../../boards/pico/src/plugin.js'

test("a relative port starts in the config's folder, and has one owner", async () => {
  const [pty, cwd] = [createPty(), createFolder()]
  onTestFinished(pty.close)
  symlinkSync(pty.path, join(cwd, 'tty'))
  const start = (...ports) => {
    const devices = ports.map((port, n) => ({ name: `uart${n}`, board_type: 'serial', port }))
    return boot(
      { peripherals: { devices } },
      {
        cwd,
        only: [
          { ...serial, boards: serial.boards.map((board) => ({ ...board, discover: undefined })) },
        ],
      },
    )
  }
  const claw = await start('./tty')
  onTestFinished(() => claw.close())
  expect(
    await claw.call('serial_write', { device: 'uart0', text: 'a', confirm: true }),
  ).toMatchObject({ success: true })
  await expect(start('./tty', pty.path)).rejects.toMatchObject({ code: 'invalid_config' })
})

test("a relative mount starts in the config's folder", async () => {
  const cwd = createFolder({ 'media/RPI-RP2/INFO_UF2.TXT': 'Board-ID: RPI-RP2\n' })
  const options = { '@claw/pico': { mounts: ['media'] } }
  const claw = await boot({ plugins: [createPicoPlugin(createFolder())], options }, { cwd })
  onTestFinished(() => claw.close())
  expect(await claw.call('pico_flash', { confirm: true })).toMatchObject({
    error: expect.stringContaining('RPI-RP2 needs MicroPython first'),
    data: { changed: false },
  })
})
