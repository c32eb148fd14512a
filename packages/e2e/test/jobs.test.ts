import { describe, expect, test, vi } from 'vitest'
import { CABINET, confirm, dataOf, heater, startTwin } from './unattended-bench.js'

const write = (value) => ({ tool: 'gpio_write', args: { pin: 'heater', value } })
const background = true
const LONG = { steps: [write('on'), { delay_ms: 500_000 }], background, confirm }

describe('a call in the background', () => {
  test('returns at once, outlives its client, and keeps its result', async () => {
    const { connect, ended, relays, event } = await startTwin({}, { served: true })
    const agent = connect('agent')
    const steps = [{ tool: 'gpio_wait', args: { device: 'relays', pin: 3, timeout_ms: 60_000 } }]
    const waiting = new Promise((resolve) =>
      relays.onCommand(({ name }) => void (name === 'gpio.wait' && resolve(0))),
    )
    const started = await agent('batch', { steps: [...steps, CABINET], background })
    expect(started.output).toContain('It goes on if you disconnect.')
    const { job } = started.data
    expect((await agent('job_status', { job })).data.state).toBe('running')
    agent.leave()
    await waiting
    await new Promise(setImmediate)
    relays.pins.drive(3, 1)
    expect(await ended(job)).toMatchObject({
      state: 'done',
      client: 'agent',
      result: { data: { results: [{ data: { value: 1 } }, { data: { chip: 'tmp102' } }] } },
    })
    expect(await event('job', ({ state }) => state === 'done')).toMatchObject({ job })
  })

  test('is checked, confirmed and approved before it starts', async () => {
    const { call } = await startTwin({
      policy: { rules: [{ device: 'relays', access: 'ask' }] },
    })
    const codeOf = async (args) => (await call('batch', { ...LONG, ...args })).code
    expect(await codeOf({ steps: [write('warm')] })).toBe('invalid_argument')
    expect(await codeOf({ confirm: false })).toBe('confirmation_required')
    expect(await codeOf({})).toBe('denied')
    expect((await call('job_status')).data.jobs).toEqual([])

    const approve = vi.fn(async () => true)
    const args = { ...LONG, steps: [write('on')], repeat: 3 }
    const { job } = await dataOf(call('batch', args, { approve }))
    expect((await call('job_status', { job, wait_ms: 60_000 })).data.state).toBe('done')
    expect(approve.mock.calls).toEqual([[expect.stringMatching(/^3 times, in the background/)]])
  })

  test('says that it ends with the process, and a one-shot command cannot start one', async () => {
    expect((await (await startTwin()).call('batch', LONG)).output).toContain('ends when this claw')
    const { call } = await startTwin({}, { oneShot: true })
    expect(await call('batch', LONG)).toMatchObject({
      code: 'unsupported',
      error: expect.stringContaining('claw serve'),
    })
  })

  test.each([
    ['a cancel runs', 'job_cancel', 'high'],
    ['a stop does not run', 'device_stop', 'input'],
  ])('%s its finally', async (_, tool, state) => {
    const { call, ended, isHeating, relays } = await startTwin()
    const last = { tool: 'gpio_write', args: { device: 'relays', pin: 2, value: 1 } }
    const { job } = await dataOf(call('batch', { ...LONG, finally: [write('off'), last] }))
    await expect.poll(isHeating).toBe(true)
    await dataOf(call(tool, tool === 'job_cancel' ? { job } : {}))
    expect((await ended(job)).state).toBe('cancelled')
    expect([isHeating(), relays.pins.state(2)]).toEqual([false, state])
  })

  test('only the last 100 results are kept', async () => {
    const { call, ended } = await startTwin()
    const jobs = []
    for (let count = 0; count < 101; count++) {
      jobs.push((await dataOf(call('batch', { steps: [{ delay_ms: 0 }], background }))).job)
      await ended(jobs.at(-1))
    }
    expect((await call('job_status')).data.jobs.map(({ job }) => job)).toEqual(jobs.slice(1))
    expect((await call('job_status', { job: jobs[0] })).error).toContain('The last 100 are kept')
  })

  test('the 65th at once is refused', async () => {
    const { call } = await startTwin()
    const start = () => call('batch', { steps: [{ delay_ms: 500_000 }], background })
    const results = await Promise.all(Array.from({ length: 65 }, start))
    expect(results.filter(({ success }) => !success)).toMatchObject([{ code: 'busy' }])
  })
})

describe('a repeating batch', () => {
  const cycle = { steps: [write('on'), write('off')], background, confirm }

  test('runs each round, and logs each write', async () => {
    const { call, ended, relays, log } = await startTwin()
    await dataOf(call('gpio_read', { pin: 'heater' }))
    const states = []
    relays.onCommand(({ params }) => void states.push(params.pins[0].state))
    const { job } = await dataOf(call('batch', { ...cycle, repeat: 5 }))
    expect(await ended(job)).toMatchObject({ state: 'done', progress: { done: 5, total: 5 } })
    expect(states).toEqual(Array(5).fill(['high', 'low']).flat())
    expect(JSON.stringify(await log()).match(/"state":"high"/g).length).toBeGreaterThanOrEqual(5)
  })

  test('lets other calls in between rounds, and waits out a lock', async () => {
    const { call, connect } = await startTwin()
    const { job } = await dataOf(call('batch', { ...cycle, repeat: 1e9 }))
    const rounds = async () => (await call('job_status', { job })).data.progress.done
    const other = connect('other')
    await dataOf(other('device_lock'))
    await dataOf(other('gpio_write', heater('on')))
    const before = await rounds()
    await dataOf(other('batch', { steps: [{ delay_ms: 20 }] }))
    expect((await other('gpio_read', { pin: 'heater' })).data.value).toBe(1)
    await dataOf(other('device_unlock'))
    await expect.poll(rounds, { timeout: 20_000 }).toBeGreaterThan(before)
  })

  test('ends at the first failure, and names the round', async () => {
    const { call, ended, bus } = await startTwin()
    const { job } = await dataOf(call('batch', { steps: [CABINET], repeat: 1e9, background }))
    await expect
      .poll(async () => (await call('job_status', { job })).data.progress.done)
      .toBeGreaterThan(1)
    bus.i2c.parts.delete(0x48)
    const { state, result, progress } = await ended(job)
    expect([state, result.code]).toEqual(['failed', 'no_ack'])
    expect(result.error).toContain(`Round ${progress.done + 1} of`)
  })

  test.each([0, -1, 1.5, 'many'])('repeat: %j is refused', async (repeat) => {
    const { call } = await startTwin()
    expect((await call('batch', { ...cycle, repeat })).error).toMatch(/^batch: repeat: /)
  })
})

test.each([
  ['a latch', {}, (_, operator) => operator('device_stop', { latch: true })],
  ['a lock', {}, (other) => other('device_lock')],
  ['read-only policy', { policy: { access: 'read' } }, () => {}],
  ['a rule that asks', { policy: { access: 'ask' } }, () => {}],
])('under %s, the refusal to turn a pin off names device_stop', async (_, config, prepare) => {
  const { call, connect, operator } = await startTwin(config)
  await prepare(connect('other'), operator)
  expect((await call('gpio_write', heater('off'))).error).toContain('device_stop')
  const batch = { steps: [write('off')], confirm }
  expect((await call('batch', batch)).error).toContain('device_stop')
  expect((await call('batch', { ...batch, background })).error).toContain('device_stop')
  expect((await call('gpio_write', heater('on'))).error).not.toContain('call device_stop')
  expect((await call('device_stop')).success).toBe(true)
})
