import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import sim from '@claw/sim'
import { describe, expect, test } from 'vitest'
import { start, startSim } from '../../test/bench.js'
import { identifyBench } from './identity.js'

const NAMED = '[[peripherals.devices]]\nname = "NAME"\nboard_type = "sim"\n'
const named = (name) => NAMED.replace('NAME', name)
const startOn = (content) =>
  start(undefined, { cwd: createFolder({ 'claw.toml': content }), only: [sim] })
const deviceNames = async ({ call }) =>
  (await call('device_list')).data.devices.map(({ name }) => name)
const toolNames = ({ claw }) => claw.tools().map(({ name }) => name)

test('the config is the one given, else CLAW_CONFIG, else the one here, else the one at home', async () => {
  const cwd = createFolder({
    'given.toml': named('given'),
    'env.toml': named('env'),
    'claw.toml': named('here'),
  })
  const options = { cwd, home: createFolder({ 'claw.toml': named('home') }), only: [sim] }
  const withEnv = { ...options, env: { CLAW_CONFIG: 'env.toml' } }
  expect(await deviceNames(await start('given.toml', withEnv))).toEqual(['given'])
  expect(await deviceNames(await start(undefined, withEnv))).toEqual(['env'])
  expect(await deviceNames(await start(undefined, options))).toEqual(['here'])
  expect(await deviceNames(await start(undefined, { ...options, cwd: createFolder() }))).toEqual([
    'home',
  ])
})

test('with no config there is no plugin and no device, and a call says how to start', async () => {
  const { claw, call } = await start()
  expect(claw.plugins()).toEqual([])
  expect(toolNames({ claw })).toEqual([
    'device_list',
    'device_status',
    'device_stop',
    'batch',
    'job_status',
    'job_cancel',
    'watch_start',
    'device_lock',
    'device_unlock',
  ])
  expect(await call('i2c_scan')).toMatchObject({
    code: 'no_device',
    error: expect.stringContaining('--sim'),
  })
})

test('a config saved on Windows works', async () => {
  expect(
    await deviceNames(await startOn(`\ufeff${named('café').replaceAll('\n', '\r\n')}`)),
  ).toEqual(['café'])
})

test.each([
  ['plugins = [\n\nname = ', /claw\.toml:3:\d+: /],
  ['[policy]\naccess = read', /claw\.toml:2:10: .*Put text in quotes/],
  ['[policy]\raccess = "read"', /LF or CRLF/],
  ['[policy]\naccess = “read”', /straight quotes/],
  ['plugins = ["C:\\Users\\me\\board.js"]', /single quotes/],
  ['plugin = []', /claw\.toml: unknown key "plugin"\. Did you mean "plugins"\?/],
  ['[peripherals]\nenabled = true', /peripherals: unknown key "enabled"\. Did you mean "enable"\?/],
  [
    '[policy]\naccess = "readonly"',
    /policy\.access: "readonly" is not one of write, ask, read, none/,
  ],
  ['[[policy.rules]]\naddr = [0xA0]\naccess = "read"', /policy\.rules\[0\]\.addr\[0\]: .*0x50/],
  ['[[policy.rules]]\npins = []\naccess = "read"', /pins: the list is empty/],
  [
    `${named('a')}bensh = 1`,
    /peripherals\.devices\[0\]: unknown key "bensh"\. Did you mean "bench"\?/,
  ],
  [
    `${named('a')}pins.pump = { pin = 7, saef = "off" }`,
    /pins\.pump: unknown key "saef"\. Did you mean "safe"/,
  ],
  [`${named('a')}pins.pump = "GPIO77"`, /devices\[0\]\.pins\.pump: the board has no pin "GPIO77"/],
  [`${named('a')}pins.GPIO3 = 4`, /already means another pin/],
  [
    `${named('a')}pins.x = { pin = 4, safe = 0 }\npins.y = { pin = "GPIO4", safe = 1 }`,
    /settings for GPIO4 too/,
  ],
  [named('a') + named('A'), /two devices are named/],
  [named('a') + named('b'), /devices\[1\]: it is the same hardware as a/],
  ['[tools.gpio_wirte]\nenabled = false', /Did you mean "gpio_write"/],
  ['[[chips]]\nname = "x"\naddr = 0x20', /give "chip", or "register_bytes"/],
  ['[[chips]]\nname = "x"\nregister_bytes = 0', /"addr" is required/],
  [Buffer.from('\ufeffplugins = []', 'utf16le'), /Save it as UTF-8/],
  [`#${'x'.repeat(1024 * 1024)}`, /limit of 1 MiB/],
])('broken config %# is refused with its place and its fix', async (content, message) => {
  await expect(startOn(content)).rejects.toMatchObject({
    code: 'invalid_config',
    message: expect.stringMatching(message),
  })
})

