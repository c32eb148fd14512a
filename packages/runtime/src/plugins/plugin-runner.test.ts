import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { createFolder } from '@claw/fixtures'
import { describe, expect, test, vi } from 'vitest'
import { plugin, startSim, tool } from '../../test/bench.js'

const confirm = true
const high = { pin: 5, value: 'high', confirm }
const done = { success: true, output: '', data: {} }

/** A bench with a plugin whose Host the test holds. */
async function startHosted(config = {}, options = {}) {
  let host
  const ended = vi.fn()
  const start = async (given) => {
    host = given
    return ended
  }
  const plugins = [plugin('p', { start }), ...(config.plugins ?? [])]
  const started = await startSim({ ...config, plugins }, options)
  return { ...started, host, ended }
}

async function collect(events, count) {
  const taken = []
  for await (const event of events) if (taken.push(event) === count) break
  return taken
}

test('a plugin calls under its own name, and is ended with the bench', async () => {
  const { claw, host, ended, log } = await startHosted()
  expect((await host.call('i2c_read', { addr: 0x48 })).success).toBe(true)
  await host.call('i2c_read', { addr: 0x48 }, { quiet: true })
  for (const _ of [1, 2]) await host.call('i2c_read', { addr: 0x33 }, { quiet: true })
  expect(await log()).toMatchObject([{ client: 'p', outcome: 'ok' }, { outcome: 'no_ack' }])
  await claw.close()
  expect(ended).toHaveBeenCalledOnce()
})

test('a plugin that cannot start fails alone, and its checks go with it', async () => {
  const start = async (host) => {
    host.admit(() => Promise.reject(new Error('no.')))
    throw new Error('it broke.')
  }
  const { claw, call } = await startSim({ plugins: [plugin('p', { start })] })
  expect(claw.plugins()[1]).toMatchObject({ status: 'failed', reason: 'it broke.' })
  expect((await call('i2c_scan')).success).toBe(true)
})

test('admit and guard can refuse a call, and never see a stop', async () => {
  const { host, call, sent } = await startHosted({ pins: { pump: { pin: 7, safe: 0 } } })
  const refusal = Object.assign(new Error('not now.'), { code: 'busy' })
  const remove = host.admit(() => Promise.reject(refusal))
  expect((await call('gpio_write', high)).code).toBe('busy')
  expect((await call('device_stop')).success).toBe(true)
  remove()
  sent.length = 0
  host.guard(({ turnsOn }) => (turnsOn ? Promise.reject(refusal) : undefined))
  expect(await call('gpio_write', { ...high, pin: 'pump' })).toMatchObject({
    code: 'busy',
    data: { changed: false },
  })
  expect(sent).toEqual([])
  expect((await call('gpio_write', { ...high, pin: 'pump', value: 0 })).success).toBe(true)
})

describe('an urgent read', () => {
  test("runs between a batch's steps, ahead of the calls that wait", async () => {
    const { host, call, sent } = await startHosted()
    const abort = new AbortController()
    const steps = [{ tool: 'gpio_write', args: high }, { delay_ms: 60_000 }]
    const calls = [
      call('batch', { steps, confirm }, { signal: abort.signal }),
      call('adc_read', { pin: 'A0' }),
    ]
    await vi.waitFor(() => expect(sent).toHaveLength(1))
    expect((await host.call('i2c_read', { addr: 0x48 }, { urgent: true })).success).toBe(true)
    expect((await host.call('gpio_write', high, { urgent: true })).code).toBe('invalid_argument')
    abort.abort()
    await Promise.all(calls)
    expect(sent.map(({ name }) => name)).toEqual(['gpio.write', 'i2c.transfer', 'adc.read'])
  })

  test("comes into another tool's sequence on the same chip only where that reports progress", async () => {
    const order = []
    let urgent
    const sequence = tool('sequence', {
      needs: 'i2c',
      touches: () => ({ addr: 0x48 }),
      async execute(_, { send, progress }) {
        const probe = () => send({ name: 'i2c.probe', params: { addr: 0x48, method: 'read' } })
        await probe()
        const read = (addr) =>
          host.call('i2c_read', { addr }, { urgent: true }).then(() => order.push(addr))
        urgent = read(0x48)
        await read(0x68)
        await probe()
        order.push('page')
        progress(1, 2)
        await probe()
        await sleep(1)
        order.push('end')
        return done
      },
    })
    const { host, call } = await startHosted({ plugins: [plugin('q', { tools: [sequence] })] })
    await call('sequence')
    await urgent
    expect(order).toEqual([0x68, 'page', 0x48, 'end'])
  })
})

describe('a grant', () => {
  async function startGranting(config) {
    const started = await startHosted(config)
    const grants = []
    started.host.addTool(
      tool('later', {
        parameters: { type: 'object' },
        async execute({ calls, readsOnly }, context) {
          grants.push(await context.grant(calls, { readsOnly }))
          return done
        },
      }),
    )
    return { ...started, grants }
  }
  const calls = [{ tool: 'gpio_write', args: { pin: 5, value: 1 } }]

  test('is confirmed and approved once, and runs after its caller has left, until a stop', async () => {
    const { call, grants, bench } = await startGranting({ policy: { access: 'ask' } })
    const approve = vi.fn(async () => true)
    const connection = new AbortController()
    const options = { approve, caller: { id: 'a', left: connection.signal } }
    expect((await call('later', { calls }, options)).code).toBe('confirmation_required')
    expect((await call('later', { calls, confirm, readsOnly: true }, options)).code).toBe(
      'invalid_argument',
    )
    expect((await call('later', { calls, confirm }, options)).success).toBe(true)
    connection.abort()
    const [grant] = grants
    expect([(await grant.run(0)).success, bench.pins.state(5)]).toEqual([true, 'high'])
    expect(approve).toHaveBeenCalledOnce()
    await call('device_stop', { device: 'sim0' })
    expect([grant.signal.aborted, (await grant.run(0)).code]).toEqual([true, 'cancelled'])
    expect(bench.pins.state(5)).toBe('input')
  })

  test('is not given to a call that a stop followed at once', async () => {
    const { call, grants } = await startGranting()
    const [later] = await Promise.all([call('later', { calls, confirm }), call('device_stop')])
    expect([later.code, grants]).toEqual(['cancelled', []])
  })
})

