import { createHash, randomBytes } from 'node:crypto'
import { EventEmitter, on, once } from 'node:events'
import { request } from 'node:http'
import { connect } from 'node:net'
import { createFolder } from '@claw/fixtures'
import { identifyBench } from '@claw/runtime'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { join, joinEach, serveHttp, serveSocket } from '../index.js'

const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 5 })
const ok = (data = {}) => ({ success: true, output: '', data })
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex')

/** A Claw that records its calls, so that a test sees exactly what crossed. */
function createClaw(run = async () => ok()) {
  const [calls, ring, emitter] = [[], [], new EventEmitter().setMaxListeners(0)]
  return {
    calls,
    tools: () => [
      { name: 'write', description: 'x'.repeat(20_000), parameters: {}, canWrite: true },
    ],
    plugins: () => [],
    onToolsChanged: () => () => {},
    call(tool, args, options) {
      calls.push({ tool, args, ...options })
      return run(args, options)
    },
    emit(type) {
      ring.push({ seq: ring.length + 1, time: 0, type })
      emitter.emit('event', ring.at(-1))
    },
    async *events({ after, signal }) {
      const later = on(emitter, 'event', { signal })
      try {
        yield* ring.slice(after)
        for await (const [event] of later) yield event
      } catch {}
    },
  }
}

function closing(thing) {
  onTestFinished(() => thing.close())
  return thing
}

const WAYS = {
  async socket(claw, serving) {
    const place = { cwd: createFolder(), env: { CLAW_HOME: createFolder() } }
    const identity = await identifyBench(undefined, place)
    const serve = async (next = claw) => closing(await serveSocket(next, identity, serving))
    const connect = async (more) => closing(await join(undefined, { ...place, ...more }))
    return { server: await serve(), serve, connect, place }
  },
  async HTTP(claw) {
    const tokens = { token: 'caller', operatorToken: 'boss' }
    const server = closing(await serveHttp(claw, { port: 0, ...tokens }))
    const port = Number(new URL(server.url).port)
    const env = { CLAW_TOKEN: 'caller', CLAW_OPERATOR_TOKEN: 'boss', CLAW_HOME: createFolder() }
    return {
      server,
      serve: async (next = claw) => closing(await serveHttp(next, { port, ...tokens })),
      connect: async (more) => closing(await join(`http://127.0.0.1:${port}`, { env, ...more })),
    }
  },
}