test('a config that was asked for must exist, and a board type must have a plugin', async () => {
  await expect(start('absent.toml')).rejects.toThrow(/absent\.toml: there is no such file/)
  const peripherals = { devices: [{ board_type: 'simm' }] }
  await expect(start({ plugins: [sim], peripherals })).rejects.toThrow(
    'no plugin provides "simm". Did you mean "sim"?',
  )
})

test('a broken policy file stops the boot', async () => {
  const home = createFolder({ 'policy.toml': 'access = "read"' })
  await expect(start({}, { home })).rejects.toThrow(
    `${join(home, 'policy.toml')}: unknown key "access"`,
  )
})

test('peripherals.enable = false leaves no device at all', async () => {
  expect(await deviceNames(await startSim({ pins: {}, peripherals: { enable: false } }))).toEqual(
    [],
  )
})

describe('switches', () => {
  const startWith = (tools, env) => start({ tools }, { env, only: [sim] })

  test('i2c is off until a switch turns it on', async () => {
    const off = await startWith({})
    expect(toolNames(off)).not.toContain('i2c')
    expect(await off.call('i2c', { action: 'detect' })).toMatchObject({
      code: 'unknown_tool',
      error: expect.stringContaining('CLAW_TOOLS_I2C_ENABLED=true'),
    })
    expect(toolNames(await startWith({ i2c: { enabled: true } }))).toContain('i2c')
    expect(toolNames(await startWith({}, { CLAW_TOOLS_I2C_ENABLED: 'TRUE ' }))).toContain('i2c')
    expect(toolNames(await startWith({}, { PICOCLAW_TOOLS_I2C_ENABLED: '1' }))).toContain('i2c')
  })

  test('false removes the whole family, and the environment beats the file', async () => {
    const bench = await startWith(
      { i2c: { enabled: true } },
      { PICOCLAW_TOOLS_I2C_ENABLED: 'false' },
    )
    expect(toolNames(bench).filter((name) => name.startsWith('i2c'))).toEqual([])
    expect((await bench.call('i2c_scan')).code).toBe('unknown_tool')
    expect((await bench.call('batch', { steps: [{ tool: 'i2c_scan' }] })).code).toBe('unknown_tool')
  })

  test('a tool that is off cannot be reached through its adapter', async () => {
    const { call } = await startWith({ i2c: { enabled: true }, i2c_write: { enabled: false } })
    const args = { action: 'write', bus: 'sim0', address: 0x50, data: [1], confirm: true }
    expect((await call('i2c', args)).error).toMatch(/i2c_write is switched off/)
  })

  test('a value that is neither true nor false is refused', async () => {
    await expect(startWith({}, { CLAW_TOOLS_SPI_ENABLED: 'maybe' })).rejects.toThrow(
      /CLAW_TOOLS_SPI_ENABLED: "maybe"/,
    )
  })
})

test("a bench's key follows its file, and its digest what guards it", async () => {
  const identify = (files, options) => {
    const cwd = createFolder(files)
    return identifyBench(undefined, { cwd, env: { CLAW_HOME: join(cwd, 'home') }, ...options })
  }
  const plain = await identify({ 'claw.toml': '' })
  expect((await identifyBench(plain.configFile)).key).toBe(plain.key)
  expect((await identifyBench(plain.configFile, { only: [sim] })).key).not.toBe(plain.key)
  expect((await identify({ 'claw.toml': '# a comment' })).policyDigest).toBe(plain.policyDigest)
  for (const file of ['claw.toml', 'home/policy.toml']) {
    expect((await identify({ [file]: 'policy.access = "read"' })).policyDigest).not.toBe(
      plain.policyDigest,
    )
  }
})