describe('events', () => {
  test('tell of calls, devices and outputs in order, and leave out what is sensitive', async () => {
    const { claw, call } = await startSim()
    const events = claw.events({ types: ['call_started', 'output', 'call_ended'] })
    await call('gpio_write', high)
    await call('serial_write', { text: 'hunter2', sensitive: true, confirm, idle_ms: 1 })
    const taken = await collect(events, 5)
    expect(taken.slice(0, 3)).toMatchObject([
      { type: 'call_started', tool: 'gpio_write' },
      { type: 'output', device: 'sim0', output: 'GPIO5', state: 'high' },
      { type: 'call_ended', outcome: 'ok', commands: [{ name: 'gpio.write' }] },
    ])
    expect(JSON.stringify(taken)).not.toMatch(/hunter2|68756e74/)
    expect(await collect(claw.events({ after: taken[1].seq }), 1)).toEqual([taken[2]])
  })

  test('are kept in a bounded ring, and a slow reader is told what it lost', async () => {
    const { claw, host } = await startHosted()
    const events = claw.events()
    for (let number = 1; number <= 1030; number++) host.emit('tick', { number })
    expect(await collect(events, 2)).toMatchObject([{ type: 'lost', count: 6 }, { number: 7 }])
  })
})

describe('clients', () => {
  test('each that uses a device hears a notice once', async () => {
    const { call, host } = await startHosted()
    const notices = async (client) => (await call('gpio_read', { pin: 5 }, { client })).data.notices
    for (const client of ['a', 'b']) await notices(client)
    host.notify('sim0', 'it tripped.')
    const heard = []
    for (const client of ['a', 'b', 'a', 'b', 'newcomer']) heard.push(await notices(client))
    expect(heard).toEqual([['it tripped.'], ['it tripped.'], undefined, undefined, undefined])
  })

  test("memories are bounded, and a connected client's goes last", async () => {
    const execute = async (_, { memory }) => ({
      ...done,
      data: { count: memory.set('n', (memory.get('n') ?? 0) + 1).get('n') },
    })
    const { call } = await startSim({
      plugins: [plugin('p', { tools: [tool('count', { execute })] })],
    })
    const count = async (options) =>
      (await call('count', {}, { ...options, quiet: true })).data.count
    const connected = {
      client: 'agent',
      caller: { id: 'agent', left: new AbortController().signal },
    }
    await count(connected)
    for (let number = 0; number <= 1024; number++) await count({ client: `${number}` })
    expect([await count(connected), await count({ client: '0' })]).toEqual([2, 1])
  })

  test('one that leaves has its calls cancelled, and can make no more', async () => {
    const { call, sent } = await startSim()
    const connection = new AbortController()
    const options = { caller: { id: 'a', left: connection.signal } }
    const waiting = call('gpio_wait', { pin: 1, timeout_ms: 60_000 }, options)
    await vi.waitFor(() => expect(sent).toHaveLength(1))
    connection.abort()
    expect([(await waiting).code, (await call('gpio_write', high, options)).code]).toEqual([
      'cancelled',
      'cancelled',
    ])
  })
})

describe('an edit of the policy', () => {
  const operator = { caller: { id: 'operator', operator: true } }
  async function startEditable(text) {
    const home = createFolder({ 'policy.toml': text })
    const started = await startSim({}, { home })
    const write = async (pin) => (await started.call('gpio_write', { ...high, pin })).code
    return { ...started, write, edit: (next) => writeFileSync(join(home, 'policy.toml'), next) }
  }
  const closing = (pin) => `[[policy.rules]]\npins = [${pin}]\naccess = "read"`

  test('tightens at once, and loosens only at a reload', async () => {
    const { call, write, edit } = await startEditable(closing(5))
    edit(closing(16))
    expect([await write(5), await write(16)]).toEqual(['denied', 'denied'])
    expect((await call('operator/reload', {}, operator)).success).toBe(true)
    expect([await write(5), await write(16)]).toEqual([undefined, 'denied'])
  })

  test('applies to the next Command of a call that is running', async () => {
    const { call, edit, bench } = await startEditable('')
    bench.onCommand(() => edit(closing(6)))
    const steps = [
      { tool: 'gpio_write', args: high },
      { delay_ms: 30 },
      { tool: 'gpio_write', args: { ...high, pin: 6 } },
    ]
    expect(await call('batch', { steps, confirm })).toMatchObject({
      code: 'denied',
      data: { step: 3 },
    })
  })

  test('that breaks the file changes nothing, and is reported', async () => {
    const { call, write, edit, warnings } = await startEditable(closing(5))
    edit('[[policy.rules')
    expect([await write(5), await write(6)]).toEqual(['denied', undefined])
    expect(warnings).toEqual([expect.stringMatching(/unchanged, since an edit broke a file/)])
    expect((await call('operator/reload', {}, operator)).code).toBe('invalid_config')
    expect((await call('device_list')).data.notes).toEqual(warnings)
  })
})
