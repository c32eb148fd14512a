import { createFolder, createPty } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import serial from '@claw/serial'
import { describe, expect, onTestFinished, test } from 'vitest'
import { startBoard } from '../../../boards/line-protocol/test/scripted-board.js'
import { createNucleoPlugin } from '../../../boards/nucleo-f401re/src/plugin.js'
import { createPicoPlugin } from '../../../boards/pico/src/plugin.js'

const HELLO = { text: 'hello\n', until: '\n', timeout_ms: 20_000, confirm: true }
const GUARDED = { pins: { heater: { pin: '7', safe: 'low' } } }
const PIN_RULE = [{ device: 'mcu', pins: ['7'], access: 'read' }]

describe.each(['nucleo-f401re', 'pico'])('a %s', (type) => {
  async function start({ settings = {}, rules = [], others = [] } = {}) {
    const board = startBoard((line) => `you said ${line}`)
    const plain = {
      ...serial,
      boards: serial.boards.map((each) => ({ ...each, discover: undefined })),
    }
    const mcu = { name: 'mcu', board_type: type, port: board.pty.path, boot_ms: 500, ...settings }
    const claw = await boot({
      plugins: [plain, createNucleoPlugin(createFolder()), createPicoPlugin(createFolder())],
      peripherals: { devices: [mcu, ...others] },
      policy: { rules },
    })
    onTestFinished(() => claw.close().catch(() => {}))
    return { board, call: claw.call }
  }

  test("talks to the user's program, and sends it nothing else", async () => {
    const { board, call } = await start()
    expect((await call('serial_write', HELLO)).data.text).toMatch(/^you said hello/)
    expect(await call('device_stop')).toMatchObject({ success: true })
    expect(board.requests).toEqual(['hello'])
  })

  test('points a pin tool to the console, and keeps what the program printed meanwhile', async () => {
    const { call } = await start()
    for (let round = 0; round < 2; round++) {
      const { code, error } = await call('gpio_read', { pin: 2 })
      expect([code, error]).toEqual(['unsupported', expect.stringContaining('serial_read')])
      expect(error).not.toMatch(/flash/)
      expect((await call('serial_read', { timeout_ms: 0 })).data.text).toMatch(/^you said PING/)
    }
  })

  test("goes back to the pin tools when claw's firmware starts, and then has no console", async () => {
    const { board, call } = await start()
    await call('serial_write', { ...HELLO, baud: 9600 })
    const replies = {
      PING: 'PONG',
      INFO: `INFO protocol=1 name=claw-${type} version=1 gpio=2`,
      STATUS: 'STATUS',
    }
    board.firmware = (line) => replies[line] ?? 'VALUE 1'
    expect(await call('gpio_read', { pin: 2 })).toMatchObject({ data: { value: 1 } })
    expect(await call('serial_write', HELLO)).toMatchObject({ code: 'unsupported' })
  })

  test.each([{ settings: GUARDED }, { rules: PIN_RULE }])(
    'has no console with %j',
    async (config) => {
      const { board, call } = await start(config)
      for (const [tool, args] of Object.entries({ serial_read: {}, serial_write: HELLO }))
        expect(await call(tool, args)).toMatchObject({ code: 'denied' })
      expect((await call('serial_read')).error).toContain('console = true')
      expect(board.requests).not.toContain('hello')
    },
  )

  test('with console = true and guarded pins, works and says that they are not guarded', async () => {
    const { call } = await start({ settings: { ...GUARDED, console: true } })
    expect(await call('serial_write', HELLO)).toMatchObject({
      success: true,
      output: expect.stringContaining('safe levels were not driven'),
    })
    expect(await call('device_stop')).toMatchObject({ success: false })
  })

  test('with console = true and a read-only pin, can be read and not written', async () => {
    const { board, call } = await start({ settings: { console: true }, rules: PIN_RULE })
    expect(await call('serial_read', { timeout_ms: 0 })).toMatchObject({ success: true })
    const changes = {
      serial_write: HELLO,
      serial_control: { reset: true },
      serial_read: { baud: 1200 },
    }
    for (const [tool, args] of Object.entries(changes))
      expect((await call(tool, { ...args, confirm: true })).error).toMatch(/whole device is denied/)
    expect(board.requests).toEqual([])
  })

  test('leaves a call that names no device to a plain port', async () => {
    const pty = createPty()
    onTestFinished(pty.close)
    const { call } = await start({
      others: [{ name: 'modem', board_type: 'serial', port: pty.path }],
    })
    await call('serial_write', { text: 'AT', confirm: true })
    await expect.poll(() => String(pty.received())).toBe('AT')
  })
})
