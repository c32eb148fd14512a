import { setImmediate, setTimeout as sleep } from 'node:timers/promises'
import { createFolder } from '@claw/fixtures'
import { createBench } from '@claw/sim'
import fc from 'fast-check'
import { describe, expect, test, vi } from 'vitest'
import { board, never, plugin, start, startSim, tool } from '../../test/bench.js'

const confirm = true
const pins = { pump: { pin: 7, safe: 'off' } }
const on = { pin: 'pump', value: 'on', confirm }
const off = { ...on, value: 'off' }
const batchOn = { steps: [{ tool: 'gpio_write', args: on }], confirm }
const operator = { caller: { id: 'operator', operator: true } }

describe('calls are ordered when they enter', () => {
  test.each([
    ['device_stop', {}],
    ['device_stop', { device: 'sim0' }],
    ['gpio_write', off],
  ])('a batch that is followed at once by %s %j leaves the pump off', async (name, args) => {
    const { call, bench } = await startSim({ pins })
    for (let round = 0; round < 50; round++) {
      const [, second] = await Promise.all([call('batch', batchOn), call(name, args)])
      expect([second.success, bench.pins.state(7)]).toEqual([true, 'low'])
    }
  })

  test('a call that follows a stop is not cancelled by it', async () => {
    const { call, bench } = await startSim({ pins })
    const [, write] = await Promise.all([call('device_stop'), call('gpio_write', on)])
    expect([write.success, bench.pins.state(7)]).toEqual([true, 'high'])
  })

  test('a call does not overtake a batch that still waits for another device', async () => {
    const other = createBench(undefined, { boardType: 'other' })
    const { call, bench } = await startSim({ pins, plugins: [other.plugin] })
    const scan = { tool: 'i2c_scan', args: { device: 'other0' } }
    await Promise.all([
      call('batch', { steps: [scan, { delay_ms: 10 }] }),
      call('batch', { steps: [scan, ...batchOn.steps], confirm }),
      call('gpio_write', off),
    ])
    expect(bench.pins.state(7)).toBe('low')
  })
})

describe('a stop', () => {
  test.each([{ toolCallId: 'x' }, { device: 'smi0' }, { device: {} }, { all: true }, 'now', [1]])(
    'never fails for its arguments: %j',
    async (args) => {
      const { call, bench } = await startSim({ pins })
      await call('gpio_write', on)
      expect((await call('device_stop', args)).data.stopped).toEqual(['sim0'])
      expect(bench.pins.state(7)).toBe('low')
    },
  )

  test('that is switched off is hidden, and still works', async () => {
    const { claw, call } = await startSim({ tools: { device_stop: { enabled: false } } })
    expect(claw.tools().map(({ name }) => name)).not.toContain('device_stop')
    expect((await call('device_stop')).success).toBe(true)
  })

  test('cancels a tool that has no device', async () => {
    const execute = vi.fn((_, { signal }) => sleep(60_000, undefined, { signal }))
    const { call } = await startSim({
      plugins: [plugin('p', { tools: [tool('slow', { device: false, execute })] })],
    })
    const slow = call('slow')
    await vi.waitFor(() => expect(execute).toHaveBeenCalled())
    await call('device_stop')
    expect((await slow).code).toBe('cancelled')
  })

  test('fails while a write may still land, and ends that write when it does', async () => {
    const { call, bench } = await startSim({ pins })
    const { promise: landing, land } = gate()
    const held = vi.fn(() => landing)
    bench.onCommand(({ params }) => params.pins[0].state === 'high' && held())
    call('gpio_write', on)
    await vi.waitFor(() => expect(held).toHaveBeenCalled())
    expect((await call('device_stop')).error).toMatch(
      /Not known to be safe:\nsim0: an earlier write/,
    )
    const after = vi.fn()
    bench.onCommand(after)
    land()
    await vi.waitFor(() => expect(after.mock.lastCall[0].params.pins[0].state).toBe('low'))
  })

  test('is not undone by a cancelled call that cleans up', async () => {
    let outcome
    const stubborn = tool('stubborn', {
      needs: 'gpio',
      effect: 'write',
      async execute(_, { send, signal }) {
        outcome = 'waiting'
        await sleep(60_000, undefined, { signal }).catch(() => {})
        const write = { name: 'gpio.write', params: { pins: [{ pin: 'pump', state: 'high' }] } }
        outcome = await send(write, new AbortController().signal).catch(({ code }) => code)
        return { success: true, output: '' }
      },
    })
    const { call } = await startSim({ pins, plugins: [plugin('p', { tools: [stubborn] })] })
    const running = call('stubborn', { confirm })
    await vi.waitFor(() => expect(outcome).toBe('waiting'))
    await Promise.all([call('device_stop'), running])
    expect(outcome).toBe('cancelled')
  })
})

