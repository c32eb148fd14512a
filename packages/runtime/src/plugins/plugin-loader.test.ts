import { join } from 'node:path'
import { arg } from '@claw/core'
import { createFolder } from '@claw/fixtures'
import sim from '@claw/sim'
import { expect, test, vi } from 'vitest'
import { board, never, plugin, start, startSim, tool } from '../../test/bench.js'

const packaged = (name, source) => ({
  [`node_modules/${name}/package.json`]:
    '{ "type": "module", "exports": { "import": "./index.js" } }',
  [`node_modules/${name}/index.js`]: source,
})

const LAMP = `export default { name: 'lamp', apiVersion: 1, boards: [{
  type: 'lamp',
  discover: async () => [{ id: 'found', name: 'found', settings: {} }],
  create: ({ name }) => ({ name, boardType: 'lamp', async connect() {}, async disconnect() {},
    healthCheck: async () => true, tools: () => [] }),
}] }`

test.each([
  ['has the wrong apiVersion', { name: 'bad', apiVersion: 2 }, /apiVersion is 2/],
  ['has no apiVersion', { name: 'bad' }, /Add apiVersion: 1/],
  ...[
    [{ access: 'ro' }, /x.registers.*access: use one of rw, r, w/],
    [{ order: 'le' }, /order: use one of big, little/],
    [{ address: '0x10' }, /address: use a number/],
    [{ readchanges: true }, /readChanges/],
    [{ fields: [{ name: 'A', bit: 1, width: 1 }] }, /"bit"/],
    [{ fields: [{ name: 'A', lowBit: 7, width: 2 }] }, /A goes past bit 7/],
    [{ fields: [{ name: 'A', lowBit: 0, width: 2, values: { x: 4 } }] }, /x does not fit/],
  ].map(([slip, reason]) => {
    const registers = [{ name: 'R', address: 0, ...slip }]
    const chips = [{ name: 'x', bus: 'i2c', registers }]
    return [`has a register with ${JSON.stringify(slip)}`, plugin('bad', { chips }), reason]
  }),
  [
    'has a range that is not a list',
    plugin('bad', { chips: [{ name: 'x', bus: 'i2c', ranges: { lux: { min: 0, max: 1 } } }] }),
    /x.ranges.lux must be a list/,
  ],
  ...[
    [{ safestate: () => [] }, /"safestate".*safeState/],
    [{ commands: { 'pump.set': { inspect() {} } } }, /write "pump.set" as "set"/],
  ].map(([slip, reason]) => {
    const capabilities = [{ name: 'pump', commands: {}, ...slip }]
    return [`has a capability with ${Object.keys(slip)}`, plugin('bad', { capabilities }), reason]
  }),
  ['has a board with no create', plugin('bad', { boards: [{ type: 'x' }] }), /"create"/],
  [
    'has a tool with a bad name',
    plugin('bad', { tools: [tool('two words')] }),
    /not a valid tool name/,
  ],
  ['takes a standard name', plugin('bad', { tools: [tool('i2c_scan')] }), /name i2c_scan/],
  ['takes a board type', plugin('bad', { boards: [board('sim')] }), /name "sim"/],
  [
    'gives a device one of the runtime’s tools',
    plugin('bad', { boards: [board('x', { tools: () => [tool('batch')] })] }),
    /name batch/,
  ],
  [
    'throws in discover',
    plugin('bad', { boards: [{ ...board('x'), discover: () => JSON.parse('{') }] }),
    /JSON/,
  ],
  [
    'finds rubbish',
    plugin('bad', { boards: [{ ...board('x'), discover: async () => 7 }] }),
    /iterable/,
  ],
  [
    'throws in create',
    plugin('bad', { boards: [{ ...board('x'), create: () => JSON.parse('{') }] }),
    /JSON/,
  ],
  ['is not there', './absent.js', /no such file/],
  ['is not installed', 'claw-plugin-absent', /not installed/],
])('a plugin that %s fails with the reason, and harms no other', async (_, bad, reason) => {
  const { claw, call, warnings } = await startSim({ plugins: [bad] })
  expect(claw.plugins()).toMatchObject([
    { status: 'loaded', devices: ['sim0'] },
    { status: 'failed', reason: expect.stringMatching(reason) },
  ])
  expect(warnings).toEqual([expect.stringMatching(reason)])
  expect((await call('i2c_scan')).success).toBe(true)
})

