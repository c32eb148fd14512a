import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { useRig } from '../rig/index.js'

const rig = useRig()
const CONFIG = { 'claw.toml': 'plugins = ["@claw/linux-i2c", "@claw/chips"]' }

test('one call sets one LED of the PCA9552 from a map, and i2cget shows the others unchanged', async () => {
  const cwd = await rig.folder({
    'claw.toml': `plugins = ["@claw/linux-i2c"]
      chips = [{ name = "leds", device = "i2c1", addr = 0x60, registers = "pca9552.toml" }]`,
    'pca9552.toml': `[LS0]
      register = 0x06
      fields.LED1 = { bits = "3:2", values = { on = 0, off = 1, pwm0 = 2, pwm1 = 3 } }`,
  })
  const mcp = await rig.mcp({ cwd })
  onTestFinished(() => mcp.client.close())
  await rig.sh('i2cset -y 1 0x60 0x06 0xe7 && i2cset -y 1 0x60 0x07 0x1b')
  const args = { name: 'leds', register: 'LS0', fields: 'LED1=on', confirm: true }
  const { structuredContent } = await mcp.call('register_write', args)
  expect(structuredContent).toMatchObject({ before: 0xe7, after: 0xe3 })
  expect(await rig.sh('i2cget -y 1 0x60 0x06 && i2cget -y 1 0x60 0x07')).toMatch(/^0xe3\s+0x1b\s*$/)
})

describe('over MCP', () => {
  let mcp: Awaited<ReturnType<typeof rig.mcp>>
  beforeAll(async () => {
    mcp = await rig.mcp({ cwd: await rig.folder(CONFIG) })
    return () => mcp.client.close()
  })

  const call = async (tool, args = {}) =>
    (await mcp.call(tool, { device: 'i2c1', ...args })).structuredContent
  const read = async (args) => (await call('sensor_read', args)).values

  /** QEMU rounds what it is given, to within one step of 1/16 °C. */
  const about = (celsius) => expect.toSatisfy((value) => Math.abs(value - celsius) <= 1 / 16)

  test('the TMP421 is identified, nothing else is named, and no chip is sent data', async () => {
    let chips = []
    const wire = await rig.wire(async () => {
      chips = (await call('i2c_identify')).chips
    })
    expect(chips.map(({ addr }) => addr)).toEqual([0x20, 0x48, 0x49, 0x4c, 0x50, 0x60, 0x68])
    expect(chips.filter(({ chip }) => chip)).toMatchObject([{ addr: 0x4c, chip: 'tmp421' }])
    expect(chips[1].candidates).toContain('tmp105')
    expect(chips[2].evidence).toMatch(/kernel driver/)
    expect(chips[6].candidates).toContain('ds1338')
    const around = wire.flatMap((event, at) =>
      /^send/.test(event) ? `${wire[at - 1]}, ${wire[at + 1]}` : [],
    )
    expect(around.length).toBeGreaterThan(0)
    for (const events of around) expect(events).toMatch(/^start 0x(48|4c|68), start-read 0x\1$/)
  })

  test("on a Raspberry Pi's bus the same chips are identified", async () => {
    const { chips } = await call('i2c_identify')
    await rig.setI2c('like_pi', true)
    onTestFinished(() => rig.setI2c('like_pi', false))
    expect((await call('i2c_identify')).chips).toEqual(chips)
  })

  test.each([
    [0x00, 21.5],
    [0x00, -12.5],
    [0x60, 100.0625],
    [0x60, -0.25],
    [0x60, -40],
  ])('a TMP105 configured %i reads back %d °C', async (config, celsius) => {
    await rig.sh(
      `i2cset -y 1 0x48 1 ${config} && rig-chips qom-set tmp105 temperature ${Math.round(celsius * 1000)}`,
    )
    expect(await read({ addr: 0x48, chip: 'tmp105' })).toEqual({ temperature_c: about(celsius) })
  })

  test.each([
    [0x00, 36.5, -20.25],
    [0x00, -7.75, 110],
    [0x04, -50, 140.5],
  ])('a TMP421 configured %i reads back %d °C and %d °C', async (config, local, remote) => {
    const set = (channel, celsius) =>
      `rig-chips qom-set tmp421 temperature${channel} ${celsius * 1000}`
    await rig.sh(`i2cset -y 1 0x4c 9 ${config} && ${set(0, local)} && ${set(1, remote)}`)
    expect(await read({ addr: 0x4c })).toEqual({
      temperature_c: about(local),
      remote_temperature_c: about(remote),
    })
  })

  test("the DS1338 has the host's time, and then the time that i2ctransfer sets", async () => {
    const clock = () => read({ addr: 0x68, chip: 'ds1338' })
    const beforeMs = Date.now()
    const nowMs = Date.parse(`${(await clock()).datetime}Z`)
    expect(nowMs).toBeGreaterThan(beforeMs - 2000)
    expect(nowMs).toBeLessThan(Date.now() + 2000)

    // 9:41 PM, in twelve-hour mode.
    await rig.sh('i2ctransfer -y 1 w8@0x68 0 0x00 0x41 0x69 3 0x15 0x07 0x31')
    expect(await clock()).toEqual({
      datetime: expect.stringMatching(/^2031-07-15T21:4[12]:/),
      oscillator_stopped: false,
    })
  })

  test('clock_set sets the DS1338, as i2ctransfer then reads it', async () => {
    const args = { chip: 'ds1338', time: '2044-03-09T17:25:00', confirm: true }
    expect((await call('clock_set', args)).datetime).toMatch(/^2044-03-09T17:25:/)
    const registers = await rig.sh('i2ctransfer -y 1 w1@0x68 1 r6')
    expect(registers.trim()).toMatch(/^0x2[56] 0x17 0x0. 0x09 0x03 0x44$/)
  })

  test('an address that the kernel holds is busy', async () => {
    expect(await call('sensor_read', { addr: 0x49, chip: 'tmp105' })).toMatchObject({
      code: 'busy',
    })
  })

  test.each([
    [0x58, 'bmp280'],
    [0x60, 'bme280'],
    [0x61, 'bme680'],
    [0xff, undefined],
  ])('over SMBus alone, ID %i at 0x76 is %s', async (id, name) => {
    await rig.sh(`i2cset -y 0 0x76 0xd0 ${id}`)
    const { chips } = await call('i2c_identify', { device: 'i2c0', addr: 0x76 })
    expect(chips.map(({ chip }) => chip)).toEqual([name])
  })
})
