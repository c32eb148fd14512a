import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { PI_5 } from '../../../boards/rpi-gpio/test/device-trees.js'
import { useRig } from '../rig/index.js'
import { gpioConfig, gpioSim } from './gpio-sim.js'

const rig = useRig()
const sim = gpioSim(rig)
const deviceTree = createFolder(PI_5)

/** Starts a server before the tests of this group, and returns its `call`. */
function useServer(files) {
  let mcp: Awaited<ReturnType<typeof rig.mcp>>
  beforeAll(async () => {
    mcp = await rig.mcp({ cwd: await rig.folder(files) })
    return () => mcp.client.close()
  })
  return async (tool, args) => (await mcp.call(tool, args)).structuredContent
}

test("the board passes the testkit's suites by both interfaces", async () => {
  expect(await rig.nodeTest(join(import.meta.dirname, 'in-guest/gpio.js'))).toBeGreaterThan(0)
})

describe.each([
  ['the character device', 'chip = "/dev/gpiochip0"'],
  ['sysfs', 'base_path = "/sys/class/gpio"'],
])('through %s', (_, setting) => {
  const call = useServer(gpioConfig(setting))

  test('an output starts at its level with no glitch, and stays through other calls', async () => {
    const levels = await sim.levelsDriven(async () => {
      await call('gpio_write', { pin: 17, value: 'high', confirm: true })
      expect(await call('gpio_read', { pin: 'GPIO17' })).toMatchObject({ value: 1 })
      await call('gpio_read', { pin: 4 })
      await call('gpio_wait', { pin: 4, timeout_ms: 10 })
      await call('device_status')
    })
    expect([levels, await sim.value(17)]).toEqual([[1], 1])
    await call('gpio_toggle', { pin: 17, confirm: true })
    expect(await sim.value(17)).toBe(0)
  })

  test('an input is read, and then let go', async () => {
    for (const way of ['up', 'down'] as const) {
      await sim.pull(5, way)
      expect((await call('gpio_read', { pin: 5 })).value).toBe(way === 'up' ? 1 : 0)
    }
    expect(await sim.info(5)).toMatch(/unused +input/)
  })

  test('an injected edge ends a wait, while other calls go on', async () => {
    await sim.pull(6, 'down')
    const waiting = call('gpio_wait', { pin: 6, edge: 'rising', timeout_ms: 120_000 })
    await expect.poll(() => sim.info(6)).toContain('[used]')
    expect((await call('gpio_read', { pin: 6 })).value).toBe(0)
    await call('gpio_write', { pin: 7, value: 'high', confirm: true })
    expect(await sim.value(7)).toBe(1)
    await sim.pull(6, 'up')
    expect(await waiting).toMatchObject({ edge: 'rising', value: 1 })
  })

  test('a line that another program holds is busy, with its name', async () => {
    const holder = rig.spawn('exec gpioset --mode=signal gpiochip0 8=1')
    onTestFinished(async () => {
      holder.kill('SIGTERM')
      await holder.exited
    })
    await expect.poll(() => sim.value(8)).toBe(1)
    expect(await call('gpio_write', { pin: 8, value: 'low', confirm: true })).toMatchObject({
      code: 'busy',
      error: expect.stringContaining('"gpioset"'),
    })
    expect(await sim.value(8)).toBe(1)
  })

  test('an output that an earlier program left is not made an input by a read or a wait', async () => {
    await rig.sh('gpioset gpiochip0 9=0')
    expect(await call('gpio_read', { pin: 9 })).toHaveProperty('value')
    expect((await call('gpio_wait', { pin: 9 })).code).toBe('unsupported')
    expect(await sim.info(9)).toMatch(/unused +output/)
  })

  test('a stop lets go of every line', async () => {
    await call('gpio_write', { pin: 17, value: 'high', confirm: true })
    await call('device_stop')
    expect(await sim.info(17)).toMatch(/unused +input/)
    expect(await rig.sh('ls /sys/class/gpio')).not.toMatch(/gpio\d/)
  })
})

describe("with a Pi 5's chip as number 1, and only the plugin in the config", () => {
  beforeAll(async () => {
    await rig.sh(
      'mkdir -p pi/bank; echo 54 >pi/bank/num_lines; echo pinctrl-rp1 >pi/bank/label; echo 1 >pi/live',
      { cwd: '/sys/kernel/config/gpio-sim' },
    )
    await rig.sh('mount -t tmpfs tree /sys/firmware; mkdir /sys/firmware/devicetree')
    await rig.sh(`cp -r '${deviceTree}' /sys/firmware/devicetree/base`)
  })
  const call = useServer({ 'claw.toml': 'plugins = ["@claw/rpi-gpio"]' })
  const header = gpioSim(rig, 'gpiochip1')

  test("position 11 is line 17 of the chip with the header's label", async () => {
    await call('gpio_write', { device: 'gpio0', pin: 'pin11', value: 'high', confirm: true })
    expect([await header.value(17), await sim.value(17)]).toEqual([1, 0])
  })

  test('a line is held for as long as its pull needs it', async () => {
    expect((await call('gpio_read', { pin: 4, pull: 'up' })).value).toBe(1)
    expect(await header.info(4)).toMatch(/"claw:\d+" +input.*pull-up/)
    await call('gpio_read', { pin: 4, pull: 'none' })
    expect(await header.info(4)).toContain('unused')
  })

  test('a pin of a bus that is on is busy, and the kernel is never asked for it', async () => {
    const events = await rig.trace('gpio', async () => {
      expect(await call('gpio_read', { pin: 2 })).toMatchObject({
        code: 'busy',
        error: expect.stringContaining('i2c@74000'),
      })
      expect((await call('gpio_write', { pin: 14, value: 'high', confirm: true })).code).toBe(
        'busy',
      )
      expect((await call('gpio_wait', { pin: 15, timeout_ms: 10 })).code).toBe('busy')
    })
    expect(events).toEqual([])
    expect(await call('gpio_read', { pin: 10 })).toMatchObject({ value: 0 })
  })

  test('a pin of a bus can be used if the config names it', async () => {
    const cwd = await rig.folder(gpioConfig('pins.button = "pin5"'))
    await header.pull(3, 'up')
    const { stdout } = await rig.claw(['gpio', 'read', '3', '--json'], { cwd })
    expect(JSON.parse(stdout).data).toMatchObject({ pin: 'GPIO3', value: 1 })
  })

  test('a pull on an output leaves it driving its level', async () => {
    await call('gpio_write', { pin: 22, value: 'high', confirm: true })
    expect((await call('gpio_read', { pin: 22, pull: 'down' })).value).toBe(1)
    expect([await header.value(22), await header.info(22)]).toEqual([
      1,
      expect.stringContaining('output'),
    ])
  })
})

// This comes last: the kernel never frees the number of a chip that goes while a line is held.
test('a chip that is unplugged ends a wait', async () => {
  const cwd = await rig.folder(gpioConfig('chip = "/dev/gpiochip0"'))
  const args = ['gpio', 'wait', '--pin', '20', '--timeout-ms', '600000', '--json']
  const waiting = rig.claw(args, { cwd })
  await expect.poll(() => sim.info(20)).toContain('[used]')
  await rig.sh('echo 0 >/sys/kernel/config/gpio-sim/rig/live')
  expect(JSON.parse((await waiting).stdout)).toMatchObject({ code: 'disconnected' })
})
