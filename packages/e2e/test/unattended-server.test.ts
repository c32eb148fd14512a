// The server is in this process, so that the test can play the hardware. Its clients use the socket.
import { readFileSync } from 'node:fs'
import { join as joinPath } from 'node:path'
import { createFolder, runClaw, startMcp } from '@claw/fixtures'
import { join, serveSocket } from '@claw/mcp'
import { boot, identifyBench } from '@claw/runtime'
import { expect, onTestFinished, test } from 'vitest'
import { CABINET, confirm, dataOf, heater } from './unattended-bench.js'

const PATIENT = { timeout: 25_000 }
const IMAGE = 'claw'.repeat(2048)
const CONFIG = `
plugins = ["@claw/linux-i2c", "@claw/linux-spi"]
chips = [
  { name = "cabinet", chip = "tmp102", device = "i2c1", addr = 0x48 },
  { name = "clock", chip = "ds3231", device = "i2c1", addr = 0x68 },
  { name = "firmware", chip = "spi-nor", device = "spi0.0" },
]

[[peripherals.devices]]
name = "relays"
board_type = "pico"
port = "/nonexistent/pico"
pins.heater = { pin = "GP15", safe = "off" }

[[interlocks]]
name = "overheat"
tool = "sensor_read"
args = { name = "cabinet" }
value = "temperature_c"
above = 60
every_ms = 500
stop = ["relays"]
`

async function serve() {
  const cwd = createFolder({ 'claw.toml': CONFIG, 'image.bin': IMAGE })
  const place = { cwd, env: { CLAW_HOME: createFolder() } }
  const options = { ...place, twin: true, install: import.meta.url }
  const claw = await boot(undefined, { ...options, served: true })
  const socket = await serveSocket(claw, await identifyBench(undefined, options))
  onTestFinished(() => claw.close().then(socket.close))

  async function connect() {
    const client = await join(undefined, options)
    onTestFinished(() => client.close())
    return client
  }

  /** An agent's host, which gives up on a call after 5 s. */
  async function startAgent() {
    const { client, transport } = await startMcp(['--twin'], place)
    onTestFinished(() => client.close())
    await client.listTools()
    async function call(name, args) {
      const result = await client.callTool({ name, arguments: args }, { timeout: 5000 })
      expect(result.isError, result.content[0].text).toBeFalsy()
      return result.structuredContent
    }
    return { call, kill: () => process.kill(transport.pid, 'SIGKILL') }
  }
  const isHeating = () => claw.twin('relays').pins.state('heater') === 'high'
  return { claw, place, connect, startAgent, isHeating }
}

test('a flash write and a watch outlive their client, and the next one gets both results', async () => {
  const { claw, place, startAgent } = await serve()
  // The chip is slow: it answers nothing until the first client has gone.
  let answer = () => {}
  const slow = new Promise<void>((resolve) => {
    answer = resolve
  })
  claw.twin('spi0.0').onCommand(() => slow)
  const first = await startAgent()
  const flash = { name: 'firmware', file: 'image.bin', background: true, confirm }
  const write = await first.call('memory_write', flash)
  const watch = await first.call('watch_start', { calls: [CABINET], every_ms: 20, file: 'a.csv' })
  first.kill()

  const second = await startAgent()
  expect((await second.call('job_status', { job: write.job })).state).toBe('running')
  claw.twin('i2c1').chip('cabinet').temperatureC = 33
  answer()
  await expect
    .poll(() => second.call('job_status', { job: write.job }), PATIENT)
    .toMatchObject({ state: 'done', result: { data: { written: IMAGE.length, verified: true } } })
  await expect
    .poll(() => readFileSync(joinPath(place.cwd, 'a.csv'), 'utf8'), PATIENT)
    .toContain(',33,')
  expect((await second.call('job_cancel', { job: watch.job })).values.temperature_c.max).toBe(33)
}, 90_000)

test('with the agent killed, the heater warms its sensor until the interlock turns it off', async () => {
  const { claw, place, connect, startAgent, isHeating } = await serve()
  const bus = claw.twin('i2c1')
  const agent = await startAgent()
  const sensor = Object.assign(bus.chip('cabinet'), { temperatureC: 25 })
  await agent.call('gpio_write', heater('on'))
  agent.kill()
  // A reading is two transfers, so it gains 12 °C in each period.
  bus.onCommand(() => {
    if (isHeating()) sensor.temperatureC += 6
  })
  await expect.poll(isHeating, PATIENT).toBe(false)
  expect(sensor.temperatureC).toBeGreaterThan(60)
  expect(sensor.temperatureC).toBeLessThanOrEqual(60 + 12)

  const next = await connect()
  expect((await next.call('gpio_write', heater('on'))).data.latched).toBe(true)
  expect((await runClaw(['resume', '--twin'], place)).stderr).toContain('above 60')
  sensor.temperatureC = 25
  expect((await runClaw(['resume', '--twin'], place)).status).toBe(0)
  await dataOf(next.call('gpio_write', heater('on')))
}, 90_000)

test("eight clients do 1,000 locked write-then-read rounds, and none sees another's value", async () => {
  const { connect } = await serve()
  const at = { device: 'i2c1', addr: 0x68, register: 7 }
  async function work(_, index) {
    const { call } = await connect()
    const seen = []
    for (let round = 0; round < 125; round++) {
      await dataOf(call('device_lock', { devices: ['i2c1'], wait_ms: 60_000 }))
      await dataOf(call('i2c_write', { ...at, data: [index], confirm }))
      seen.push(Number((await dataOf(call('i2c_read', at))).hex))
      await dataOf(call('device_unlock'))
    }
    return seen
  }
  expect(await Promise.all(Array.from({ length: 8 }, work))).toEqual(
    Array.from({ length: 8 }, (_, index) => Array(125).fill(index)),
  )
}, 90_000)

test('SIGKILL of a holder frees its lock, and its devices go safe', async () => {
  const { connect, startAgent, isHeating } = await serve()
  const [holder, other] = [await startAgent(), await connect()]
  await holder.call('device_lock', {})
  await holder.call('gpio_write', heater('on'))
  expect((await other.call('device_lock')).code).toBe('busy')
  const waiting = other.call('device_lock', { wait_ms: 60_000 })
  holder.kill()
  await dataOf(waiting)
  expect(isHeating()).toBe(false)
}, 90_000)
