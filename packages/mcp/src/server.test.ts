import { PassThrough } from 'node:stream'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { ASK, bootSim, bootUnplugged } from '../test/bench.js'
import { serveConnection } from './connection.js'
import { serveHttp } from './http.js'
import { LineTransport } from './line-transport.js'

const TRANSPORTS = {
  async stream(claw) {
    const [up, down] = [new PassThrough(), new PassThrough()]
    onTestFinished(serveConnection(claw, { tag: '1' }, up, (line) => down.write(line)))
    return new LineTransport(down, (line) => up.write(line))
  },
  async HTTP(claw) {
    const { url, close } = await serveHttp(claw, { port: 0, token: 'secret' })
    onTestFinished(close)
    const requestInit = { headers: { authorization: 'Bearer secret' } }
    return new StreamableHTTPClientTransport(new URL(url), { requestInit })
  },
}

const WRITE = { name: 'gpio_write', arguments: { pin: 13, value: 1, confirm: true } }
const WAIT = { name: 'gpio_wait', arguments: { pin: 5, timeout_ms: 600_000 } }
const YES = { action: 'accept', content: { approve: true } }
const eventually = (check) => vi.waitFor(check, { timeout: 20_000 })

describe.each([
  ['2025-11-25', 'stream'],
  ['2026-07-28', 'stream'],
  ['2025-11-25', 'HTTP'],
  ['2026-07-28', 'HTTP'],
])('a client of revision %s, by %s', (revision, by) => {
  async function connect(claw, { person, name = 'Test Host', ...options } = {}) {
    const client = new Client(
      { name, version: '1' },
      {
        capabilities: person ? { elicitation: {} } : {},
        versionNegotiation: { mode: revision > '2026' ? { pin: revision } : 'legacy' },
        ...options,
      },
    )
    if (person) client.setRequestHandler('elicitation/create', ({ params }) => person(params))
    await client.connect(await TRANSPORTS[by](claw))
    onTestFinished(() => client.close())
    expect(client.getNegotiatedProtocolVersion()).toBe(revision)
    return client
  }

  test('gets instructions, and tools whose annotations say which can write', async () => {
    const { claw, calls } = await bootSim()
    const client = await connect(claw)
    const { tools, _meta } = await client.listTools()
    const annotationsOf = (name) => tools.find((tool) => tool.name === name).annotations

    expect(client.getInstructions()).toContain('device_list')
    expect(tools.map((tool) => tool.inputSchema)).toEqual(
      claw.tools().map((tool) => tool.parameters),
    )
    expect(annotationsOf('i2c_scan')).toEqual({
      readOnlyHint: true,
      destructiveHint: false,
      openWorldHint: false,
    })
    expect(annotationsOf('i2c_write')).toEqual({
      readOnlyHint: false,
      destructiveHint: true,
      openWorldHint: false,
    })
    expect(annotationsOf('device_stop')).toEqual({
      readOnlyHint: false,
      destructiveHint: false,
      openWorldHint: false,
    })
    expect(_meta?.['claw/join']).toBeUndefined()
    expect(calls).toEqual([])
  })

  test('has its arguments passed on untouched, and gets the text and the data', async () => {
    const { claw, calls } = await bootSim()
    const args = { address: '48h', register: 0, count: '2', device: null }
    const result = await (await connect(claw)).callTool({ name: 'i2c_read', arguments: args })

    expect(calls).toMatchObject([{ args, client: expect.stringMatching(/^Test-Host#/) }])
    expect(result.content).toEqual([{ type: 'text', text: (await calls[0].result).output }])
    expect(result.structuredContent).toEqual({ hex: '1580', output: result.content[0].text })
    expect(result.isError).toBeFalsy()
  })

  test('gets only the text if it is a host that would drop or repeat it', async () => {
    const { claw } = await bootSim()
    for (const name of [
      'claude-code',
      'codex-mcp-client',
      'gemini-cli-mcp-client',
      'openclaw-bundle-mcp',
    ]) {
      const client = await connect(claw, { name })
      const scan = await client.callTool({ name: 'i2c_scan' })
      const failed = await client.callTool({ name: 'i2c_read', arguments: { addr: 0x21 } })
      expect(scan.content[0].text).toContain('0x48')
      expect(failed).toMatchObject({
        isError: true,
        content: [{ text: expect.stringMatching(/^no_ack: /) }],
      })
      expect([scan.structuredContent, failed.structuredContent]).toEqual([undefined, undefined])
    }
  })

  test('gets each failure as a result, with its code in the text and beside the data', async () => {
    const client = await connect((await bootSim()).claw)
    for (const [code, name, args] of [
      ['unknown_tool', 'i2c_scam', {}],
      ['invalid_argument', 'i2c_read', { addr: true }],
      ['confirmation_required', 'gpio_write', { pin: 13, value: 1 }],
      ['no_ack', 'i2c_read', { addr: 0x21 }],
    ]) {
      const { isError, content, structuredContent } = await client.callTool({
        name,
        arguments: args,
      })
      expect([isError, structuredContent.code]).toEqual([true, code])
      expect(content).toEqual([{ type: 'text', text: `${code}: ${structuredContent.error}` }])
    }
  })

  test('may send null for no arguments, and gets no data that is empty or cannot be JSON', async () => {
    const client = await connect((await bootSim()).claw)
    for (const [name, text] of Object.entries({ count: 'Counted', circular: 'Done' })) {
      const { content, structuredContent } = await client.callTool({ name, arguments: null })
      expect([content, structuredContent]).toEqual([[{ type: 'text', text }], undefined])
    }
  })

  test("cannot pass for a person at the terminal, or take another client's name", async () => {
    const { claw, calls } = await bootSim()
    const _meta = { 'claw/join': { typedIn: '/', client: 'cli', asks: 1 } }
    await (await connect(claw)).callTool({ name: 'device_list', _meta })
    expect(calls[0].typedIn).toBeUndefined()
    expect(calls[0].approve).toBeUndefined()
    expect(calls[0].client).toMatch(/^Test-Host#/)
  })

  test('cancels a wait', async () => {
    const { claw, calls } = await bootSim()
    const controller = new AbortController()
    const waiting = (await connect(claw)).callTool(WAIT, { signal: controller.signal })
    await eventually(() => expect(calls).toHaveLength(1))
    controller.abort()
    await expect(waiting).rejects.toThrow()
    expect(await calls[0].result).toMatchObject({ code: 'cancelled' })
  })

  test('hears progress that only rises, up to the total', async () => {
    const client = await connect((await bootSim()).claw)
    const heard = []
    await client.callTool({ name: 'count' }, { onprogress: ({ progress }) => heard.push(progress) })
    expect(heard.filter((done) => done !== 2)).toEqual([1, 3])
  })

  test('hears that a new device brought tools', async () => {
    const { claw, sim } = await bootUnplugged()
    let names = []
    const onChanged = (_error, tools) => {
      names = tools.map(({ name }) => name)
    }
    const client = await connect(claw, { listChanged: { tools: { onChanged, debounceMs: 0 } } })
    await client.callTool({ name: 'device_list' })
    sim.plugIn()
    await eventually(() => expect(names).toContain('gpio_write'))
  })

  test('leaves no listener on the bench when its server has closed', async () => {
    const { claw } = await bootSim()
    const listeners = new Set()
    claw.onToolsChanged = (listener) => {
      listeners.add(listener)
      return () => listeners.delete(listener)
    }
    // These hooks run last to first.
    onTestFinished(() => expect(listeners.size).toBe(0))
    await connect(claw, { listChanged: { tools: { onChanged() {} } } })
    expect(listeners.size).toBeGreaterThan(0)
  })

  test('has its person asked for each write, and the call runs once', async () => {
    const { claw, calls, sim } = await bootSim({ config: ASK })
    const asked = []
    const person = ({ message }) => {
      asked.push([message, sim.pins.state(13)])
      return YES
    }
    const client = await connect(claw, { person })
    await client.callTool({ name: 'i2c_scan' })
    expect((await client.callTool(WRITE)).isError).toBeFalsy()
    await client.callTool(WRITE)

    const question = expect.stringMatching(/sim0.*13.*high/s)
    expect(asked).toEqual([
      [question, 'input'],
      [question, 'high'],
    ])
    expect(calls).toHaveLength(3)
  })

  test('is denied by any answer but a yes, and when it has nobody to ask', async () => {
    const { claw, sim } = await bootSim({ config: ASK })
    for (const answer of [
      undefined,
      { action: 'decline', content: { approve: true } },
      { action: 'cancel' },
      { action: 'accept' },
      { action: 'accept', content: { approve: false } },
      { action: 'accept', content: { approve: 'true' } },
    ]) {
      const client = await connect(claw, { person: answer && (() => answer) })
      expect((await client.callTool(WRITE)).structuredContent).toMatchObject({ code: 'denied' })
    }
    expect(sim.pins.state(13)).toBe('input')
  })
})