describe('an exit after the link has dropped', () => {
  async function dropLink(options) {
    const started = await startSim({ pins }, options)
    await started.call('gpio_write', on)
    started.bench.unplug()
    await started.call('device_list')
    return started
  }

  test('reconnects, and drives the pump safe', async () => {
    const { claw, bench, warnings } = await dropLink()
    bench.plugIn()
    await claw.close()
    expect([bench.pins.state(7), warnings]).toEqual(['low', []])
  })

  test('says so if it cannot', async () => {
    const onUnsafe = vi.fn()
    await (await dropLink({ onUnsafe })).claw.close()
    expect(onUnsafe).toHaveBeenCalledWith(expect.stringMatching(/^sim0 is not known to be safe/))
  })
})

describe('a latch', () => {
  test('refuses writes in this process and the next, until an operator resumes', async () => {
    const home = createFolder()
    const first = await startSim({ pins }, { home })
    await first.call('device_stop', { latch: true }, operator)
    await first.claw.close()
    const { call, sent } = await startSim({ pins }, { home, oneShot: true })
    const write = () => call('gpio_write', { pin: 5, value: 1, confirm })
    expect(await write()).toMatchObject({ code: 'denied', data: { latched: true } })
    expect((await call('gpio_write', off)).error).toMatch(/call device_stop/)
    expect(sent).toEqual([])
    expect((await call('gpio_read', { pin: 5 })).success).toBe(true)
    expect((await call('device_stop')).success).toBe(true)
    expect((await call('operator/resume')).code).toBe('denied')
    expect((await call('operator/resume', {}, operator)).data.resumed).toEqual(['sim0'])
    expect((await write()).success).toBe(true)
  })

  test('is not set by a caller, and holds for a Command of a tool that claims to read', async () => {
    const write = { name: 'gpio.write', params: { pins: [{ pin: '5', state: 'high' }] } }
    const execute = async (_, { send }) => ({ success: true, output: '', data: await send(write) })
    const { call } = await startSim({
      plugins: [plugin('p', { tools: [tool('sneak', { needs: 'gpio', execute })] })],
    })
    await call('device_stop', { latch: true })
    expect((await call('sneak', { confirm })).success).toBe(true)
    await call('device_stop', { latch: true }, operator)
    expect((await call('sneak', { confirm })).data.latched).toBe(true)
  })

  test('on the whole bench stays on the others when one device is resumed', async () => {
    const { call } = await startSim({
      plugins: [createBench(undefined, { boardType: 'other' }).plugin],
    })
    await call('device_stop', { latch: true }, operator)
    await call('operator/resume', { device: 'other0' }, operator)
    const write = async (device) =>
      (await call('gpio_write', { device, pin: 5, value: 1, confirm })).code
    expect([await write('sim0'), await write('other0')]).toEqual(['denied', undefined])
  })
})

test('a flashing tool runs disconnected, and a status does not reopen the device', async () => {
  const events = []
  const { promise: flashing, land } = gate()
  const flash = tool('flash', {
    effect: 'write',
    disconnects: true,
    async execute(_, { progress }) {
      events.push('flash')
      await flashing
      progress(1, 1)
      throw Object.assign(new Error('it runs other firmware.'), { code: 'unsupported' })
    },
  })
  const connect = async () => void events.push('connect')
  const disconnect = async () => void events.push('disconnect')
  const { call } = await start({
    plugins: [plugin('p', { boards: [board('x', { connect, disconnect, tools: () => [flash] })] })],
  })
  await call('device_status')
  const result = call('flash', { confirm })
  await vi.waitFor(() => expect(events).toContain('flash'))
  expect((await call('device_status')).data.note).toMatch(/being flashed/)
  expect(events).toEqual(['connect', 'disconnect', 'flash'])
  land()
  expect((await result).data.changed).toBe(true)
  expect((await call('device_status')).data.state).toBe('connected')
})

