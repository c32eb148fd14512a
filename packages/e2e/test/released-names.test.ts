// A plugin written for 0.1.0 could use any name that 0.1.0 left free. It keeps that name.
import chips from '@claw/chips'
import { createFolder, runClaw } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import sim from '@claw/sim'
import { describe, expect, it, onTestFinished } from 'vitest'
import { readFixture } from '../released/index.js'
import { everyTool } from './every-tool.js'

// Each list is joined by whatever else claw has added since.
const TOOLS = [
  'job_status',
  'watch_start',
  'device_lock',
  'register_read',
  'clock_set',
  'bench_list',
]
const COMMANDS = ['resume', 'lock', 'ui']
const FLAGS = ['twin', 'server', 'bench']
const ARGUMENTS = ['lock', 'background', 'bench', 'toolCallId']
const BOARDS = ['gdb', 'supply', 'modbus']

const addedSince = (released, ...lists) =>
  [...new Set(lists.flat())].filter((name) => !released.includes(name))

/** A tool that returns its arguments. It also runs from its source text, so it stands alone. */
const echo = (name, keys = []) => ({
  name,
  description: 'Echo.',
  parameters: {
    type: 'object',
    properties: Object.fromEntries(keys.map((key) => [key, { type: 'string' }])),
  },
  effect: 'read',
  execute: async (args) => ({ success: true, output: `mine: ${name}`, data: { args } }),
})

const createBoard = (type, tools = []) => ({
  type,
  create: ({ name }) => ({
    name,
    boardType: type,
    details: { mine: true },
    connect: async () => {},
    disconnect: async () => {},
    healthCheck: async () => true,
    tools: () => tools,
  }),
})

async function start(config, options?) {
  const claw = await boot(config, options)
  onTestFinished(() => claw.close())
  expect(claw.plugins().filter(({ status }) => status === 'failed')).toEqual([])
  return claw
}

async function laterTools() {
  const listed = (await start(everyTool)).tools().map(({ name }) => name)
  return addedSince(Object.keys(readFixture('tools.json')), TOOLS, listed)
}

const mine = (members) => ({ name: 'mine', apiVersion: 1, ...members })

describe("a released plugin's name wins over one that claw took later", () => {
  it.each(['before', 'after'])("for a tool, listed %s claw's plugins", async (place) => {
    const names = await laterTools()
    const plugin = mine({ tools: names.map((name) => echo(name)) })
    const plugins = place === 'before' ? [plugin, sim, chips] : [sim, chips, plugin]
    const claw = await start({ plugins })
    for (const name of names) expect((await claw.call(name)).output).toBe(`mine: ${name}`)
  })

  it("for a device's own tool", async () => {
    const names = await laterTools()
    const board = createBoard(
      'box',
      names.map((name) => echo(name)),
    )
    const claw = await start({
      plugins: [sim, chips, mine({ boards: [board] })],
      peripherals: { devices: [{ board_type: 'box' }] },
    })
    for (const name of names) expect((await claw.call(name)).output).toBe(`mine: ${name}`)
  })

  it('for an argument, also in a batch', async () => {
    const claw = await start({ plugins: [sim, mine({ tools: [echo('door', ARGUMENTS)] })] })
    const args = Object.fromEntries(ARGUMENTS.map((key) => [key, 'true']))
    expect((await claw.call('door', args)).data).toEqual({ args })
    const batch = await claw.call('batch', { steps: [{ tool: 'door', args }] })
    expect(batch.data.results).toMatchObject([{ data: { args } }])
  })

  it('for a chip driver', async () => {
    const drivers = chips.chips.filter(({ measure }) => measure)
    const known = drivers.flatMap(({ name, aliases = [] }) => [name, ...aliases])
    const names = addedSince(readFixture('chips.json'), ['ina226'], known)
    const measure = async () => ({ mine: true })
    const plugin = mine({ chips: names.map((name) => ({ name, bus: 'i2c', measure })) })
    const claw = await start({ plugins: [sim, chips, plugin] })
    for (const chip of names) {
      const result = await claw.call('sensor_read', { chip, addr: 0x48, confirm: true })
      expect(result.data.values, chip).toEqual({ mine: true })
    }
  })

  it.each(BOARDS)('for the board type %s, from its package', async (type) => {
    const folder = `node_modules/claw-plugin-${type}`
    const cwd = createFolder({
      'claw.toml': `[[peripherals.devices]]\nboard_type = "${type}"`,
      [`${folder}/package.json`]: '{ "type": "module", "exports": "./index.js" }',
      [`${folder}/index.js`]: `export default { name: 'mine', apiVersion: 1, boards: [(${createBoard})('${type}')] }`,
    })
    const claw = await start(undefined, { cwd, install: import.meta.url })
    expect((await claw.call('device_list')).data.devices).toMatchObject([{ mine: true }])
  })

  it('for a command or a flag', async () => {
    const { '': releasedFlags, ...releasedCommands } = readFixture('flags.json')
    const { stdout: help } = await runClaw(['--help'])
    const inHelp = (pattern) => [...help.matchAll(pattern)].map(([, name]) => name)
    const commands = addedSince(
      Object.keys(releasedCommands),
      COMMANDS,
      inHelp(/^ {2}(?!claw)(\w+)/gm),
    )
    const flags = addedSince(
      releasedFlags.map((flag) => /--(\w+)/.exec(flag)[1]),
      FLAGS,
      inHelp(/^ {2}--([\w-]+)/gm),
    )
    const tools = commands.map((name) => `echo('${name}', ${JSON.stringify(flags)})`)
    const cwd = createFolder({
      'claw.toml': 'plugins = ["./mine.mjs"]',
      'mine.mjs': `const echo = ${echo}\nexport default { name: 'mine', apiVersion: 1, tools: [${tools}] }`,
    })
    const args = Object.fromEntries(flags.map((flag) => [flag, 'word']))
    for (const name of commands) {
      const line = [name, ...flags.flatMap((flag) => [`--${flag}`, 'word']), '--json']
      const { stdout } = await runClaw(line, { cwd })
      expect(JSON.parse(stdout)).toEqual({ success: true, output: `mine: ${name}`, data: { args } })
    }
  })
})
