import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder, runClaw, startMcp } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import serial from '@claw/serial'
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest'
import { createNucleoPlugin } from '../../../boards/nucleo-f401re/src/plugin.js'
import { addStLink, takeImage } from '../../../boards/nucleo-f401re/test/host.js'
import { createPicoPlugin } from '../../../boards/pico/src/plugin.js'
import { addUsbPort } from '../../../boards/pico/test/host.js'
import { createSerialBoard } from '../../../boards/serial/src/board.js'
import { openLine } from '../../../boards/serial/src/native.js'
import { FIRMWARE, IMAGE, startNucleo } from '../nucleo/index.js'
import { startPico } from '../pico/index.js'

const nucleo = await startNucleo()
afterAll(() => nucleo.close())
beforeEach(() => nucleo.reset())

const NUCLEO = `[peripherals]
enable = true

[[peripherals.devices]]
name = "nucleo-f401re-0"
board_type = "nucleo-f401re"
port = "${nucleo.port}"
baud_rate = 115200
`
const HAT = `
[[peripherals.devices]]
name = "rpi-gpio-hat-1"
board_type = "rpi-gpio"
base_path = "/sys/class/gpio"
`
const HEATER = 'pins.heater = { pin = "D7", safe = "low" }\ntimeout_ms = 10000\n'
const ON = { value: 1, confirm: true }

async function serve(config: string, always = {}) {
  const cwd = createFolder({ 'claw.toml': config })
  const { client, transport } = await startMcp([], { cwd })
  onTestFinished(() => client.close())
  async function call(name: string, args = {}) {
    const result = await client.callTool({ name, arguments: { ...always, ...args } })
    expect(result.isError, JSON.stringify(result.content)).toBeFalsy()
    return result.structuredContent
  }
  const claw = (line: string) => runClaw(line.split(' '), { cwd })
  return { client, call, claw, kill: () => process.kill(transport.pid, 'SIGKILL') }
}

test("with ZeroClaw's example config, MCP lights the LED, reads inputs and sets PWM", async () => {
  const { call } = await serve(NUCLEO + HAT, { device: 'nucleo-f401re-0' })
  expect(await nucleo.isLedLit()).toBe(false)
  await call('gpio_write', { pin: 13, value: true, confirm: true })
  expect(await nucleo.isLedLit()).toBe(true)

  for (const value of [1, 0] as const) {
    await nucleo.drive('PA6', value)
    expect(await call('gpio_read', { pin: 12 })).toMatchObject({ value })
  }
  await nucleo.apply(0, 3.14)
  expect(await call('adc_read', { pin: 0 })).toMatchObject({ volts: 3.14 })

  for (const duty of [0.25, 0.8]) {
    const pwm = { frequency_hz: 1000, duty }
    await call('pwm_set', { pin: 'D6', ...pwm, confirm: true })
    expect(await nucleo.duty('PB10')).toBeCloseTo(duty, 1)
  }
})

test('after SIGKILL the heater goes off by itself, the LED stays lit, and the next result says so', async () => {
  const { call, claw, kill } = await serve(NUCLEO + HEATER)
  await call('gpio_write', { pin: 'heater', ...ON })
  await call('gpio_write', { pin: 'LED', ...ON })
  expect(await nucleo.level('PA8')).toBe(1)
  kill()
  await expect.poll(() => nucleo.level('PA8')).toBe(0)
  expect([await nucleo.mode('PA8'), await nucleo.isLedLit()]).toEqual(['output', true])
  const { stdout, stderr } = await claw('gpio read 2')
  expect(stdout + stderr).toMatch(/dead-man switch tripped.*D7/)
})

test('a server that exits leaves the heater off and its other pins free, and a one-shot write stays', async () => {
  const { client, call, claw } = await serve(`${NUCLEO}${HEATER}deadman_ms = 600000`)
  await call('gpio_write', { pin: 'heater', ...ON })
  await call('gpio_write', { pin: 'LED', ...ON })
  await call('pwm_set', { pin: 6, frequency_hz: 50, duty: 0.5, confirm: true })
  await client.close()
  await expect
    .poll(() => Promise.all([nucleo.level('PA8'), ...['PA8', 'PA5', 'PB10'].map(nucleo.mode)]))
    .toEqual([0, 'output', 'input', 'input'])
  expect(await claw('gpio write led high --yes')).toMatchObject({ status: 0 })
  expect(await nucleo.isLedLit()).toBe(true)
})

