import { networkInterfaces } from 'node:os'
import { createFolder, createPty, runClaw } from '@claw/fixtures'
import { expect, onTestFinished, test } from 'vitest'
import { createPdf } from '../../datasheet/test/pdf.js'
import { HOSTS, runHost } from './hosts.js'

const PAGE = 'The configuration register is at 0x01.'
/** About 15,000 characters, just under the limit of a result. */
const BOOT_LOG = Array.from(
  { length: 300 },
  (_, index) => `[${index.toFixed(6).padStart(12)}] probe of device ${index} returned 0, ok`,
).join('\n')
const WRITE = ['gpio_write', { pin: 13, value: 'high', confirm: true }]

/** The simulator, a datasheet and a serial console, in a folder whose name needs quoting. */
async function printConfig(host) {
  const pty = createPty()
  onTestFinished(() => pty.close())
  const config = `plugins = ["@claw/sim", "@claw/chips", "@claw/datasheet"]
[[peripherals.devices]]
name = "console"
board_type = "serial"
port = "${pty.path}"`
  const cwd = `${createFolder({ "Jo's bench/claw.toml": config })}/Jo's bench`
  const CLAW_HOME = createFolder({ 'hardware/datasheets/tmp102.pdf': await createPdf([PAGE]) })
  const { stdout } = await runClaw(['mcp', '--print-config', host], { cwd, env: { CLAW_HOME } })
  return { printed: stdout, pty }
}

const count = (text, part) => text.split(part).length - 1

test('there is no network but loopback', () => {
  expect(Object.keys(networkInterfaces())).toEqual(['lo'])
})

test.each(Object.keys(HOSTS))('%s sends its model the whole of each output, once', async (host) => {
  const { printed, pty } = await printConfig(host)
  const device = 'console'
  const { sent, request } = await runHost(host, printed, {
    scan: ['i2c_scan'],
    sensor: ['sensor_read', { addr: '0x48', chip: 'tmp102' }],
    register: ['i2c_read', { addr: '0x48', register: '0x00', len: 2 }],
    memory: ['memory_read', { chip: '24c32', offset: 32, len: 32 }],
    absent: ['i2c_read', { addr: '0x21' }],
    page: ['datasheet', { action: 'read', name: 'tmp102' }],
    open: ['serial_read', { device, timeout_ms: 1 }],
    log: [
      'serial_read',
      { device, until: ['login:'], timeout_ms: 60_000 },
      () => pty.write(`${BOOT_LOG}\nlogin:`),
    ],
    stop: ['device_stop'],
  })

  expect(sent.scan).toContain('Found: 0x48, 0x50, 0x68, 0x76')
  expect(sent.sensor).toContain('temperature_c: 21.5')
  expect(sent.register).toContain('0x15 0x80')
  expect(sent.memory).toContain(`0x0030:${' FF'.repeat(16)}`)
  expect(sent.absent).toMatch(/no_ack: .*0x21/)
  expect(count(sent.absent, 'no chip answered')).toBe(1)
  expect(count(sent.page, PAGE)).toBe(1)
  expect(sent.log).toContain(BOOT_LOG)
  expect(sent.log.length).toBeLessThan(16_000)
  expect(count(request, 'probe of device 150 ')).toBe(1)
  expect(sent.stop).toMatch(/Stopped: .*sim0/)
  expect(request).toContain('These tools drive real hardware')
})

test.each([
  ['claude-code', '--allowedTools mcp__claw__device_stop', "you haven't granted it"],
  ['codex', '', 'approval is unavailable'],
  ['gemini-cli', '', '"mcp_claw_gpio_write" not found'],
])('with nobody to approve, %s runs a stop and refuses a write', async (host, flags, refusal) => {
  const { printed } = await printConfig(host)
  const { sent } = await runHost(host, printed, { write: WRITE, stop: ['device_stop'] }, flags)
  expect(sent.write).toContain(refusal)
  expect(sent.stop).toMatch(/Stopped: .*sim0/)
})
