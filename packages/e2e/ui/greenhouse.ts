import { join } from 'node:path'
import { createFolder, createPty, startMcp } from '@claw/fixtures'
import { serveSocket } from '@claw/mcp'
import { boot, identifyBench } from '@claw/runtime'
import { onTestFinished } from 'vitest'
import { connectionOf, openTab, shows, startUi } from './browser.js'

const ELF = join(import.meta.dirname, '../../../boards/gdb/test/firmware/faults.elf')

const configFor = (port) => `
plugins = ["@claw/sim", "@claw/chips", "@claw/serial", "@claw/gdb", "@claw/supply", "@claw/modbus", "./labeller.mjs"]

[peripherals]
health_interval_ms = 200

[[peripherals.devices]]
name = "controller"
board_type = "sim"
pins.pump = { pin = 7, active_low = true, safe = "off" }
pins.heater = { pin = 8, safe = "off", max_on_ms = 600000 }
pins.door = { pin = 12 }

[[peripherals.devices]]
name = "psu"
board_type = "supply"
model = "sim"
channels.dut = { channel = 2, max_volts = 3.6, max_amps = 0.5 }

[[peripherals.devices]]
name = "mcu"
board_type = "gdb"
server = "sim"
elf = "${ELF}"

[[peripherals.devices]]
name = "uart"
board_type = "serial"
port = "${port}"

[[peripherals.devices]]
name = "plc"
board_type = "modbus"
port = "sim"
points.flow = { unit = 1, table = "input", register = 30, type = "f32" }

[[chips]]
name = "cabinet"
chip = "tmp102"
addr = 0x48

[[chips]]
name = "air"
chip = "bme280"
addr = 0x76

[[interlocks]]
name = "overheat"
tool = "sensor_read"
args = { name = "cabinet" }
value = "temperature_c"
above = 30
every_ms = 2000
stop = ["controller"]

[[policy.rules]]
pins = ["heater"]
access = "ask"

[[policy.rules]]
addr = [0x68]
access = "read"
`

/** A plugin's tool with a plain JSON Schema, which converts nothing. */
const LABELLER = `export default { name: 'labeller', apiVersion: 1, tools: [{
  name: 'label_make', description: 'Make a <b>label</b>.', effect: 'read', device: false,
  parameters: { type: 'object', required: ['text'], properties: {
    text: { type: 'string' }, copies: { type: 'integer' }, bold: { type: 'boolean' },
    size: { enum: [6, 12] }, tags: { type: 'array', items: { type: 'string' } }, margins: { type: 'object' },
  } },
  execute: async (args) => ({ success: true, output: JSON.stringify(args), data: {} }),
}] }`

export async function connectAgent(flags, place) {
  const { client } = await startMcp(flags, place)
  onTestFinished(() => client.close())
  const call = async (name, args = {}) => {
    const { isError, content } = await client.callTool({ name, arguments: args })
    return { ok: !isError, text: content[0].text }
  }
  return { call, close: () => client.close() }
}

/**
 * A bench with one device of each kind, served by the test so that it can play the outside world.
 * The built `claw ui` attaches to it, and so does the built `claw mcp`, with a real client.
 */
export async function openGreenhouse(tab) {
  const pty = createPty()
  const files = { 'greenhouse/claw.toml': configFor(pty.path), 'greenhouse/labeller.mjs': LABELLER }
  const place = { cwd: join(createFolder(files), 'greenhouse') }
  const options = { ...place, install: import.meta.url, served: true }
  const claw = await boot(undefined, options)
  const socket = await serveSocket(claw, await identifyBench(undefined, options))
  onTestFinished(async () => {
    await claw.close()
    await socket.close()
    pty.close()
  })
  const [ui, agent] = await Promise.all([startUi('', place), connectAgent([], place)])
  const page = await openTab(ui.url, tab)
  await shows(connectionOf(page), 'Live')
  return { claw, controller: claw.twin('controller'), pty, page, agent }
}
