import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder, runClaw } from '@claw/fixtures'
import { describe, expect, test } from 'vitest'

const DEVICE = '[[peripherals.devices]]\nname = "lamp0"\nboard_type = "lamp"\n'
const LISTED = 'plugins = ["./lamp.mjs"]\n'

/** A board with `members` on line 3 of its file, and `manifest` on line 4. */
const lamp = (members = '', manifest = '') => `import { arg, createTransport } from '@claw/core'
const create = ({ name }) => ({ name, boardType: 'lamp', capabilities: { gpio: { pins: [{ name: 'D0' }] } }, transport: createTransport({ 'lamp/blink': () => ({}) }), async connect() {}, async disconnect() {}, healthCheck: async () => true, tools: () => [],
  ${members} })
export default { name: 'lamp', apiVersion: 1, boards: [{ type: 'lamp', create }], ${manifest} }
`

const blink = (members = '') =>
  `{ name: 'blink', description: 'Blinks.', parameters: arg.object({}), effect: 'read', execute: async (_, { send }) => ({ success: true, output: 'Blinked', data: await send({ name: 'lamp/blink', params: {} }) }), ${members} }`

async function run(line, files) {
  const cwd = createFolder({ 'claw.toml': LISTED + DEVICE, ...files })
  const { stdout, stderr, status } = await runClaw(line.split(' '), { cwd })
  return { output: (stdout + stderr).replaceAll(join(cwd, '/'), 'HERE/'), status }
}

const outputOf = async (line, source) => (await run(line, { 'lamp.mjs': source })).output

describe("an error in a plugin's code gives its file and line", () => {
  test.each([
    ['a syntax error', 'plugins', lamp('a b'), 3],
    ['an import that does not exist', 'plugins', "\nimport { nope } from '@claw/core'", 2],
    ['an exception while it loads', 'plugins', "\n\nJSON.parse('{')", 3],
    ['an exception in create', 'plugins', lamp('a: nope()'), 3],
    ['an exception in start', 'plugins', lamp('', 'start() { nope() }'), 4],
    ['an exception in connect', 'gpio read D0', lamp('async connect() { nope() }'), 3],
    [
      'an exception in a Command',
      'gpio read D0',
      lamp("transport: createTransport({ 'gpio.read'() { throw new Error('Oh.') } })"),
      3,
    ],
    [
      'an exception in a tool',
      'blink',
      lamp('', `tools: [${blink('device: false, execute: () => nope()')}]`),
      4,
    ],
    [
      'an exception in touches',
      'blink',
      lamp(`tools: () => [${blink('touches: () => nope()')}]`),
      3,
    ],
  ])('for %s', async (_, line, source, number) => {
    const places = (await outputOf(line, source)).match(/\(at .*?\)\./g)
    expect(places).toEqual([`(at HERE/lamp.mjs:${number}).`])
  })

  test('for a syntax error in a file that it imports', async () => {
    const files = { 'lamp.mjs': "import './lib/pins.mjs'", 'lib/pins.mjs': '\nconst a = {;' }
    expect((await run('plugins', files)).output).toMatch(/syntax error.*HERE\/lib\/pins\.mjs:2/)
  })

  test('for a plugin that is reached through a symbolic link', async () => {
    const real = createFolder({ 'lamp.mjs': "\nthrow new Error('See\\nfile:///a%2Fb:1')" })
    const cwd = createFolder({ 'claw.toml': 'plugins = ["./linked/lamp.mjs"]' })
    symlinkSync(real, join(cwd, 'linked'))
    expect((await runClaw(['plugins'], { cwd })).stdout).toContain(`${join(real, 'lamp.mjs')}:2`)
  })

  test('for the call that it made, if a library threw', async () => {
    const files = {
      'lamp.mjs': "import fail from 'library'\nfail()",
      'node_modules/library/index.js': "module.exports = () => { throw new Error('No.') }",
    }
    expect((await run('plugins', files)).output).toContain('No (at HERE/lamp.mjs:2).')
  })

  test("but an error with one of claw's codes stays as it was written", async () => {
    const connect =
      "connect() { throw Object.assign(new Error('it is off.'), { code: 'no_device' }) }"
    expect(await outputOf('gpio read D0', lamp(connect))).toBe('error: lamp0: it is off.\n')
  })
})

