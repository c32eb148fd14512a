import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createBench } from '@claw/sim'
import { describe, expect, test, vi } from 'vitest'
import { startSim } from '../../test/bench.js'

const high = { pin: 5, value: 'high', confirm: true }

describe('a batch', () => {
  const write = (value, pin = 5) => ({ tool: 'gpio_write', args: { pin, value } })

  test('runs its steps in order, with no other call in between', async () => {
    const { call, sent } = await startSim()
    const batch = call('batch', { steps: [write(1), { delay_ms: 20 }, write(0)], confirm: true })
    await vi.waitFor(() => expect(sent).not.toEqual([]), { interval: 1 })
    await call('gpio_read', { pin: 5 })
    expect(sent.map(({ name }) => name)).toEqual(['gpio.write', 'gpio.write', 'gpio.read'])
    expect((await batch).output).toBe(
      '1. Pin GPIO5 set high\n2. Waited 20 ms\n3. Pin GPIO5 set low',
    )
  })

  test.each([
    [[write(1), write(1, 99)], true, 'invalid_argument', /Step 2: sim0: there is no pin/],
    [[write(1), write(1, 7)], true, 'denied', /Step 2: sim0: writing to pin GPIO7/],
    [
      [{ tool: 'i2c_scan' }, { tool: 'gpio_write', args: high }],
      undefined,
      'confirmation_required',
      /GPIO5 goes high/,
    ],
    [[write(1), { tool: 'batch' }], true, 'invalid_argument', /cannot be a step/],
    [[{ tool: 'i2c_scan', delay_ms: 1 }], true, 'invalid_argument', /a step is/],
    [Array(257).fill(write(1)), true, 'invalid_argument', /limit of 256/],
    [[write(1), { delay_ms: 600_000 }, { delay_ms: 1 }], true, 'invalid_argument', /10 minutes/],
  ])('is checked whole before its first step: case %#', async (steps, confirm, code, error) => {
    const { call, sent } = await startSim({ policy: { rules: [{ pins: [7], access: 'read' }] } })
    expect(await call('batch', { steps, confirm })).toMatchObject({
      code,
      error: expect.stringMatching(error),
    })
    expect(sent).toEqual([])
  })

  test('stops at a failure, and keeps the results so far', async () => {
    const { call, bench } = await startSim()
    const result = await call('batch', {
      steps: [write(1), { tool: 'i2c_read', args: { addr: 0x33 } }, write(0)],
      confirm: true,
    })
    expect(result).toMatchObject({
      code: 'no_ack',
      output: '1. Pin GPIO5 set high',
      data: { step: 2, results: [{ success: true }, { code: 'no_ack' }] },
    })
    expect(bench.pins.state(5)).toBe('high')
  })

  test('two that name two devices in opposite orders both end', async () => {
    const { call } = await startSim({
      plugins: [createBench(undefined, { boardType: 'other' }).plugin],
    })
    const steps = ['sim0', 'other0'].flatMap((device) => [
      { tool: 'device_status', args: { device } },
      { delay_ms: 5 },
    ])
    const results = await Promise.all(
      [steps, steps.toReversed(), steps].map((steps) => call('batch', { steps })),
    )
    expect(results.map(({ success }) => success)).toEqual([true, true, true])
  })
})

describe('a batch with finally', () => {
  const write = (value, pin = 5) => ({ tool: 'gpio_write', args: { pin, value } })
  const long = { steps: [write(1), { delay_ms: 60_000 }], finally: [write(1, 6)], confirm: true }

  test('runs all of it after a failure, and reports the failure', async () => {
    const { call, bench } = await startSim()
    const absent = { tool: 'i2c_read', args: { addr: 0x33 } }
    const args = {
      steps: [write(1), absent, write(1, 7)],
      finally: [absent, write(0)],
      confirm: true,
    }
    expect(await call('batch', args)).toMatchObject({ code: 'no_ack', data: { step: 2 } })
    expect([bench.pins.state(5), bench.pins.state(7)]).toEqual(['low', 'input'])
  })

  test("runs it after the caller's cancel", async () => {
    const { call, bench, sent } = await startSim()
    const abort = new AbortController()
    const running = call('batch', long, { signal: abort.signal })
    await vi.waitFor(() => expect(sent).toHaveLength(1))
    abort.abort()
    expect([(await running).code, bench.pins.state(6)]).toEqual(['cancelled', 'high'])
  })

  test.each([
    ['a stop', ({ call }) => call('device_stop')],
    ['an exit', ({ claw }) => claw.close()],
  ])('does not run it after %s', async (_, end) => {
    const started = await startSim()
    const running = started.call('batch', long)
    await vi.waitFor(() => expect(started.sent).toHaveLength(1))
    await Promise.all([end(started), running])
    expect(JSON.stringify(started.sent)).not.toContain('GPIO6')
  })

  test('is checked with the other steps', async () => {
    const { call, sent } = await startSim({ policy: { rules: [{ pins: [6], access: 'read' }] } })
    expect(await call('batch', long)).toMatchObject({ code: 'denied', data: { step: 3 } })
    expect(sent).toEqual([])
  })
})

test('a wait in a batch catches the edge that the step before it causes', async () => {
  const { call } = await startSim()
  const steps = [
    { tool: 'gpio_write', args: { pin: 22, value: 1 } },
    { tool: 'gpio_wait', args: { pin: 23, edge: 'rising', timeout_ms: 5000 } },
  ]
  expect((await call('batch', { steps, confirm: true })).data.results[1].data.edge).toBe('rising')
})

test("a batch's output says what each reading is of", async () => {
  const { call } = await startSim()
  const steps = [{ tool: 'i2c_read', args: { addr: '0x48', len: 2 } }]
  expect((await call('batch', { steps })).output).toBe('1. i2c_read addr=0x48 len=2: 0x15 0x80')
})

test('each step that writes has its own intent, however much came before it', async () => {
  const { call, home, log } = await startSim()
  const transfer = { tool: 'spi_transfer', args: { bytes: '00 '.repeat(4096) } }
  await call('batch', {
    steps: [...Array(6).fill(transfer), { tool: 'gpio_write', args: high }],
    confirm: true,
  })
  const lines = readFileSync(join(home, 'audit', '000001.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map(JSON.parse)
  const intents = lines.filter(({ type }) => type === 'intent')
  expect(intents.map(({ step }) => step)).toEqual([1, 2, 3, 4, 5, 6, 7])
  expect(intents[6]).toMatchObject({ tool: 'gpio_write', commands: [{ name: 'gpio.write' }] })
  expect((await log()).map(({ commands }) => commands.at(-1).name)).toEqual(['gpio.write'])
})
