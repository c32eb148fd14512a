import { appendFileSync, chmodSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder, createPty, runClaw } from '@claw/fixtures'
import { readAuditLog } from '@claw/runtime'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { startClaw } from './cli-process.js'
import { connectAgent, createPumpBench, PUMP_ON, runJson, startServer } from './mcp-process.js'

const ASK = '[policy]\naccess = "ask"\n'

function ownHome(place = { cwd: createFolder() }) {
  const home = createFolder()
  return { ...place, home, env: { CLAW_HOME: home } }
}

function createConsole() {
  const pty = createPty()
  onTestFinished(() => pty.close())
  const config = `[[peripherals.devices]]\nname = "console"\nboard_type = "serial"\nport = "${pty.path}"`
  return { pty, cwd: createFolder({ 'claw.toml': config }) }
}

describe('claw serve', () => {
  it("drives safe levels at its start and end, and holds a command's level between", async () => {
    const bench = createPumpBench()
    const server = await startServer('', bench)
    await vi.waitFor(() => expect(bench.levels()).toEqual(['low']), 20_000)
    expect(await runJson('gpio write pump on --yes', bench)).toMatchObject({ success: true })
    expect(await runJson('serve', bench)).toMatchObject({ code: 'busy' })
    expect(bench.levels()).toEqual(['low', 'high'])

    server.child.kill('SIGTERM')
    expect([await server.status, bench.levels()]).toEqual([0, ['low', 'high', 'low']])
  })

  it('is joined only with the same --sim, and the log tells its clients apart', async () => {
    const place = ownHome()
    await startServer('--sim', place)
    await runJson('gpio write 13 high --yes --sim', place)
    expect(await runJson('device list', place)).toMatchObject({ data: { devices: [] } })
    for (const agent of [
      await connectAgent(['--sim'], place),
      await connectAgent(['--sim'], place),
    ]) {
      const { structuredContent } = await agent.callTool({
        name: 'gpio_read',
        arguments: { pin: 13 },
      })
      expect(structuredContent.value).toBe(1)
    }
    const clients = new Set()
    for await (const { client } of readAuditLog(place)) clients.add(client)
    const anAgent = expect.stringMatching(/^test#\d+$/)
    expect([...clients]).toEqual(['serve', 'cli', anAgent, anAgent])
  })

  it("keeps a port's bytes between commands, and for an agent too", async () => {
    const { pty, ...place } = createConsole()
    await startServer('', place)
    await runJson('serial read --timeout-ms 1', place)
    await pty.write('one;two;')
    expect((await runJson('serial read --until ;', place)).data.text).toBe('one;')
    expect((await runJson('serial read --until ;', place)).data.text).toBe('two;')
    const agent = await connectAgent([], place)
    const read = await agent.callTool({ name: 'serial_read', arguments: { until: ['two;'] } })
    expect(read.structuredContent.text).toBe('one;two;')
  })

  it('is named to a command that finds a port held by a lone agent', async () => {
    const { pty, ...place } = createConsole()
    const agent = await connectAgent([], place)
    await agent.callTool({ name: 'serial_read', arguments: { timeout_ms: 1 } })
    const busy = { code: 'busy', error: expect.stringContaining('claw serve') }
    expect(await runJson('serial read', place)).toMatchObject(busy)
    await agent.close()
    expect(await runJson('serial read --timeout-ms 1', place)).toMatchObject({ success: true })
  })

  it('is joined by an agent that started first, and again after a kill', async () => {
    const bench = createPumpBench()
    const agent = await connectAgent([], bench)
    const server = await startServer('', bench)
    await agent.callTool(PUMP_ON)
    server.child.kill('SIGKILL')
    await server.status
    expect((await agent.callTool(PUMP_ON)).structuredContent.code).toBe('disconnected')
    expect(await runJson('device list', bench)).toMatchObject({ success: true })

    await startServer('', bench)
    await agent.callTool(PUMP_ON)
    await agent.close()
    expect(bench.levels()).toEqual(['low', 'high', 'low', 'high'])
  })

  it('must be restarted when the policy changes, but can still be told to stop', async () => {
    const bench = createPumpBench()
    await startServer('', bench)
    await runJson('gpio write pump on --yes', bench)
    appendFileSync(join(bench.cwd, 'claw.toml'), '[policy]\naccess = "none"')
    for (const words of [['device', 'list'], ['mcp']]) {
      const refusal = { status: 2, stderr: expect.stringContaining('restart the server') }
      expect(await runClaw(words, bench)).toMatchObject(refusal)
    }
    expect(await runJson('stop', bench)).toMatchObject({ success: true })
    expect(bench.levels()).toEqual(['low', 'high', 'low'])
  })

  it('takes a path from the folder where it was typed, but not from an agent', async () => {
    const bench = createPumpBench({
      config: '[policy]\nfiles = []',
      members: `tools: [{
        name: 'save', description: 'Saves', effect: 'read', device: false,
        parameters: { type: 'object', properties: { file: { type: 'string' } } },
        execute: async ({ file }, { files }) => ({ success: true, output: await files.write(file, Buffer.of(1)), data: {} }),
      }]`,
    })
    const flags = `--config ${join(bench.cwd, 'claw.toml')}`
    const cwd = createFolder()
    await startServer(flags)
    expect((await runJson(`save --file a.bin ${flags}`, { cwd })).output).toBe(join(cwd, 'a.bin'))

    const agent = await connectAgent(flags.split(' '), { cwd })
    const { structuredContent } = await agent.callTool({
      name: 'save',
      arguments: { file: join(cwd, 'b.bin') },
      _meta: { 'claw/join': { typedIn: cwd } },
    })
    expect(structuredContent.code).toBe('denied')
  })
})

describe('a policy of ask, on a served bench', () => {
  it.each(['legacy', 'auto'])("reaches an agent's person, in %s mode", async (mode) => {
    const bench = createPumpBench({ config: ASK })
    await startServer('', bench)
    const client = { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } }
    const agent = await connectAgent([], { ...bench, client })
    const answers = [false, true]
    agent.setRequestHandler('elicitation/create', ({ params }) => ({
      action: 'accept',
      content: { approve: answers.shift() && /relay0.*pump/s.test(params.message) },
    }))
    expect((await agent.callTool(PUMP_ON)).structuredContent.code).toBe('denied')
    await agent.callTool(PUMP_ON)
    expect(bench.levels()).toEqual(['low', 'high'])
  })

  it('reaches a terminal, and denies a command that has none', async () => {
    const bench = createPumpBench({ config: ASK })
    await startServer('', bench)
    expect(await runJson('gpio write pump on --yes', bench)).toMatchObject({ code: 'denied' })
    const claw = startClaw('gpio write pump on --yes', { ...bench, terminal: true })
    await claw.shows('y/N')
    await claw.type('y\r')
    expect([await claw.status, bench.levels()]).toEqual([0, ['low', 'high']])
  })
})