test('pins that are strings are named, with the right form', async () => {
  expect(await outputOf('gpio read D0', lamp("capabilities: { gpio: { pins: ['D0'] } }"))).toMatch(
    /the pin "D0".*\{ name: 'D0' \}/,
  )
})

test.each(['', "execute: (_, { pin }) => pin('D0', 'gpio')"])(
  'a tool that uses a device and has no needs is told to add it: %s',
  async (members) => {
    const output = await outputOf('blink', lamp('', `tools: [${blink(members)}]`))
    expect(output).toMatch(/has no device.*give it "needs"/)
  },
)

test("a read that sends its plugin's write says so, and still runs with --yes", async () => {
  const source = lamp(`tools: () => [${blink()}]`)
  const { output, status } = await run('blink', { 'lamp.mjs': source })
  expect(output).toMatch(
    /Add --yes for: blink on lamp0.*lamp\/blink counts as a write.*effect: 'write'/,
  )
  expect(status).toBe(3)
  expect(await outputOf('blink --yes', source)).toBe('Blinked\n')
})

describe('an unknown key in a manifest', () => {
  test.each([
    ['drivers: []', '"drivers" in its manifest. Did you mean "chips"?'],
    ['tool: []', '"tool" in its manifest. Did you mean "tools"?'],
    ['parts: [{}]', '"parts" in its manifest. Its lists are boards,'],
  ])('%s is a warning, and the plugin loads', async (member, warning) => {
    const output = await outputOf('plugins', lamp('', member))
    expect(output).toContain(`warning: ./lamp.mjs: claw ignores ${warning}`)
    expect(output).toContain('loaded')
  })

  test('is not mentioned if it only describes the plugin', async () => {
    const source = lamp('', "version: '1', description: 'A lamp', author: 'Me', keywords: ['led']")
    expect(await outputOf('plugins', source)).toBe('lamp  loaded  lamp0\n')
  })
})

test.each([
  ['[[peripherals.devices]]', DEVICE],
  ['[policy]', '[policy]\n'],
  ['[[policy.rules]]', '[[policy.rules]]\naccess = "read"\n'],
  ['[[chips]]', '[[chips]]\nname = "a"\nchip = "b"\n'],
  ['[options."./lamp.mjs"]', '[options."./lamp.mjs"]\n'],
])('a plugins list below %s is pointed out', async (header, table) => {
  const { output } = await run('plugins', { 'lamp.mjs': lamp(), 'claw.toml': table + LISTED })
  expect(output).toContain(`"plugins" is below ${header}, so`)
})

test("a board's own setting may still be called plugins", async () => {
  const source = lamp().replace('create }', 'create, settings: arg.record() }')
  const files = { 'lamp.mjs': source, 'claw.toml': `${LISTED}${DEVICE}plugins = ["a"]` }
  expect((await run('plugins', files)).output).toBe('lamp  loaded  lamp0\n')
})

test.skipIf(process.features.typescript)('TypeScript needs compiling or a newer Node', async () => {
  const files = { 'led.ts': 'export default {}', 'claw.toml': 'plugins = ["./led.ts"]' }
  expect((await run('plugins', files)).output).toMatch(/cannot load TypeScript\. Compile.*22\.18/)
})

test("a missing package of claw's comes with the command that adds it, and no other does", async () => {
  const { output } = await run('plugins', { 'claw.toml': 'plugins = ["@claw/absent", "other"]' })
  expect(output.match(/node \S+add\.mjs \w+/g)).toEqual(['node "$CLAW"/release/add.mjs absent'])
  expect((await run('plugins', { 'claw.toml': DEVICE })).output).toContain('release/add.mjs lamp')
})

test.each([
  [
    'an async create',
    'plugins',
    lamp().replace('= ({ name })', '= async ({ name })'),
    'Remove "async"',
  ],
  ['a bus with no limit', 'i2c read 0x48 --len 2', lamp('capabilities: { i2c: {} }'), 'maxBytes'],
  [
    'an error with no code',
    'gpio read D0',
    lamp("async connect() { throw new ClawError('It is off.') }").replace('arg,', 'ClawError,'),
    'It is off. (new ClawError takes a code',
  ],
])('%s is named', async (_, line, source, text) => {
  expect(await outputOf(line, source)).toContain(text)
})
