import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { createFolder } from '@claw/fixtures'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { board, plugin, start, startSim, tool } from '../../test/bench.js'

const confirm = true
const OVEN = fileURLToPath(new URL('../../test/heater-plugin.js', import.meta.url))

async function startOven(policy, settings, options) {
  const devices = [{ name: 'oven', board_type: 'oven', ...settings }]
  const started = await start({ plugins: [OVEN], peripherals: { devices }, policy }, options)
  return {
    ...started,
    set: (channel, watts) => started.call('heater_set', { channel, watts, confirm }),
    watts: async (channel) => (await started.call('heater_read', { channel })).data.watts,
  }
}

afterEach(() => vi.useRealTimers())

describe('a capability from one file with no imports', () => {
  test('has a read that needs no confirm and passes access = "read"', async () => {
    const { watts, set } = await startOven({ access: 'read' })
    expect(await watts(1)).toBe(0)
    expect((await set(1, 5)).code).toBe('denied')
  })

  test('has its channels named and its value limited by rules, and the log shows it', async () => {
    const rules = [
      { zone: 2, access: 'none' },
      { zone: '0-1', max_watts: 100 },
      { zone: 1, max_watts: 40 },
    ]
    const { set, call, log } = await startOven({ rules })
    expect((await set(2, 1)).error).toMatch('writing to zone 2 is denied: policy.rules[0]')
    expect((await set(1, 41)).error).toMatch('policy.rules[2] has max_watts = 40')
    const codes = []
    for (const [zone, watts] of [
      [1, 40],
      [0, 100],
      [0, 101],
      [0, -101],
    ])
      codes.push((await set(zone, watts)).code)
    expect(codes).toEqual([undefined, undefined, 'denied', 'denied'])
    expect((await log())[1].commands).toEqual([
      { device: 'oven', name: 'heater.set', params: { channel: 1, watts: 41 }, refused: 'denied' },
    ])
    expect((await call('device_status')).data).toMatchObject({
      limits: { heater: { zones: 3 } },
      held_outputs: { 'zone 0': 'on', 'zone 1': 'on' },
      policy: ['zone 2: none; zone 0-1 max_watts 100; zone 1 max_watts 40; otherwise: write'],
    })
  })

  test('has its output ended at max_on_ms and at a stop, and the log shows both', async () => {
    const { set, watts, call, log } = await startOven({}, { max_on_ms: 500 })
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
    await set(0, 10)
    await vi.advanceTimersByTimeAsync(499)
    expect(await watts(0)).toBe(10)
    await vi.advanceTimersByTimeAsync(1)
    expect((await call('heater_read', { channel: 0 })).output).toBe(
      '0 W\nNote: zone 0 went off: its max_on_ms ran out.',
    )
    await set(1, 10)
    await call('device_stop')
    expect(await watts(1)).toBe(0)
    vi.useRealTimers()
    expect((await log()).filter(({ tool }) => tool === 'safe_state')).toMatchObject([
      { args: { reason: 'max_on_ms' }, commands: [{ params: { channel: 0, watts: 0 } }] },
      { args: { reason: 'device_stop' }, commands: [{ params: { channel: 1, watts: 0 } }] },
    ])
  })
})

test("a plugin's own Command can be declared a read", async () => {
  const peek = tool('peek', {
    touches: () => ({}),
    execute: async (_, { send }) => ({
      success: true,
      output: '',
      data: await send({ name: 'x/peek', params: {} }),
    }),
  })
  const capabilities = [
    { name: 'x', commands: { 'x/peek': { inspect: () => ({ effect: 'read' }) } } },
  ]
  const boards = [
    board('x', { transport: { send: async () => ({ value: 7 }) }, tools: () => [peek] }),
  ]
  const { call } = await start({
    plugins: [plugin('p', { capabilities, boards })],
    policy: { access: 'read' },
  })
  expect((await call('peek')).data).toEqual({ value: 7 })
})

