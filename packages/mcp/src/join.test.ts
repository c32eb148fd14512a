import { existsSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join as joinPath } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { identifyBench } from '@claw/runtime'
import { expect, onTestFinished, test, vi } from 'vitest'
import { ASK, bootSim, bootUnplugged } from '../test/bench.js'
import { join, serveSocket } from './index.js'

const eventually = (check) => vi.waitFor(check, { timeout: 20_000 })
const pinHigh = (pin) => ({ pin, value: 1, confirm: true })
const LONG_WAIT = { pin: 5, timeout_ms: 600_000 }

async function serve(bench) {
  const server = await serveSocket(bench.claw, bench.identity)
  onTestFinished(server.close)
  return server
}

async function joinTo({ file, options }, more) {
  const joined = await join(file, { ...options, ...more })
  onTestFinished(() => joined.close())
  return joined
}

async function share(booting = bootSim()) {
  const bench = await booting
  return { ...bench, server: await serve(bench), joined: await joinTo(bench) }
}

test('there is nothing to join without a server, or with that of another config', async () => {
  const home = createFolder()
  const [one, other] = [await bootSim({ home }), await bootSim({ home })]
  expect(await join(one.file, one.options)).toBeUndefined()
  await serve(other)
  expect(await join(one.file, one.options)).toBeUndefined()
})

test('a config object is not taken for the bench that has no config file', async () => {
  const { claw, options } = await bootSim()
  const place = { ...options, cwd: createFolder() }
  await serve({ claw, identity: await identifyBench(undefined, place) })
  expect(await joinTo({ options: place })).toBeDefined()
  expect(await join({ policy: { access: 'read' } }, place)).toBeUndefined()
})

test('a joined bench gives exactly what the local one does', async () => {
  const { joined, local } = await share()
  expect(joined.tools()).toEqual(local.tools())
  expect(joined.plugins()).toEqual(local.plugins())
  const write = { addr: 0x68, register: 7, confirm: true }
  for (const [tool, args] of [
    ['i2c_scan'],
    ['count'],
    ['i2c_scam'],
    ['i2c_read', { addr: 0x48, register: 0, len: 2 }],
    ['i2c_read', { addr: 0x21 }],
    ['gpio_write', { pin: 13, value: 1 }],
    ['i2c_write', { ...write, data: Uint8Array.of(1, 2) }],
    ['i2c_write', { ...write, data: Buffer.of(1, 2) }],
    ['batch', { steps: [{ tool: 'i2c_scan' }, { tool: 'i2c_read', args: { addr: 0x21 } }] }],
  ]) {
    expect(await joined.call(tool, args)).toEqual(await local.call(tool, args))
  }
})

test('arguments that JSON would change or cannot carry are refused, and the link lives', async () => {
  const { joined } = await share()
  const write = { addr: 0x68, data: [1], confirm: true }
  for (const args of [
    { ...write, register: Number.NaN },
    [1],
    { ...write, data: '00'.repeat(2 ** 21) },
  ]) {
    expect(await joined.call('i2c_write', args)).toMatchObject({ code: 'invalid_argument' })
  }
  expect(await joined.call('i2c_scan')).toMatchObject({ success: true })
})

test('names, the typed-in folder and progress cross the socket', async () => {
  const { joined, calls, ...bench } = await share()
  const onProgress = vi.fn()
  await joined.call('count', {}, { client: 'cli', typedIn: '/here', onProgress })
  await joined.call('count')
  await (await joinTo(bench)).call('count')

  expect(onProgress).toHaveBeenLastCalledWith(3, 3)
  expect(calls.map(({ client, typedIn, approve }) => [client, typedIn, approve])).toEqual([
    ['cli', '/here', undefined],
    ['script#socket1', undefined, undefined],
    ['script#socket2', undefined, undefined],
  ])
})

test('each question goes to the caller that it is about', async () => {
  const { joined, sim } = await share(bootSim({ config: ASK }))
  const answers = {}
  const write = (pin) =>
    joined.call('gpio_write', pinHigh(pin), {
      approve: (question) =>
        new Promise((answer) => {
          answers[pin] = { question, answer }
        }),
    })
  const writing = [write(11), write(12), joined.call('gpio_write', pinHigh(13))]
  await eventually(() => expect(Object.keys(answers)).toEqual(['11', '12']))
  expect(answers[12].question).toContain('12')
  answers[12].answer(true)
  answers[11].answer(false)

  expect((await Promise.all(writing)).map(({ code }) => code)).toEqual([
    'denied',
    undefined,
    'denied',
  ])
  expect([11, 12, 13].map((pin) => sim.pins.state(pin))).toEqual(['input', 'high', 'input'])
})