describe('claw serve --http', () => {
  async function scan(server, token) {
    await server.shows('Also at')
    const url = new URL(/http:\S+mcp/.exec(server.screen())[0])
    const requestInit = { headers: { authorization: `Bearer ${token}` } }
    const client = new Client({ name: 'remote', version: '1' })
    await client.connect(new StreamableHTTPClientTransport(url, { requestInit }))
    onTestFinished(() => client.close())
    return (await client.callTool({ name: 'i2c_scan' })).content[0].text
  }

  it('makes a private token and keeps it, unless CLAW_TOKEN gives one', async () => {
    const place = ownHome()
    const file = join(place.home, 'token')
    const first = await startServer('--sim --http 0', place)
    const token = readFileSync(file, 'utf8').trim()
    expect([token.length, statSync(file).mode & 0o777]).toEqual([43, 0o600])
    expect(first.screen()).not.toContain(token)
    await scan(first, token)
    first.child.kill('SIGINT')
    expect(await first.status).toBe(0)
    expect(await scan(await startServer('--sim --http 0', place), token)).toContain('0x48')

    const given = await startServer('--sim --http 0', { env: { CLAW_TOKEN: 'given' } })
    expect(await scan(given, 'given')).toContain('0x48')
    await expect(scan(given, token)).rejects.toThrow('token')
    chmodSync(file, 0o644)
    expect((await runJson('serve --http 0', place)).error).toContain('open to other users')
  })

  it.each([
    ['--http 65536', 'A port is'],
    ['--http localhost:80', '--host'],
    ['--host 127.0.0.1', '--http PORT'],
  ])('refuses %s before it touches the bench', async (flags, fix) => {
    const bench = createPumpBench()
    const refusal = { code: 'invalid_argument', error: expect.stringContaining(fix) }
    expect(await runJson(`serve ${flags}`, bench)).toMatchObject(refusal)
    expect(bench.levels()).toEqual([])
  })
})
