import { execFileSync } from 'node:child_process'
import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { createFolder, runClaw } from '@claw/fixtures'
import { describe, expect, it } from 'vitest'
import { connectAgent, createPumpBench, PUMP_ON, startBareMcp, startServer } from './mcp-process.js'

const LONG_CALL = { name: 'batch', arguments: { steps: [{ delay_ms: 500_000 }] } }

describe('claw mcp', () => {
  it.each(['legacy', 'auto'])(
    'scans the simulator for the official client, in %s mode',
    async (mode) => {
      const agent = await connectAgent(['--sim'], { client: { versionNegotiation: { mode } } })
      expect(await agent.callTool({ name: 'i2c_scan' })).toMatchObject({
        content: [{ type: 'text', text: 'Found: 0x48, 0x50, 0x68, 0x76' }],
        structuredContent: { addresses: [0x48, 0x50, 0x68, 0x76] },
      })
    },
  )

  it('serves revision 2024-11-05, and outlives a request past 4 MiB', async () => {
    const claw = await startBareMcp('mcp --sim')
    expect(claw.opened.result.protocolVersion).toBe('2024-11-05')
    const huge = { name: 'i2c_write', arguments: { data: '00'.repeat(2 ** 21) } }
    expect((await claw.call(huge)).error.message).toContain('4 MiB')
    expect((await claw.call({ name: 'i2c_scan' })).result.content[0].text).toContain('0x48')
  })

  it('sends whatever a plugin prints to stderr', async () => {
    const claw = await startBareMcp(
      'mcp',
      createPumpBench({
        code: `import { stdout } from 'node:process'
          const shout = (when) => { console.log('log', when); stdout.write('write ' + when) }
          shout('at import')`,
        members: `tools: [{
          name: 'shout', description: 'Shouts', parameters: { type: 'object' }, effect: 'read', device: false,
          execute: async () => { shout('in a call'); return { success: true, output: 'Shouted', data: {} } },
        }]`,
      }),
    )
    await claw.call({ name: 'shout' })
    await claw.shows(/log at import\nwrite at import.*log in a call\nwrite in a call/s)
    expect(claw.messages().map(({ id }) => id)).toEqual([1, 2])
  })

  it('loads no MCP client, HTTP or native code, and a command with no server loads no SDK', async () => {
    const { cwd } = createPumpBench({
      code: `import { Session } from 'node:inspector'
        process.on('exit', () => {
          const session = new Session()
          session.connect()
          session.on('Debugger.scriptParsed', ({ params }) => {
            session.post('Debugger.getScriptSource', params, (_, { scriptSource }) => {
              const names = scriptSource.match(/(?<=^var )(Server|Client|NodeStreamableHTTPServerTransport)(?= = class)/gm)
              const found = /koffi|node:_http_server/.exec(params.url) ?? names ?? []
              for (const name of found) console.error('loaded', name)
            })
          })
          session.post('Debugger.enable')
        })`,
    })
    expect((await runClaw(['mcp'], { cwd })).stderr).toBe('loaded Server\n')
    expect((await runClaw(['device', 'list'], { cwd })).stderr).toBe('')
  })

  it('says on stderr that its config is broken', async () => {
    const cwd = createFolder({ 'claw.toml': 'plugns = []' })
    const outcome = { status: 2, stdout: '', stderr: expect.stringContaining('plugns') }
    expect(await runClaw(['mcp'], { cwd })).toEqual(outcome)
  })

  it('touches nothing if no call is made', async () => {
    const bench = createPumpBench()
    const agent = await connectAgent([], bench)
    expect((await agent.listTools()).tools.map(({ name }) => name)).toContain('gpio_write')
    await agent.close()
    expect(bench.levels()).toEqual([])
  })
})

describe('the end of claw mcp', () => {
  const CRASHES = `process.on('SIGUSR2', () => { throw new Error('boom') })
    process.on('SIGWINCH', () => Promise.reject(new Error('boom')))`

  it.each([
    ['stdin closing', 0, (child) => child.stdin.end()],
    ['SIGINT', 0, (child) => child.kill('SIGINT')],
    ['SIGTERM', 0, (child) => child.kill('SIGTERM')],
    ['SIGHUP', 0, (child) => child.kill('SIGHUP')],
    ['an uncaught exception', 1, (child) => child.kill('SIGUSR2')],
    ['an unhandled rejection', 1, (child) => child.kill('SIGWINCH')],
  ])('by %s cancels its work, drives the safe level and exits %i', async (_, status, end) => {
    const bench = createPumpBench({ code: CRASHES })
    const claw = await startBareMcp('mcp', bench)
    const running = claw.call(LONG_CALL)
    await claw.call(PUMP_ON)
    expect(bench.levels().at(-1)).toBe('high')

    end(claw.child)
    expect([await claw.status, bench.levels().at(-1)]).toEqual([status, 'low'])
    expect((await running).result.structuredContent.code).toBe('cancelled')
  })

  it('is not held up by a device that is stuck in a system call', async () => {
    const bench = createPumpBench({
      code: `import { open } from 'node:fs/promises'
        const create = ({ name }) => ({
          name, boardType: 'stuck', tools: () => [], healthCheck: async () => true,
          connect: async () => {}, disconnect: () => open('fifo'),
        })`,
      members: `boards: [{ type: 'stuck', create }]`,
      config: '[[peripherals.devices]]\nname = "stuck0"\nboard_type = "stuck"',
    })
    execFileSync('mkfifo', ['fifo'], { cwd: bench.cwd })
    const claw = await startBareMcp('mcp', bench)
    await claw.call({ name: 'device_status', arguments: { device: 'stuck0' } })
    await claw.call(PUMP_ON)
    claw.child.stdin.end()
    await claw.status
    expect(bench.levels().slice(-2)).toEqual(['high', 'low'])
  })
})

it("the manual's script joins a served bench", async () => {
  const manual = readFileSync(new URL('../../../docs/reference/mcp.md', import.meta.url), 'utf8')
  const { cwd } = createPumpBench()
  symlinkSync(fileURLToPath(new URL('../node_modules', import.meta.url)), join(cwd, 'node_modules'))
  await startServer('', { cwd })
  const script = ['--input-type=module', '-e', /```js\n(.*?)```/s.exec(manual)[1]]
  expect(String(execFileSync(process.execPath, script, { cwd }))).toContain('relay0')
  expect((await runClaw(['log'])).stdout).toMatch(/script#socket1.*device_list/)
})