test('a discovery that hangs is given up, and is not started again while it hangs', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
  const discover = vi.fn(never)
  const starting = startSim({
    plugins: [plugin('slow', { boards: [{ ...board('x'), discover }] })],
  })
  await vi.waitFor(() => expect(discover).toHaveBeenCalled())
  await vi.advanceTimersByTimeAsync(5000)
  const { claw, call } = await starting.finally(() => vi.useRealTimers())
  expect((await call('device_list')).data.devices).toHaveLength(1)
  expect(claw.plugins()[1]).toMatchObject({ status: 'failed', reason: 'discovery took over 5 s.' })
  expect(discover).toHaveBeenCalledOnce()
})

test('a plugin whose check rejects is skipped, and its configured device is offline with the reason', async () => {
  const check = () => Promise.reject(new Error('it needs Linux.'))
  const { claw, call } = await start({
    plugins: [plugin('picky', { check, boards: [board('x')], tools: [tool('picky')] })],
    peripherals: { devices: [{ name: 'mine', board_type: 'x' }] },
  })
  expect(claw.plugins()).toMatchObject([{ status: 'skipped', reason: 'it needs Linux.' }])
  expect(claw.tools().map(({ name }) => name)).not.toContain('picky')
  expect((await call('device_list')).data.devices).toMatchObject([
    { name: 'mine', state: 'offline', error: expect.stringContaining('it needs Linux.') },
  ])
})

test("a name is resolved from the config's folder, then from the program's install", async () => {
  const install = join(
    createFolder(packaged('far', `export default { name: 'far', apiVersion: 1 }`)),
    'main.js',
  )
  const folder = createFolder({
    'claw.toml': 'plugins = ["near", "far"]',
    ...packaged('near', LAMP),
  })
  const { claw } = await start(join(folder, 'claw.toml'), { install })
  expect(claw.plugins()).toEqual([
    { name: 'lamp', source: 'near', status: 'loaded', devices: ['found'] },
    { name: 'far', status: 'loaded', devices: [] },
  ])
})

test('a board type loads claw-plugin-<type> for that device alone, with no discovery', async () => {
  const cwd = createFolder(packaged('claw-plugin-lamp', LAMP))
  const { claw } = await start(
    { peripherals: { devices: [{ name: 'desk', board_type: 'lamp' }] } },
    { cwd },
  )
  expect(claw.plugins()).toMatchObject([{ status: 'loaded', devices: ['desk'] }])
})

test("a tool gets its own plugin's options, also when another plugin's device hands it out", async () => {
  const greet = tool('greet', {
    device: false,
    execute: async (_, { options }) => ({ success: true, output: options.word }),
  })
  const greeter = plugin('greeter', { options: arg.object({ word: arg.string() }), tools: [greet] })
  const host = plugin('host', { uses: [greeter], boards: [board('x', { tools: () => [greet] })] })
  for (const plugins of [[host], [greeter, host]]) {
    const { call } = await start({ plugins, options: { greeter: { word: 'hello' } } })
    expect((await call('greet')).output).toBe('hello')
  }
  await expect(start({ plugins: [greeter], options: { greeter: { wort: 'x' } } })).rejects.toThrow(
    'options."greeter": unknown key "wort". Did you mean "word"?',
  )
})

test('offers lists a capability’s tools before a device appears', async () => {
  const { claw, call } = await start({ plugins: [plugin('early', { offers: ['gpio'] })] })
  expect(claw.tools().map(({ name }) => name)).toContain('gpio_write')
  expect((await call('gpio_read', { pin: 1 })).code).toBe('no_device')
})

test('only replaces the plugins and devices of the config, and keeps its policy', async () => {
  const config = {
    plugins: ['absent'],
    peripherals: { devices: [{ board_type: 'absent' }] },
    policy: { access: 'read' },
  }
  const { claw, call } = await start(config, { only: [sim] })
  expect(claw.plugins()).toMatchObject([{ name: '@claw/sim', devices: ['sim0'] }])
  expect((await call('gpio_write', { pin: 1, value: 1, confirm: true })).code).toBe('denied')
})

test('a driver may take the name of a part that has none, but not of another driver', async () => {
  const part = { name: 'gauge', bus: 'i2c' }
  const driver = { ...part, measure: async () => ({}) }
  const plugins = [part, driver, driver].map((chip, index) =>
    plugin(`p${index}`, { chips: [chip] }),
  )
  const { claw } = await start({ plugins })
  expect(claw.plugins().map(({ status }) => status)).toEqual(['loaded', 'loaded', 'failed'])
})