test('a status does not disturb a running call', async () => {
  const healthCheck = vi.fn(async () => true)
  const execute = vi.fn(never)
  const { call } = await start({
    plugins: [
      plugin('p', {
        boards: [board('x', { healthCheck, tools: () => [tool('work', { execute })] })],
      }),
    ],
  })
  call('work')
  await vi.waitFor(() => expect(execute).toHaveBeenCalled())
  expect((await call('device_status')).data.note).toMatch(/A call is running/)
  expect(healthCheck).not.toHaveBeenCalled()
})

describe('in any order and at any time', () => {
  const GUARDED = { pump: { pin: 7, safe: 'off' }, lamp: { pin: 8, max_on_ms: 60_000 } }
  const pin = fc.constantFrom('pump', 'lamp')
  const write = fc.oneof(
    fc
      .record({
        pin,
        value: fc.constantFrom('on', 'on', 'off'),
        for_ms: fc.constantFrom(undefined, 1, 3),
      })
      .map((args) => ({ tool: 'gpio_write', args })),
    pin.map((name) => ({ tool: 'gpio_toggle', args: { pin: name } })),
    pin.map((name) => ({ tool: 'pwm_set', args: { pin: name, frequency_hz: 50, duty: 0.5 } })),
  )
  const steps = fc.array(fc.oneof(write, fc.constant({ delay_ms: 1 })), {
    minLength: 1,
    maxLength: 3,
  })
  const batch = fc
    .record({ steps, finally: fc.option(steps, { nil: undefined }) })
    .map((args) => ({ tool: 'batch', args }))
  const client = fc.nat(2)
  const action = fc.oneof(
    { weight: 8, arbitrary: fc.record({ send: fc.oneof(write, batch), client }) },
    { weight: 2, arbitrary: fc.record({ stop: fc.constantFrom({}, { device: 'sim0' }) }) },
    { weight: 1, arbitrary: fc.record({ cancel: fc.nat() }) },
    { weight: 1, arbitrary: fc.record({ leave: client }) },
    { weight: 1, arbitrary: fc.record({ unplug: fc.boolean() }) },
  )
  /** Nothing, some microtasks, a turn of the event loop, or a timer. */
  const pause = fc.nat(12)
  async function wait(length) {
    if (length === 12) await sleep(1)
    else if (length > 9) await setImmediate()
    else for (let tick = 0; tick < length * 2; tick++) await null
  }

  test('a stop or an exit that reports success leaves every guarded output safe, for good', async () => {
    const seen = { on: 0, stops: 0, exits: 0 }
    const script = fc.array(fc.tuple(action, pause), { minLength: 5, maxLength: 25 })
    const property = fc.asyncProperty(
      script,
      fc.infiniteStream(pause),
      async (actions, latencies) => {
        const onUnsafe = vi.fn()
        const { claw, call, bench } = await startSim({ pins: GUARDED }, { onUnsafe })
        bench.onCommand(() => wait(latencies.next().value))
        const active = () =>
          [7, 8].filter((line) => ['high', 'pwm'].includes(bench.pins.state(line)))
        const connections = [0, 1, 2].map(() => new AbortController())
        const cancels = []
        const results = []
        for (const [{ send, client, stop, cancel, leave, unplug }, gap] of actions) {
          if (send) {
            const { signal } = cancels[cancels.push(new AbortController()) - 1]
            const caller = { id: `${client}`, left: connections[client].signal }
            results.push(call(send.tool, { ...send.args, confirm }, { signal, caller }))
          } else if (stop) {
            seen.on += active().length
            if ((await call('device_stop', stop)).success) {
              seen.stops++
              expect(active()).toEqual([])
              await Promise.all([...results, sleep(5)])
              expect(active()).toEqual([])
            }
          } else if (cancel !== undefined) cancels[cancel % cancels.length]?.abort()
          else if (leave !== undefined)
            connections.splice(leave, 1, new AbortController())[0].abort()
          else if (unplug) bench.unplug()
          else bench.plugIn()
          await wait(gap)
        }
        await claw.close()
        await Promise.all([...results, sleep(5)])
        if (onUnsafe.mock.calls.length > 0) return
        seen.exits++
        expect(active()).toEqual([])
      },
    )
    await fc.assert(property, { numRuns: 120 })
    // The scripts are potent: stops often found an output on, and mostly succeeded.
    for (const count of Object.values(seen)) expect(count).toBeGreaterThan(20)
  }, 120_000)
})

function gate() {
  let land
  const promise = new Promise((resolve) => {
    land = resolve
  })
  return { promise, land }
}
