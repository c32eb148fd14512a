// A user's script. It exits with a failure unless each step does what it did in 0.1.0.
import assert from 'node:assert/strict'
import { createTools } from '@claw/agent'
import chips from '@claw/chips'
import { arg, type Field, type Level, nearest } from '@claw/core'
import { join, serveSocket } from '@claw/mcp'
import { boot, type Config, identifyBench, readAuditLog } from '@claw/runtime'
import { createHarness } from '@claw/testkit'
import { createDeviceTools, scanI2c, standardTools } from '@claw/tools'
import { createToolContext, deviceContext, deviceControl, EchoClaw } from './doubles.js'
import * as released from './exports.js'
import plugin, { board, PROBE, transport } from './plugin.js'

for (const [name, value] of Object.entries(released)) assert.ok(value, name)

const config: Config = {
  plugins: [plugin, chips],
  options: { 'claw-plugin-box': { gain: 2 } },
  peripherals: {
    devices: [{ name: 'box0', board_type: 'box', pins: { pump: { pin: 'K1', safe: 'off' } } }],
  },
  chips: [{ name: 'tank', chip: 'box-probe' }],
  policy: { access: 'write', rules: [{ tool: 'gpio_write', access: 'ask' }] },
}
const claw = await boot(config, { oneShot: false, onWarning: assert.fail })

const scan = await claw.call('i2c_scan')
assert.ok(scan.success)
assert.deepEqual(scan.data.addresses satisfies number[], [PROBE])

const reading = await claw.call('sensor_read', { name: 'tank' })
assert.equal(reading.data.values?.temperature_c, 21)

const on = { pin: 'pump', value: 'on', confirm: true } as const
const refused = await claw.call('gpio_write', on)
assert.equal(!refused.success && refused.code, 'denied')
const written = await claw.call('gpio_write', on, { client: 'script', approve: async () => true })
assert.ok(written.success)
assert.deepEqual([written.data.value satisfies Level, transport.level], [1, 1])

// @ts-expect-error A write without `confirm: true` does not compile.
assert.equal((await claw.call('gpio_toggle', { pin: 'K1' })).success, false)

await claw.call('device_stop')
assert.equal(transport.level, 0)
await claw.close()

const clients = []
for await (const { tool, client } of readAuditLog()) if (tool === 'gpio_write') clients.push(client)
assert.ok(clients.includes('script'))

const open = await boot({ ...config, policy: undefined })
const beeped = await open.call('box_beep', { hz: '220', note: '', confirm: true })
assert.deepEqual(beeped.data, { ran: 'box/beep', hz: 440, note: '' })
assert.equal((await open.call('device_status')).data.fan, 'on')
await open.close()

// A Claw of the user's own works wherever claw takes one.
assert.deepEqual(Object.keys(createTools(new EchoClaw())), ['echo'])
const server = await serveSocket(new EchoClaw(), await identifyBench())
const joined = await join()
assert.deepEqual((await joined?.call('echo', { word: 'hi' }))?.data, { word: 'hi' })
await joined?.close()
await server.close()

// So does a ToolContext of the user's own.
const context = createToolContext(transport)
assert.deepEqual((await scanI2c(context)).addresses, [PROBE])
const i2cRead = standardTools.find(({ name }) => name === 'i2c_read')
assert.equal((await i2cRead?.execute({ addr: PROBE, len: 2 }, context))?.data.hex, '1515')
const stop = createDeviceTools(deviceControl).find(({ name }) => name === 'device_stop')
assert.deepEqual((await stop?.execute({}, context))?.data.stopped, ['box0'])

assert.equal(board.create({ name: 'box1', settings: { slot: 1 } }, deviceContext).name, 'box1')
const device = await (await createHarness(plugin)).create()
assert.deepEqual(await device.send('gpio.read', { pins: ['K1'] }), { values: [0] })

const words: Field<string[]> = arg.list(arg.string())
assert.deepEqual(words.parse('[1]'), ['[1]'])
assert.equal(nearest('mask', ['data']), 'data')