describe.each(['socket', 'HTTP'])('a bench joined by %s', (way) => {
  test('gets calls in the order sent, also while the client connects again', async () => {
    const claw = createClaw()
    const { server, serve, connect } = await WAYS[way](claw)
    const joined = await connect()
    await server.close()
    await eventually(async () => expect((await joined.call('write')).error).toMatch('nothing was'))
    await serve()
    const tools = Array.from({ length: 100 }, (_, n) => (n % 3 === 1 ? 'device_stop' : `t${n}`))
    await Promise.all(tools.map((tool) => joined.call(tool)))
    expect(claw.calls.map(({ tool }) => tool)).toEqual(tools)
  })

  test('knows each caller, whether it is an operator, and when it has left', async () => {
    const claw = createClaw()
    const { connect } = await WAYS[way](claw)
    const [script, operator] = [await connect(), await connect({ operator: true })]
    const tab = new AbortController()
    await script.call('a', {}, { lock: 'lock-1' })
    await operator.call('b', {}, { quiet: true })
    await operator.call('c', {}, { caller: { id: 'agent', left: tab.signal } })
    const [a, b, c] = claw.calls.map(({ caller }) => caller)
    expect([a.operator, b.operator, c.operator]).toEqual([undefined, true, undefined])
    expect(new Set([a.id, b.id, c.id]).size).toBe(3)
    expect(claw.calls).toMatchObject([{ lock: 'lock-1' }, { quiet: true }, {}])

    tab.abort()
    await eventually(() => expect(c.left.aborted).toBe(true))
    await script.close()
    await eventually(() => expect(a.left.aborted).toBe(true))
    expect(b.left.aborted).toBe(false)
  })

  test('returns what a cancelled call had read', async () => {
    const cancelled = {
      success: false,
      output: '',
      code: 'cancelled',
      error: 'x',
      data: { text: 'ab' },
    }
    const claw = createClaw((_, { signal }) => once(signal, 'abort').then(() => cancelled))
    const joined = await (await WAYS[way](claw)).connect()
    const controller = new AbortController()
    const reading = joined.call('read', {}, { signal: controller.signal })
    await eventually(() => expect(claw.calls).toHaveLength(1))
    controller.abort()
    expect(await reading).toEqual(cancelled)
  })

  test('sends events from now on, and none is missed across a reconnection or a restart', async () => {
    const claw = createClaw()
    claw.emit('before')
    const { server, serve, connect } = await WAYS[way](claw)
    const joined = await connect({ operator: true })
    const heard = []
    const events = joined.events()
    await joined.call('a')
    claw.emit('first')
    const reading = (async () => {
      for await (const { type } of events) heard.push(type)
    })()
    await eventually(() => expect(heard).toEqual(['first']))
    await server.close()
    claw.emit('meanwhile')
    const second = await serve()
    await eventually(() => expect(heard).toEqual(['first', 'meanwhile']))

    await second.close()
    const restarted = createClaw()
    restarted.emit('anew')
    await serve(restarted)
    await eventually(() => expect(heard).toEqual(['first', 'meanwhile', 'lost', 'anew']))
    await joined.close()
    await reading
  })

  test("reads and writes the caller's files that the call names, and no others", async () => {
    const image = randomBytes(1_000_001)
    const saved = {}
    const files = {
      read: async () => image,
      async write(path, content, { overwrite }) {
        const chunks = []
        for await (const chunk of content) chunks.push(chunk)
        saved[path] = [sha256(Buffer.concat(chunks)), overwrite]
        return `/home/${path}`
      },
    }
    const claw = createClaw(async ({ steps }, { files }) => {
      const content = await files.read('in.bin', 2 ** 20)
      return ok({ file: await files.write('out.bin', content, { overwrite: true }), steps })
    })
    const joined = await (await WAYS[way](claw)).connect()
    const copy = (args) => joined.call('copy', args, { files })

    expect((await copy({ compare: 'in.bin', file: 'out.bin' })).data.file).toBe('/home/out.bin')
    expect(saved).toEqual({ 'out.bin': [sha256(image), false] })
    const steps = [{ args: { file: 'in.bin' } }, { args: { file: 'out.bin', overwrite: true } }]
    await copy({ steps: JSON.stringify(steps) })
    expect(saved).toEqual({ 'out.bin': [sha256(image), true] })
    for (const args of [
      { file: 'out.bin' },
      { file: 'in.bin' },
      { text: 'in.bin', file: 'out.bin' },
    ]) {
      expect(await copy(args)).toMatchObject({
        code: 'denied',
        error: expect.stringContaining('does not name'),
      })
    }
  })

  test('does not run a call that arrives after its caller would have given up', async () => {
    const claw = createClaw()
    const joined = await (await WAYS[way](claw)).connect()
    const { now } = Date
    let readings = 0
    // The client reads the clock once to send, and the call then seems to be a minute on its way.
    const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() + (readings++ && 60_000))
    onTestFinished(() => clock.mockRestore())
    expect(await joined.call('write')).toMatchObject({ code: 'timeout' })
    expect(claw.calls).toEqual([])
    expect(await joined.call('write')).toMatchObject({ success: true })
  })
})

