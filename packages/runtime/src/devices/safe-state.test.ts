import { setTimeout as sleep } from 'node:timers/promises'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { never, startSim } from '../../test/bench.js'

const confirm = true
const pins = { pump: { pin: 7, active_low: true, safe: 'off', max_on_ms: 5000 } }
const on = { pin: 'pump', value: 'on', confirm }
const fakeTimers = () => vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
const failure = (code) => Object.assign(new Error('it failed.'), { code })

afterEach(() => vi.useRealTimers())

test('nothing is touched before the first call, which applies the safe levels', async () => {
  const { call, bench } = await startSim({ pins })
  expect(bench.pins.state(7)).toBe('input')
  await call('device_list')
  await vi.waitFor(() => expect(bench.pins.state(7)).toBe('high'))
})

describe.each([
  ['device_stop', ({ call }) => call('device_stop')],
  ['close', ({ claw }) => claw.close()],
])('%s', (_, stop) => {
  test('cancels all work, drives safe levels first, ends PWM and releases the rest', async () => {
    const started = await startSim({ pins })
    const { call, bench, sent } = started
    await call('gpio_write', on)
    await call('gpio_write', { pin: 5, value: 1, confirm })
    await call('pwm_set', { pin: 3, frequency_hz: 50, duty: 0.5, confirm })
    const work = [
      call('gpio_wait', { pin: 1, timeout_ms: 60_000 }),
      call('batch', { steps: [{ delay_ms: 60_000 }, { tool: 'gpio_write', args: on }], confirm }),
    ]
    await vi.waitFor(() => expect(sent.at(-1).name).toBe('gpio.wait'))
    work.push(call('gpio_write', { pin: 6, value: 1, confirm }))
    await sleep(5)
    sent.length = 0
    await stop(started)
    expect((await Promise.all(work)).map(({ code }) => code)).toEqual([
      'cancelled',
      'cancelled',
      'cancelled',
    ])
    expect(sent[0].params.pins).toEqual([{ pin: 'GPIO7', state: 'high' }])
    expect([7, 5, 3, 6].map((pin) => bench.pins.state(pin))).toEqual([
      'high',
      'input',
      'input',
      'input',
    ])
  })

  test('is not held up by a call that hangs, nor undone by a write that lands late', async () => {
    const started = await startSim({ pins })
    const { call, bench, sent } = started
    await call('gpio_read', { pin: 1 })
    let land
    bench.onCommand(
      ({ params }) =>
        params.pins[0].state === 'low' &&
        new Promise((resolve) => {
          land = resolve
        }),
    )
    const late = call('gpio_write', on)
    await vi.waitFor(() => expect(land).toBeDefined())
    sent.length = 0
    const stopping = stop(started)
    await vi.waitFor(() => expect(sent).not.toEqual([]), { interval: 5 })
    land()
    await Promise.all([late, stopping])
    expect(bench.pins.state(7)).toBe('high')
  })
})

test('a stop that fails says so, and one bad pin does not leave another on', async () => {
  const { call, bench } = await startSim({
    pins: { a: { pin: 1, safe: 0 }, b: { pin: 2, safe: 0 } },
  })
  await call('gpio_write', { pin: 'b', value: 1, confirm })
  bench.onCommand(
    ({ params }) =>
      params.pins.some(({ pin }) => pin === 'GPIO1') && Promise.reject(failure('busy')),
  )
  expect(await call('device_stop')).toMatchObject({
    code: 'busy',
    error: 'Not known to be safe:\nsim0: it failed.',
  })
  expect(bench.pins.state(2)).toBe('low')
})

test('close gives up on a device that hangs, and warns', async () => {
  const { claw, call, bench, warnings } = await startSim({ pins })
  await call('gpio_write', on)
  bench.onCommand(never)
  fakeTimers()
  const closed = vi.fn()
  claw.close().then(closed)
  await vi.advanceTimersByTimeAsync(1500)
  expect(closed).toHaveBeenCalled()
  expect(warnings).toEqual(['sim0 is not known to be safe: it did not answer in time.'])
})