describe('no rule silently matches nothing', () => {
  const rule = (keys) => ({ policy: { rules: [{ ...keys, access: 'none' }] } })

  test("an unknown key is an error in the bench's own config, and a warning in the home's", async () => {
    await expect(startSim(rule({ zone: 1 }))).rejects.toThrow('unknown key "zone"')
    const home = createFolder({ 'policy.toml': '[[policy.rules]]\nzone = 1\naccess = "none"' })
    expect((await startSim({}, { home })).warnings).toEqual([expect.stringContaining('"zone"')])
  })

  test('a misspelt key is an error in any file', async () => {
    const home = createFolder({ 'policy.toml': '[[policy.rules]]\nadr = 80\naccess = "none"' })
    await expect(startSim({}, { home })).rejects.toThrow('Did you mean "addr"?')
  })

  test.each([
    [{ addr: 0x48, register: '10-20' }, /hex or decimal/],
    [{ register: '0x20-0x10' }, /ends before it starts/],
    [{ register: 'CTRL' }, /not a whole number/],
    [{ max_volts: -1 }, /from 0 up/],
    [{ counts_as: 'read' }, /needs a pattern/],
  ])('%j is refused', async (keys, message) => {
    await expect(startSim(rule(keys))).rejects.toThrow(message)
  })

  test('an address on a device with no I2C applies to a tool that names it', async () => {
    const poke = tool('poke', { parameters: { type: 'object' }, touches: ({ addr }) => ({ addr }) })
    const boards = [board('plc', { transport: { send: vi.fn() }, tools: () => [poke] })]
    const { call, warnings } = await start({
      plugins: [plugin('p', { boards })],
      ...rule({ device: 'plc0', addr: 0x10 }),
    })
    expect((await call('poke', { addr: 0x10 })).code).toBe('denied')
    expect((await call('poke', { addr: 0x11 })).success).toBe(true)
    expect(warnings).toEqual([])
  })

  test('and is a warning where it can never match', async () => {
    const boards = [
      board('plc', { transport: { send: vi.fn() }, capabilities: { serial: { maxBytes: 1 } } }),
    ]
    const { warnings } = await start({
      plugins: [plugin('p', { boards })],
      ...rule({ device: 'plc0', addr: 0x10 }),
    })
    expect(warnings).toEqual([expect.stringMatching(/can never match.*"addr"/)])
  })

  test('a rule that names a real device is a warning on the simulator', async () => {
    const { warnings } = await start(rule({ device: 'relays' }), {
      only: [plugin('p', { boards: [board('x')] })],
    })
    expect(warnings).toEqual([expect.stringMatching(/no device "relays".*does not apply/)])
  })
})

test('a rule on an address leaves the serial port alone', async () => {
  const { call } = await startSim({ policy: { rules: [{ addr: '0x50-0x57', access: 'none' }] } })
  expect((await call('serial_write', { text: 'AT', confirm })).success).toBe(true)
  expect((await call('serial_read', { timeout_ms: 1 })).code).not.toBe('denied')
  expect((await call('serial_control', { dtr: false, confirm })).success).toBe(true)
  expect((await call('i2c_read', { addr: 0x57 })).code).toBe('denied')
})

test('a board whose claims() returns a string fails alone', async () => {
  const bad = plugin('bad', { boards: [{ ...board('x'), claims: async () => '/dev/x' }] })
  for (const devices of [[], [{ board_type: 'x' }]]) {
    const { claw, call } = await startSim({ plugins: [bad], peripherals: { devices } })
    expect((await call('i2c_scan')).success).toBe(true)
    expect(claw.plugins()[1]).toMatchObject({
      status: 'failed',
      reason: expect.stringMatching(/list of strings/),
    })
  }
})

test("a plugin is told the config's folder", async () => {
  const check = vi.fn()
  const { cwd } = await start({ plugins: [plugin('p', { check })] })
  expect(check.mock.calls[0][0].configFolder).toBe(cwd)
})