test('a Nucleo and a Pico share one gpio_write, and only a third port is plain serial', async () => {
  const pico = startPico()
  onTestFinished(() => pico.close())
  const root = createFolder()
  addStLink(root, { tty: 'ttyACM0', target: nucleo.port })
  addUsbPort(root, 'ttyACM1', pico.port, 'e660')
  addUsbPort(root, 'ttyACM2', undefined, 'probe', '000c')
  const boards = [
    { name: 'nucleo0', board_type: 'nucleo-f401re', port: nucleo.port },
    { name: 'pico0', board_type: 'pico', port: pico.port },
  ]
  const claw = await boot({
    plugins: [
      { ...serial, boards: [createSerialBoard({ root, openLine })] },
      createNucleoPlugin(createFolder()),
      createPicoPlugin(createFolder()),
    ],
    peripherals: { devices: boards.map((board) => ({ ...board, timeout_ms: 10_000 })) },
  })
  onTestFinished(() => claw.close())
  const { devices } = (await claw.call('device_list')).data
  expect(devices.map(({ name }) => name).sort()).toEqual(['nucleo0', 'pico0', 'ttyACM2'])
  expect(claw.tools().filter(({ name }) => name.includes('gpio_write'))).toHaveLength(1)

  const light = (device?: string, value = 1) =>
    claw.call('gpio_write', { device, pin: 'LED', value, confirm: true })
  const leds = async () => [await nucleo.isLedLit(), pico.chip.readPin(25) === 1]
  expect(await light()).toMatchObject({ code: 'ambiguous_device' })
  await light('nucleo0')
  expect(await leds()).toEqual([true, false])
  await light('pico0')
  await light('nucleo0', 0)
  expect(await leds()).toEqual([false, true])

  const write = { device: 'nucleo0', text: 'GPIO_WRITE 13 1\n', confirm: true }
  expect(await claw.call('serial_write', write)).toMatchObject({ code: 'unsupported' })
  for (const [tool, device] of Object.entries({ nucleo_flash: 'pico0', pico_flash: 'nucleo0' })) {
    expect(await claw.call(tool, { device, confirm: true })).toMatchObject({
      code: 'unsupported',
      error: expect.stringMatching(/it is a \S+, not a /),
    })
  }
})

test('a blank board is silent, gets the firmware from nucleo_flash, and then lights its LED', async () => {
  await nucleo.run('pause', 'flash ZeroAll')
  const root = createFolder()
  const drive = addStLink(root, { tty: 'ttyACM0', target: nucleo.port })
  const claw = await boot({
    plugins: [createNucleoPlugin(root)],
    options: { '@claw/nucleo-f401re': { mounts: [drive] } },
  })
  onTestFinished(() => claw.close())
  const light = () => claw.call('gpio_write', { pin: 13, ...ON })
  expect(await light()).toMatchObject({ error: expect.stringContaining('Run nucleo_flash') })

  const [result, image] = await Promise.all([
    claw.call('nucleo_flash', { confirm: true }),
    takeImage(drive, (path) =>
      nucleo.boot(`sysbus LoadBinary "${path}" 0x08000000`, 'machine Reset', 'start'),
    ),
  ])
  expect(result).toMatchObject({ success: true, data: { firmware: 'claw-nucleo-f401re' } })
  expect(image.equals(readFileSync(IMAGE))).toBe(true)
  expect(await nucleo.isLedLit()).toBe(false)
  expect(await light()).toMatchObject({ success: true })
  expect(await nucleo.isLedLit()).toBe(true)
})

test("the user's own program is flashed, and serial_read shows what it prints", async () => {
  const [root, cwd] = [createFolder(), createFolder()]
  const source = join(import.meta.dirname, '../nucleo/greeter.c')
  const flags = [
    '-Os',
    '-mcpu=cortex-m4',
    '-mthumb',
    '-nostdlib',
    '-T',
    join(FIRMWARE, 'memory.ld'),
  ]
  execFileSync('arm-none-eabi-gcc', [...flags, source, '-o', 'app.elf'], { cwd })
  execFileSync('arm-none-eabi-objcopy', ['-O', 'binary', 'app.elf', 'app.bin'], { cwd })
  const drive = addStLink(root, { tty: 'ttyACM0', target: nucleo.port })
  const options = { '@claw/nucleo-f401re': { mounts: [drive] } }
  const claw = await boot({ plugins: [createNucleoPlugin(root)], options }, { cwd })
  const load = (path: string) =>
    nucleo.boot('pause', `sysbus LoadBinary "${path}" 0x08000000`, 'machine Reset', 'start')
  onTestFinished(() => claw.close().then(() => load(IMAGE)))

  const [flashed] = await Promise.all([
    claw.call('nucleo_flash', { file: 'app.bin', confirm: true }),
    takeImage(drive, load),
  ])
  expect(flashed.output).toContain('Hello from my own program')

  await claw.call('serial_read', { timeout_ms: 0 })
  await nucleo.reset()
  const wait = { timeout_ms: 60_000 }
  expect(await claw.call('serial_read', { until: '\n', ...wait })).toMatchObject({
    data: { text: 'Hello from my own program\r\n' },
  })
  await claw.call('serial_read', { until: '\n', ...wait })
  const reply = await claw.call('serial_write', { text: 'HAL', len: 3, ...wait, confirm: true })
  expect(reply.data.text).toBe('IBM')
  const { error } = await claw.call('gpio_read', { pin: 2 })
  expect(error).toMatch(/runs other firmware.*serial_read/)
  expect(error).not.toContain('nucleo_flash')
})