describe('timed outputs', () => {
  test('for_ms ends at the safe level, else the opposite one, and a later write replaces it', async () => {
    const { call, bench } = await startSim({ pins })
    fakeTimers()
    await call('gpio_write', { ...on, for_ms: 100 })
    await call('gpio_write', { pin: 1, value: 0, for_ms: 100, confirm })
    await call('gpio_write', { pin: 2, value: 1, for_ms: 100, confirm })
    await call('gpio_write', { pin: 2, value: 1, confirm })
    const states = () => [7, 1, 2].map((pin) => bench.pins.state(pin))
    await vi.advanceTimersByTimeAsync(99)
    expect(states()).toEqual(['low', 'low', 'high'])
    await vi.advanceTimersByTimeAsync(1)
    expect(states()).toEqual(['high', 'high', 'high'])
  })

  test.each([
    ['gpio_write', on],
    ['pwm_set', { pin: 7, frequency_hz: 50, duty: 0.5, confirm }],
  ])(
    'max_on_ms ends a %s that is renewed, past a call that holds the queue',
    async (name, args) => {
      const { call, bench } = await startSim({ pins })
      fakeTimers()
      await call(name, args)
      await vi.advanceTimersByTimeAsync(4000)
      await call(name, args)
      const abort = new AbortController()
      const holding = call(
        'batch',
        { steps: [{ tool: 'i2c_scan' }, { delay_ms: 60_000 }] },
        { signal: abort.signal },
      )
      await vi.advanceTimersByTimeAsync(999)
      expect(bench.pins.state(7)).not.toBe('high')
      await vi.advanceTimersByTimeAsync(1)
      expect(bench.pins.state(7)).toBe('high')
      abort.abort()
      await holding
      expect((await call('gpio_read', { pin: 1 })).output).toMatch(
        'Note: pump went high: its max_on_ms ran out.',
      )
    },
  )

  test('for_ms cannot go past max_on_ms', async () => {
    const { call } = await startSim({ pins })
    expect((await call('gpio_write', { ...on, for_ms: 5001 })).error).toMatch(/5000 ms at most/)
  })

  test('an end that fails is reported and tried again', async () => {
    const { call, bench } = await startSim({ pins })
    fakeTimers()
    await call('gpio_write', { ...on, for_ms: 10 })
    const fix = bench.onCommand(() => Promise.reject(failure('timeout')))
    await vi.advanceTimersByTimeAsync(10)
    fix()
    expect((await call('gpio_read', { pin: 7 })).output).toMatch(/pump may still be on/)
    await vi.advanceTimersByTimeAsync(1000)
    expect(bench.pins.state(7)).toBe('high')
  })
})

describe('a one-shot bench', () => {
  const startOnce = () => startSim({ pins }, { oneShot: true })

  test('leaves outputs alone, and says when a level will not outlive it', async () => {
    const { claw, call, sent } = await startOnce()
    expect((await call('gpio_write', { pin: 5, value: 1, confirm })).output).toMatch(
      /only while this command runs.*--hold/,
    )
    await claw.close()
    expect(sent).toHaveLength(1)
  })

  test('turns on a guarded pin only for a time, and stays until that is over', async () => {
    const { claw, call, sent } = await startOnce()
    expect((await call('gpio_write', on)).code).toBe('denied')
    expect((await call('pwm_set', { pin: 7, frequency_hz: 50, duty: 0.5, confirm })).code).toBe(
      'denied',
    )
    expect((await call('gpio_write', { ...on, for_ms: 30 })).data.notices).toBeUndefined()
    await claw.close()
    expect(sent.map(({ params }) => params.pins[0].state)).toEqual(['low', 'high'])
  })

  test('can be stopped while it waits', async () => {
    const { claw, call, sent } = await startOnce()
    await call('gpio_write', { ...on, for_ms: 5000 })
    const closing = claw.close()
    expect((await call('device_stop')).success).toBe(true)
    expect(sent.at(-1).params.pins).toEqual([{ pin: 'GPIO7', state: 'high' }])
    await closing
  })
})
