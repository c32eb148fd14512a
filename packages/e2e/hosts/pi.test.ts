import { once } from 'node:events'
import { symlinkSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { CLAW, createFolder, runClaw } from '@claw/fixtures'
import { expect, onTestFinished, test } from 'vitest'
import { createPdf } from '../../datasheet/test/pdf.js'
import { useRig } from '../rig/index.js'
import { runHost } from './hosts.js'

const rig = useRig()

const PAGE = 'The configuration register is at 0x01.'
const CONFIG = `plugins = ["@claw/linux-i2c", "@claw/chips", "@claw/datasheet"]
[[peripherals.devices]]
name = "relays"
board_type = "rpi-gpio"
chip = "/dev/gpiochip0"
pins.pump = { pin = 17, safe = "off" }`
const PUMP_LINE = '/sys/devices/platform/gpio-sim.0/gpiochip0/sim_gpio17/value'

/** A program that a host can start in place of Node, and that runs claw in the rig. */
async function startRelay() {
  const program = join(createFolder(), 'node')
  symlinkSync(join(import.meta.dirname, 'relay.js'), program)
  const started = []
  const server = createServer(async (socket) => {
    const { args, env } = JSON.parse((await once(socket, 'data'))[0])
    expect(args[0]).toBe(CLAW)
    const claw = rig.spawnClaw(args.slice(1), { env })
    started.push(claw)
    socket.on('error', () => {}).on('close', () => claw.stdin.end())
    socket.write('\n')
    socket.pipe(claw.stdin, { end: false })
    claw.stdout.pipe(socket)
    claw.stderr.pipe(process.stderr, { end: false })
  })
  await once(server.listen(`${program}.sock`), 'listening')
  onTestFinished(async () => {
    server.close()
    await Promise.all(started.map(({ exited }) => exited))
  })
  return program
}

/** What claw prints for this host, with only the path of Node changed. */
async function printConfig(host) {
  const cwd = createFolder({ 'claw.toml': CONFIG })
  const CLAW_HOME = createFolder({ 'hardware/datasheets/tmp105.pdf': await createPdf([PAGE]) })
  const { stdout } = await runClaw(['mcp', '--print-config', host], { cwd, env: { CLAW_HOME } })
  return stdout.replace(process.execPath, await startRelay())
}

// Each host is told to allow gpio_toggle, so that there is something to stop, but not gpio_write.
test.each([
  {
    host: 'claude-code',
    celsius: 21.5,
    flags: '--allowedTools mcp__claw --disallowedTools mcp__claw__gpio_write',
    refusal: 'No such tool',
  },
  {
    host: 'codex',
    celsius: -12.5,
    flags: '-c mcp_servers.claw.tools.gpio_toggle.approval_mode=approve',
    refusal: 'approval is unavailable',
  },
])(
  "$host works a bus that answers as a Raspberry Pi's does",
  async ({ host, celsius, flags, refusal }) => {
    await rig.setI2c('like_pi', true)
    await rig.sh(`rig-chips qom-set tmp105 temperature ${celsius * 1000}`)
    const levels = []
    const readPump = async () => levels.push(await rig.sh(`cat ${PUMP_LINE}`))
    const device = 'i2c1'
    const script = {
      scan: ['i2c_scan', { device }],
      sensor: ['sensor_read', { device, addr: '0x48', chip: 'tmp105' }],
      page: ['datasheet', { action: 'read', name: 'tmp105' }],
      write: ['gpio_write', { pin: 'pump', value: 'on', confirm: true }],
      toggle: ['gpio_toggle', { pin: 'pump', confirm: true }, readPump],
      stop: ['device_stop', {}, readPump],
      list: ['device_list', {}, readPump],
    }
    const { sent } = await runHost(host, await printConfig(host), script, flags)

    expect(sent.scan).toMatch(/Found: .*0x48/)
    expect(sent.sensor).toContain(`temperature_c: ${celsius}`)
    expect(sent.page).toContain(PAGE)
    expect(sent.write).toContain(refusal)
    expect(sent.stop).toMatch(/Stopped: .*relays/)
    // After the refused write, the toggle and the stop.
    expect(levels).toEqual(['0', '1', '0'])
  },
)
