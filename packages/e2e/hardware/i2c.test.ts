import { join } from 'node:path'
import { CLAW } from '@claw/fixtures'
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { useRig } from '../rig/index.js'

const rig = useRig()
const CONFIG = { 'claw.toml': 'plugins = ["@claw/linux-i2c"]' }

/** i2c-tools' `0x15 0x80` as `1580`. */
const toolHex = async (command) => (await rig.sh(command)).replace(/0x|\s/g, '')

async function switchOn(name) {
  await rig.setI2c(name, true)
  onTestFinished(() => rig.setI2c(name, false))
}

async function i2cdetect(bus) {
  const grid = await rig.sh(`i2cdetect -y ${bus} 0x08 0x77 | tail -n +2 | cut -c5-`)
  const cells = grid.split(/\s+/).map((cell, index) => ({ cell, addr: 0x08 + index }))
  const where = (pattern) => cells.filter(({ cell }) => pattern.test(cell)).map(({ addr }) => addr)
  return { addresses: where(/^[\da-f]{2}$/), busy: where(/UU/) }
}

test("the board passes the testkit's suites on each kind of adapter", async () => {
  expect(await rig.nodeTest(join(import.meta.dirname, 'in-guest/i2c.js'))).toBeGreaterThan(0)
})

describe('over MCP', () => {
  let mcp: Awaited<ReturnType<typeof rig.mcp>>
  let cwd: string
  beforeAll(async () => {
    cwd = await rig.folder(CONFIG)
    mcp = await rig.mcp({ cwd })
    return () => mcp.client.close()
  })
  const on = (device) => async (tool, args) =>
    (await mcp.call(tool, { device, ...args })).structuredContent
  const [i2c0, i2c1] = [on('i2c0'), on('i2c1')]

  test("each bus is listed with its adapter's name", async () => {
    const { devices } = (await mcp.call('device_list')).structuredContent
    const listed = devices.map(({ path, adapter }) => `${path.slice('/dev/'.length)}\t${adapter}`)
    expect(listed.join('\n')).toBe(await rig.sh("i2cdetect -l | cut -f1,3 | sed 's/ *$//' | sort"))
  })

  test('a scan agrees with i2cdetect, with 0x49 busy, and sends no data', async () => {
    const expected = await i2cdetect(1)
    expect([expected.addresses.length, expected.busy]).toEqual([6, [0x49]])
    const wire = await rig.wire(async () => expect(await i2c1('i2c_scan')).toMatchObject(expected))
    expect(wire.filter((event) => /^(start|send)/.test(event))).toEqual([
      'start 0x20',
      'start 0x48',
      'start 0x4c',
      'start-read 0x50',
      'start 0x60',
      'start 0x68',
    ])
    expect(await i2c0('i2c_scan')).toMatchObject(await i2cdetect(0))
  })

  test("on a Raspberry Pi's bus a scan agrees with i2cdetect, and an empty address is no_ack", async () => {
    await switchOn('like_pi')
    expect(await i2c1('i2c_scan')).toMatchObject(await i2cdetect(1))
    expect((await i2c1('i2c_read', { addr: 0x33, register: 0 })).code).toBe('no_ack')
  })

  test('a register read gives the temperature that was set, with a repeated start', async () => {
    await rig.sh('rig-chips qom-set tmp105 temperature 21500')
    const wire = await rig.wire(async () => {
      expect((await i2c1('i2c_read', { addr: '0x48', register: 0, len: 2 })).hex).toBe('1580')
    })
    expect(wire.filter((event) => !event.startsWith('nack'))).toEqual([
      'start 0x48',
      'send 0x00',
      'start-read 0x48',
      'recv 0x15',
      'recv 0x80',
      'finish 0x48',
    ])
  })

  test('claw and i2ctransfer read what the other put in the EEPROM', async () => {
    const at = { addr: 0x50, register_bytes: 2, confirm: true }
    await rig.sh('i2ctransfer -y 1 w42@0x50 0x01 0x00 0x10+')
    const counting = Buffer.from(Array.from({ length: 40 }, (_, index) => 0x10 + index))
    const { hex } = await i2c1('i2c_read', { ...at, register: '0x0100', len: 40 })
    expect(hex).toBe(counting.toString('hex'))

    await i2c1('i2c_write', { ...at, register: '0x0005', data: 'DE AD 00 FF' })
    expect(await toolHex('i2ctransfer -y 1 w2@0x50 0x00 0x05 r4')).toBe('dead00ff')
  })

  test('fifty reads at once each get their own register', async () => {
    await rig.sh('i2ctransfer -y 1 w51@0x68 0x08 0x08+')
    const registers = Array.from({ length: 50 }, (_, index) => 0x08 + index)
    const reads = registers.map((register) => i2c1('i2c_read', { addr: 0x68, register }))
    expect((await Promise.all(reads)).map(({ hex }) => Number.parseInt(hex, 16))).toEqual(registers)
  })

  test('unconfirmed writes, and any number of calls to 0x49, put nothing on the wire', async () => {
    const wire = await rig.wire(async () => {
      const wide = { addr: 0x68, register: '0x0855', register_bytes: 2 }
      expect((await i2c1('i2c_write', { addr: 0x50, data: '00' })).code).toBe(
        'confirmation_required',
      )
      expect((await i2c1('i2c_read', wide)).code).toBe('confirmation_required')
      for (let round = 0; round < 5; round++) {
        // 0x06 at the general call address would reset every chip.
        expect((await i2c1('i2c_write', { addr: 0x49, data: '06', confirm: true })).code).toBe(
          'busy',
        )
        expect((await i2c1('i2c_read', { addr: 0x49, register: 0 })).code).toBe('busy')
      }
    })
    expect(wire).toEqual([])
  })

  test('an address that a driver takes after claw used it is busy from then on', async () => {
    const read = () => i2c0('i2c_read', { addr: 0x40, register: 0 })
    const tell = (file, text) => rig.sh(`echo ${text} >/sys/bus/i2c/devices/i2c-0/${file}`)
    expect(await read()).toHaveProperty('hex')
    await tell('new_device', 'dummy 0x40')
    expect([(await read()).code, (await read()).code]).toEqual(['busy', 'busy'])
    await tell('delete_device', '0x40')
    expect(await read()).toHaveProperty('hex')
  })

  test('registers work on the SMBus-only bus, which refuses the rest by name', async () => {
    await rig.sh('i2cset -y 0 0x76 0xd0 0x60; i2cset -y 0 0x76 0x10 1 2 3 i')
    expect((await i2c0('i2c_read', { addr: 0x76, register: '0xd0' })).hex).toBe('60')
    expect((await i2c0('i2c_read', { addr: 0x76, register: '0x10', len: 3 })).hex).toBe('010203')

    await i2c0('i2c_write', { addr: 0x76, register: '0x20', data: 'A5', confirm: true })
    await i2c0('i2c_write', { addr: 0x76, register: '0x21', data: 'CA FE 01', confirm: true })
    expect(await toolHex('i2cget -y 0 0x76 0x20 i 4')).toBe('a5cafe01')

    expect(await i2c0('i2c_read', { addr: 0x76, len: 2 })).toMatchObject({
      code: 'unsupported',
      error: expect.stringContaining('SMBus'),
    })
  })

  test('with SDA stuck low a scan is a bus_fault, and not a full one', async () => {
    await switchOn('sda_stuck_low')
    expect((await i2c1('i2c_scan')).code).toBe('bus_fault')
  })

  test('the command line works beside the server, on a bus that both have used', async () => {
    await i2c1('i2c_scan')
    const args = ['i2c', 'read', '0x4c', '--register', '0xfe', '--device', '/dev/i2c-1', '--json']
    const { stdout } = await rig.claw(args, { cwd })
    expect(JSON.parse(stdout).data.hex).toBe(await toolHex('i2cget -y 1 0x4c 0xfe'))
  })
})

