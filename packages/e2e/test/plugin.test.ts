import { createFolder, runClaw, startMcp } from '@claw/fixtures'
import { describe, expect, it, onTestFinished } from 'vitest'

const LAMP = `console.log('lamp is loading')
setInterval(() => {}, 1000)

const blink = {
  name: 'blink',
  description: 'Blinks the lamp.',
  parameters: {
    type: 'object',
    properties: { times: { type: 'integer' }, fast: { type: 'boolean' } },
    required: ['times'],
  },
  effect: 'write',
  async execute({ times, fast }) {
    console.log('blinking')
    return { success: true, output: 'Blinked \\x1b[2J\\x9b' + times, data: { times, fast } }
  },
}

const create = ({ name }) => ({
  name,
  boardType: 'lamp',
  connect: async () => {},
  disconnect: async () => {},
  healthCheck: async () => true,
  tools: () => [blink],
})

const discover = async () => [{ id: 'lamp', settings: {} }]

export default {
  name: 'lamp',
  apiVersion: 1,
  boards: [{ type: 'lamp', alias: 'lamp', discover, create }],
}
`

const createBench = (files) => ({
  cwd: createFolder({
    ...files,
    'claw.toml': `plugins = ${JSON.stringify(Object.keys(files).map((name) => `./${name}`))}`,
  }),
})

describe('a plugin in one plain .js file', () => {
  it('adds a command, whose stdout is the result alone, and cannot keep it alive', async () => {
    const words = ['blink', '3', '--fast', '--yes', '--json']
    const { status, stdout, stderr } = await runClaw(words, createBench({ 'lamp.js': LAMP }))
    expect(status).toBe(0)
    expect(JSON.parse(stdout).data).toEqual({ times: 3, fast: true })
    expect(stdout).toMatch(/^[ -~]+\n$/)
    expect(stderr).toBe('lamp is loading\nblinking\n')
  })

  it('cannot send control characters to the terminal in a result', async () => {
    const { stdout } = await runClaw(['blink', '3', '--yes'], createBench({ 'lamp.js': LAMP }))
    expect(stdout).toBe('Blinked \\x1b[2J\\x9b3\n')
  })

  it('adds a device and a tool to MCP', async () => {
    const { client } = await startMcp(
      [],
      createBench({ 'lamp.js': LAMP.replace(/console.*/g, '') }),
    )
    onTestFinished(() => client.close())
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain('blink')
    const devices = await client.callTool({ name: 'device_list', arguments: {} })
    expect(devices.structuredContent.devices).toMatchObject([{ name: 'lamp0' }])
    const blinked = await client.callTool({ name: 'blink', arguments: { times: 2, confirm: true } })
    expect(blinked.structuredContent).toEqual({ times: 2, output: blinked.content[0].text })
  })

  it('that throws, hangs or has the wrong apiVersion is reported, and harms no other', async () => {
    const bench = createBench({
      'throws.js': 'throw new Error("no fuse")\nexport default {}',
      'hangs.js': 'await new Promise(() => setInterval(() => {}, 1000))\nexport default {}',
      'future.js': 'export default { name: "future", apiVersion: 2 }',
      'lamp.js': LAMP,
    })
    const [plugins, blink] = await Promise.all([
      runClaw(['plugins'], bench),
      runClaw(['blink', '1', '--yes'], bench),
    ])
    expect(plugins.stdout).toMatch(/throws\S* +failed .*no fuse/)
    expect(plugins.stdout).toMatch(/hangs\S* +failed /)
    expect(plugins.stdout).toMatch(/future\S* +failed .*apiVersion/)
    expect(plugins.stdout).toMatch(/lamp\S* +loaded +lamp0/)
    expect([plugins.status, blink.status]).toEqual([0, 0])
  })
})