test('cancelling a call or leaving ends it on the server, and outputs stay', async () => {
  const { joined, calls, sim } = await share()
  await joined.call('gpio_write', pinHigh(13))
  const controller = new AbortController()
  const waits = [controller, {}].map(({ signal }) =>
    joined.call('gpio_wait', LONG_WAIT, { signal }),
  )
  await eventually(() => expect(calls).toHaveLength(3))

  controller.abort()
  for (const result of [waits[0], calls[1].result]) expect((await result).code).toBe('cancelled')
  await joined.close()
  for (const result of [waits[1], calls[2].result]) expect((await result).code).toBe('cancelled')
  expect(await joined.call('i2c_scan')).toMatchObject({ code: 'cancelled' })
  expect(sim.pins.state(13)).toBe('high')
})

test('a write in flight when the server goes is in doubt, and is not sent to the next', async () => {
  const { joined, server, calls, sim, ...bench } = await share()
  const hung = sim.onCommand(
    (_, signal) => new Promise((end) => signal.addEventListener('abort', end)),
  )
  const writing = joined.call('gpio_write', pinHigh(13))
  await eventually(() => expect(calls).toHaveLength(1))
  hung()
  await server.close()

  expect(await writing).toMatchObject({
    code: 'disconnected',
    error: expect.stringContaining('write may have happened'),
  })
  expect((await joined.call('gpio_write', pinHigh(13))).error).toContain('nothing was sent')
  await serve(bench)
  await Promise.all([joined.call('i2c_scan'), joined.call('i2c_scan')])
  expect(calls.slice(1)).toMatchObject(
    Array(2).fill({ tool: 'i2c_scan', client: 'script#socket1' }),
  )
})

test('tools that a new device brings reach a joined bench', async () => {
  const { joined, local, sim } = await share(bootUnplugged())
  const changed = vi.fn()
  joined.onToolsChanged(changed)
  await joined.call('device_list')
  sim.plugIn()
  await eventually(() => expect(changed).toHaveBeenCalled())
  expect(joined.tools()).toEqual(local.tools())
  expect(joined.plugins()).toEqual(local.plugins())
})

test('a server whose policy is out of date is refused, and takes only a stop', async () => {
  const { joined, server, calls, ...bench } = await share()
  writeFileSync(bench.file, '[policy]\naccess = "read"\n')
  const refusal = { code: 'invalid_config' }
  await expect(join(bench.file, bench.options)).rejects.toThrow('restart the server')

  await server.close()
  await serve(bench)
  await eventually(async () => expect(await joined.call('i2c_scan')).toMatchObject(refusal))
  for (const claw of [joined, await joinTo(bench, { allowStale: true })]) {
    expect(await claw.call('device_stop')).toMatchObject({ success: true })
    expect(await claw.call('gpio_write', pinHigh(13))).toMatchObject(refusal)
  }
  expect(calls.map(({ tool }) => tool)).toEqual(['device_stop', 'device_stop'])
})

test('a stop reaches a server whose config no longer parses', async () => {
  const { joined, server, ...bench } = await share()
  await joined.call('gpio_write', pinHigh(13))
  writeFileSync(bench.file, '[policy')
  await expect(join(bench.file, bench.options)).rejects.toMatchObject({ code: 'invalid_config' })
  await (await joinTo(bench, { allowStale: true })).call('device_stop')
  expect(bench.sim.pins.state(13)).toBe('input')
})

test('the socket is private, has one server, and goes with it', async () => {
  const { server, joined, ...bench } = await share()
  expect(statSync(server.path).mode & 0o777).toBe(0o600)
  expect(statSync(dirname(server.path)).mode & 0o777).toBe(0o700)
  await expect(serve(bench)).rejects.toMatchObject({ code: 'busy' })
  expect(await (await joinTo(bench)).call('i2c_scan')).toMatchObject({ success: true })
  await server.close()
  expect(existsSync(server.path)).toBe(false)
})

test('a home too deep for a socket path works', async () => {
  const home = joinPath(createFolder(), 'é'.repeat(100))
  const { server, joined } = await share(bootSim({ home }))
  expect(server.path).toContain(home)
  expect(statSync(server.path).isSocket()).toBe(true)
  expect(await joined.call('i2c_scan')).toMatchObject({ success: true })
})

test('a connected client keeps its read position while over a thousand others come and go', async () => {
  const { claw, file, options, identity } = await bootSim()
  const server = await serveSocket(claw, identity)
  const [agent, gateway] = [await join(file, options), await join(file, options)]
  onTestFinished(() => Promise.all([agent, gateway, server].map((each) => each.close())))
  await agent.call('serial_write', { text: 'AT', newline: 'cr', confirm: true })
  expect((await agent.call('serial_read', { until: ['OK'] })).success).toBe(true)
  for (let id = 0; id < 1030; id++) {
    const leaving = new AbortController()
    const visitor = { client: `visitor${id}`, caller: { id: String(id), left: leaving.signal } }
    await gateway.call('serial_read', { timeout_ms: 0 }, visitor)
    leaving.abort()
  }
  const again = await agent.call('serial_read', { until: ['OK'], timeout_ms: 0 })
  expect(again).toMatchObject({ code: 'timeout' })
}, 60_000)