describe('over a network', () => {
  test("a caller's token gives no operator, no events, no quiet, no typedIn and no local name", async () => {
    const claw = createClaw()
    const joined = await (await WAYS.HTTP(claw)).connect({ operator: true, token: 'caller' })
    await joined.call('a', {}, { quiet: true, typedIn: '/', client: 'cli' })
    const [{ caller, quiet, typedIn, client }] = claw.calls
    expect([caller.operator, quiet, typedIn, client]).toEqual([
      undefined,
      undefined,
      undefined,
      'cli@remote',
    ])
    await expect(joined.events()[Symbol.asyncIterator]().next()).rejects.toMatchObject({
      code: 'denied',
    })
  })

  test('a script with no name of its own is known by its connection', async () => {
    const claw = createClaw()
    await (await (await WAYS.HTTP(claw)).connect()).call('a')
    expect(claw.calls[0].client).toBe('script#tcp1@remote')
  })

  test('join rejects with the cause if it cannot connect', async () => {
    const { server, connect } = await WAYS.HTTP(createClaw())
    await expect(connect({ token: 'wrong' })).rejects.toMatchObject({ code: 'permission' })
    await expect(connect({ env: {} })).rejects.toThrow('CLAW_TOKEN')
    await expect(join(`${server.url}/x`, { token: 'caller' })).rejects.toThrow('served at /mcp')
    await expect(join(undefined, { env: { CLAW_SERVER: 'pi:8931' } })).rejects.toThrow('http://')
    await server.close()
    await expect(connect()).rejects.toMatchObject({ code: 'disconnected' })
  })

  test('an MCP host is no operator even with that token, and may offer another upgrade', async () => {
    const claw = createClaw()
    const { server } = await WAYS.HTTP(claw)
    const post = async (message, more) => {
      const headers = {
        authorization: 'Bearer boss',
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
        connection: 'Upgrade',
        upgrade: 'h2c',
        ...more,
      }
      const body = JSON.stringify({ jsonrpc: '2.0', id: 1, ...message })
      const [response] = await once(
        request(server.url, { method: 'POST', headers }).end(body),
        'response',
      )
      await response.toArray()
      return { 'mcp-session-id': response.headers['mcp-session-id'] }
    }
    const clientInfo = { name: 'script', version: '1' }
    const params = { protocolVersion: '2025-03-26', capabilities: {}, clientInfo }
    const session = await post({ method: 'initialize', params })
    const _meta = { 'claw/join': { operator: true } }
    await post({ method: 'tools/call', params: { name: 'operator/resume', _meta } }, session)
    expect(claw.calls.map(({ caller }) => caller)).toEqual([
      { id: 'http1', left: expect.anything() },
    ])
  })
})

test('only an operator finds a process that serves operators only', async () => {
  const { place, connect } = await WAYS.socket(createClaw(), { operatorsOnly: true })
  expect(await join(undefined, place)).toBeUndefined()
  expect(await (await connect({ operator: true })).call('a')).toEqual(ok())
  closing(await serveSocket(createClaw(), await identifyBench(undefined, place)))
  const found = []
  for await (const claw of joinEach(undefined, { ...place, operator: true }))
    found.push(closing(claw))
  expect(found).toHaveLength(2)
})

test('an operator follows a lone process to the one that takes its place', async () => {
  const { server, serve, connect } = await WAYS.socket(createClaw(), { operatorsOnly: true })
  const operator = await connect({ operator: true })
  await server.close()
  await eventually(async () => expect((await operator.call('a')).error).toContain('has gone'))
  await serve()
  expect(await operator.call('a')).toEqual(ok())
})

test.each(['script', 'a-host'])(
  'a client named %s that never reads is not read from',
  async (name) => {
    const claw = createClaw()
    const { server, connect: joinAnother } = await WAYS.socket(claw)
    const tools = vi.spyOn(claw, 'tools')
    const socket = connect(server.path).on('error', () => {})
    onTestFinished(() => socket.destroy())
    const send = (message) => socket.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
    const params = {
      protocolVersion: '2025-03-26',
      capabilities: {},
      clientInfo: { name, version: '1' },
    }
    send({ id: 0, method: 'initialize', params })
    await once(socket, 'readable')
    for (let id = 1; id <= 3000; id++)
      send({ id, method: 'tools/list', params: { pad: 'x'.repeat(600) } })

    const other = await joinAnother()
    for (let turn = 0; turn < 200; turn++) expect(await other.call('a')).toEqual(ok())
    expect(tools.mock.calls.length).toBeLessThan(500)
    socket.resume()
    await eventually(() => expect(tools.mock.calls.length).toBeGreaterThan(3000))
  },
)