test("on a Raspberry Pi's bus with no quick write, chips are found and read", async () => {
  await switchOn('like_pi')
  const expected = await i2cdetect(1)
  await rig.sh('rig-chips qom-set tmp421 temperature0 25000')
  await switchOn('no_quick_write')
  const cwd = await rig.folder({ 'claw.toml': 'plugins = ["@claw/linux-i2c", "@claw/chips"]' })
  const { client, call } = await rig.mcp({ cwd })
  const i2c1 = async (tool, args) =>
    (await call(tool, { device: 'i2c1', ...args })).structuredContent

  const partial = await i2c1('i2c_scan')
  expect(partial.addresses).toEqual([0x50])
  expect(partial.skip_reason).toContain('method: "read"')
  expect(await i2c1('i2c_scan', { method: 'read' })).toMatchObject(expected)
  expect((await i2c1('sensor_read', { addr: 0x4c })).values.temperature_c).toBeCloseTo(25, 0)
  await client.close()
})

test('a bus that is missing is no_device', async () => {
  const cwd = await rig.folder({
    'claw.toml': '[[peripherals.devices]]\nname = "hat"\nboard_type = "linux-i2c"\nbus = 7',
  })
  const { status, stdout } = await rig.claw(['i2c', 'scan', '--device', 'hat', '--json'], { cwd })
  expect([status, JSON.parse(stdout).code]).toEqual([1, 'no_device'])
})

test('a user outside the i2c group is told to join it', async () => {
  const cwd = await rig.folder(CONFIG)
  const asNobody = 'setpriv --reuid=65534 --regid=65534 --clear-groups'
  // This capability lets the user reach a checkout in a private folder, and open no device to write.
  const reading = '--inh-caps=+dac_read_search --ambient-caps=+dac_read_search'
  const scan = `node '${CLAW}' i2c scan --device i2c1 --json`
  const stdout = await rig.sh(`chmod 777 .; ${asNobody} ${reading} ${scan} || [ $? = 1 ]`, {
    cwd,
    env: { CLAW_HOME: cwd },
  })
  expect(JSON.parse(stdout)).toMatchObject({
    code: 'permission',
    error: expect.stringContaining('usermod -aG i2c'),
  })
})

test('PICOCLAW_TOOLS_I2C_ENABLED gives the i2c tool with no config file', async () => {
  const { client, call } = await rig.mcp({ env: { PICOCLAW_TOOLS_I2C_ENABLED: 'true' } })
  const i2c = async (args) => (await call('i2c', args)).structuredContent
  const ram = { bus: '1', address: '0x68', register: '0x08' }

  const { buses } = await i2c({ action: 'detect' })
  expect(buses.map(({ path }) => path).join('\n')).toBe(await rig.sh('ls /dev/i2c-*'))
  expect(await i2c({ action: 'scan', bus: '1' })).toMatchObject(await i2cdetect(1))
  await i2c({ action: 'write', ...ram, data: [202, 254], confirm: true })
  expect(await toolHex('i2ctransfer -y 1 w1@0x68 0x08 r2')).toBe('cafe')
  for (const bus of ['1', 'i2c-1', '/dev/i2c-1']) {
    expect((await i2c({ action: 'read', ...ram, bus, count: 2 })).hex).toBe('cafe')
  }
  await client.close()
})