describe('a slip in a plugin that is plain JavaScript', () => {
  async function startPump({
    inspection,
    footprint = { targets: [{ pump: 2 }] },
    sends,
    inspect,
    forgetsAwait,
  }) {
    const send = vi.fn(async () => ({}))
    const commands = { set: { inspect: inspect ?? (() => ({ effect: 'write', ...inspection })) } }
    const set = tool('pump_set', {
      effect: 'write',
      needs: 'pump',
      touches: () => footprint,
      async execute(_, context) {
        const sending = context.send(sends ?? { name: 'pump.set', params: {} })
        if (!forgetsAwait) await sending
        return { success: true, output: 'set' }
      },
    })
    const pump = plugin('pump', {
      capabilities: [{ name: 'pump', commands, ruleKeys: { pump: {} }, amounts: ['percent'] }],
      boards: [board('pump', { capabilities: { pump: {} }, transport: { send } })],
      tools: [set],
    })
    const rules = [{ pump: 1, access: 'read' }, { max_percent: 80 }]
    const { call } = await start({ plugins: [pump], policy: { rules } })
    return { result: await call('pump_set', { confirm }), send }
  }

  test.each([
    [{ inspection: { targets: [{ pmup: 1 }] } }, /"pmup".* ruleKeys.*pump/],
    [{ inspection: { targets: { pump: 1 } } }, /targets must be a list/],
    [{ inspection: { amounts: { precent: 90 } } }, /"precent".* amounts.*percent/],
    [{ footprint: { targets: [{ pmup: 1 }] } }, /"pmup"/],
    [{ footprint: { targets: { pump: 1 } } }, /targets must be a list/],
    [{ sends: 'pump.set' }, /send\(\) takes one object/],
    [{ sends: { name: 'pump.sett', params: {} } }, /does not define pump.sett.*pump.set/],
    [{ inspection: { amount: { percent: 90 } } }, /"amount".*amounts/],
    [{ inspection: { guarded: true } }, /"guarded".*inside each entry of "holds"/],
    [{ inspection: { holds: [{ output: 'pump', relase: {} }] } }, /"relase".*release/],
    [{ inspect: async () => ({ effect: 'write' }) }, /Remove "async"/],
  ])('%j does not get past policy', async (slip, error) => {
    const { result, send } = await startPump(slip)
    expect(result).toMatchObject({ code: 'internal', error: expect.stringMatching(error) })
    expect(send).not.toHaveBeenCalled()
  })

  test('a tool that forgets await fails if its Command is refused, and else succeeds', async () => {
    const setTo = (percent) =>
      startPump({ forgetsAwait: true, inspection: { amounts: { percent } } })
    expect((await setTo(90)).result).toMatchObject({ code: 'denied' })
    const { result, send } = await setTo(50)
    expect([result.success, send.mock.calls.length]).toEqual([true, 1])
  })

  test('a tool that forgets await fails if the board does', async () => {
    const send = () => sleep(5).then(() => Promise.reject(new Error('It is stuck.')))
    const blink = tool('blink', {
      effect: 'write',
      needs: 'lamp',
      async execute(_, context) {
        context.send({ name: 'lamp/blink', params: {} })
        return { success: true, output: 'Blinked' }
      },
    })
    const boards = [board('lamp', { capabilities: { lamp: {} }, transport: { send } })]
    const capabilities = [{ name: 'lamp', commands: {} }]
    const { call } = await start({
      plugins: [plugin('p', { boards, capabilities, tools: [blink] })],
    })
    expect((await call('blink', { confirm })).error).toContain('It is stuck.')
  })

  async function startWithSafeState(safeState) {
    const send = vi.fn(async () => ({}))
    const commands = { off: { inspect: () => ({ effect: 'write' }) } }
    const pump = plugin('pump', {
      capabilities: [{ name: 'pump', commands, safeState }],
      boards: [board('pump', { capabilities: { pump: {} }, transport: { send } })],
    })
    const pins = { led: { pin: 5, safe: 'low' } }
    const { call, sent } = await startSim({ plugins: [pump], pins }, { oneShot: true })
    return { result: await call('device_stop'), send, sent }
  }

  test('a safe state goes only to the devices that have its capability', async () => {
    const { result, send, sent } = await startWithSafeState(() => [
      { name: 'pump.off', params: {} },
    ])
    expect(result.success).toBe(true)
    expect(send.mock.calls.map(([{ name }]) => name)).toEqual(['pump.off'])
    expect(sent.map(({ name }) => name)).toEqual(['gpio.write'])
  })

  test('a safe state that returns nothing fails the stop, and other devices go safe', async () => {
    const { result, sent } = await startWithSafeState(() => {})
    expect(result.error).toMatch(/Not known to be safe:\npump0: safeState\(\) of pump must return/)
    expect(sent.map(({ name }) => name)).toEqual(['gpio.write'])
  })

  test('the same call is sent when it has no slip', async () => {
    const { send } = await startPump({ inspection: { targets: [{ pump: 2 }] } })
    expect(send).toHaveBeenCalledOnce()
  })

  test.each([
    ['gpio_read', { pin: 'P' }, { values: ['0'] }],
    ['gpio_read', { pin: 'P' }, [0]],
    ['gpio_wait', { pin: 'P', timeout_ms: 10 }, { edge: 'rising' }],
    ['adc_read', { pin: 'P' }, { volts: Number.NaN }],
    ['i2c_scan', {}, { state: true }],
    ['i2c_read', { addr: 0x48, len: 2 }, { reads: [Uint8Array.of(1)] }],
    ['spi_transfer', { data: '9f 00', confirm }, { bytes: Uint8Array.of(1), speedHz: 1 }],
  ])('%s %j is no success when the board answers %j', async (name, args, answer) => {
    const pins = [{ name: 'P' }]
    const bus = { maxBytes: 16 }
    const capabilities = { gpio: { pins }, adc: { pins }, spi: bus, i2c: bus }
    const boards = [board('odd', { capabilities, transport: { send: async () => answer } })]
    const { call } = await start({ plugins: [plugin('odd', { boards })] })
    const error = expect.stringContaining('the board returned')
    expect(await call(name, args)).toMatchObject({ code: 'protocol', error })
  })
})
