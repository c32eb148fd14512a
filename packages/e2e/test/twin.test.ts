import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder, runClaw } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import { expect, onTestFinished, test, vi } from 'vitest'

const confirm = true

const CONFIG = `
plugins = ["@claw/linux-i2c", "@claw/linux-spi", "@claw/nucleo-f401re"]

[[peripherals.devices]]
name = "relays"
board_type = "pico"
port = "/nonexistent/pico"
pins.heater = { pin = "GP15", active_low = true, safe = "off" }
pins.door = "GP14"

[[peripherals.devices]]
name = "console"
board_type = "serial"
port = "/nonexistent/console"

[[chips]]
name = "cabinet"
chip = "tmp102"
device = "i2c3"
addr = 0x48

[[chips]]
name = "far"
chip = "tmp102"
device = "i2c3"
addr = 0x49
via = { addr = 0x70, channel = 2 }

[[chips]]
name = "rom"
chip = "24c02"
device = "i2c3"
addr = 0x50

[[policy.rules]]
device = "i2c3"
addr = 0x50
access = "read"

[[policy.rules]]
tool = "pico_flash"
access = "none"
`

async function startTwin(config = join(createFolder({ 'claw.toml': CONFIG }), 'claw.toml')) {
  const home = createFolder()
  const claw = await boot(config, {
    twin: true,
    env: { CLAW_HOME: home },
    install: import.meta.url,
  })
  onTestFinished(() => claw.close())
  return { claw, call: claw.call, home }
}

test("a twin has the config's devices, and those that its chips and rules leave to discovery", async () => {
  const { call } = await startTwin()
  const { devices } = (await call('device_list')).data
  expect(devices.map(({ name }) => name).sort()).toEqual([
    'console',
    'i2c3',
    'nucleo0',
    'relays',
    'spi0.0',
  ])
  expect(devices.filter(({ simulated, state }) => !simulated || state === 'offline')).toEqual([])
})

test('a test sets a temperature, presses a button and sees a pin, by their names', async () => {
  const { claw, call } = await startTwin()
  claw.twin('i2c3').chip('cabinet').temperatureC = 61
  claw.twin('i2c3').chip('far').temperatureC = -5
  const read = async (name) => (await call('sensor_read', { name })).data.values.temperature_c
  expect([await read('cabinet'), await read('far')]).toEqual([61, -5])

  const { pins } = claw.twin('relays')
  pins.drive('door', 1)
  expect((await call('gpio_read', { pin: 'door' })).data.value).toBe(1)
  await call('gpio_write', { pin: 'heater', value: 'on', confirm })
  expect([pins.state('heater'), pins.state(15)]).toEqual(['low', 'low'])
  await call('device_stop')
  expect(pins.state('heater')).toBe('high')
})

test("the config's rules hold, and no board's own tool is there", async () => {
  const { claw, call } = await startTwin()
  expect((await call('memory_write', { name: 'rom', data: '01', confirm })).code).toBe('denied')
  expect((await call('memory_read', { name: 'rom', len: 1 })).data.hex).toBe('ff')
  expect(claw.tools().filter(({ name }) => name.endsWith('_flash'))).toEqual([])
})

test("it never checks, discovers, connects or starts anything of a plugin's", async () => {
  const real = vi.fn()
  const peripheral = {
    capabilities: { gpio: { pins: [{ name: 'K1' }] } },
    transport: { send: real },
    ...{ locate: real, connect: real, disconnect: real, healthCheck: real, makeSafe: real },
    tools: real,
  }
  const board = {
    type: 'acme',
    discover: real,
    claims: real,
    create: ({ name }) => ({ name, boardType: 'acme', ...peripheral }),
  }
  const { claw, call } = await startTwin({
    plugins: [{ name: 'acme', apiVersion: 1, check: real, start: real, boards: [board] }],
    peripherals: { devices: [{ board_type: 'acme' }] },
  })
  expect((await call('gpio_write', { pin: 'K1', value: 1, confirm })).success).toBe(true)
  await claw.close()
  expect(real).not.toHaveBeenCalled()
})

test('its latches and its log are its own', async () => {
  const { call, home } = await startTwin()
  await call('device_stop', { latch: true }, { caller: { id: 'test', operator: true } })
  expect(readdirSync(home)).toEqual(['twin'])
  expect(existsSync(join(home, 'twin', 'latches'))).toBe(true)
})

test('--twin runs a command on it, keeps its log apart, and goes into a printed set-up', async () => {
  const cwd = createFolder({ 'claw.toml': CONFIG })
  const run = (line) => runClaw(line.split(' '), { cwd, env: { CLAW_HOME: join(cwd, 'home') } })
  expect((await run('sensor read --name cabinet --twin')).stdout).toMatch(/temperature_c: \d/)
  expect((await run('log --twin')).stdout).toContain('sensor_read')
  expect((await run('log')).stdout).not.toContain('sensor_read')
  expect((await run('mcp --print-config codex --twin')).stdout).toContain('"--twin"')
})

test('a tool that the twin leaves out says so', async () => {
  const { call } = await startTwin()
  expect((await call('nucleo_flash', { confirm: true })).error).toMatch('does not simulate it')
})
