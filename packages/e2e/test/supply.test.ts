import { createFolder, createPty } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import serial from '@claw/serial'
import supply from '@claw/supply'
import { describe, expect, onTestFinished, test } from 'vitest'
import { plugIn } from '../../../boards/supply/test/cables.js'

const confirm = true
const DUT = { channel: 2, max_volts: 3.6, max_amps: 0.5 }
const OVERCURRENT = {
  name: 'overcurrent',
  tool: 'supply_read',
  args: { channel: 'dut' },
  value: 'amps',
  above: 0.3,
  every_ms: 1000,
  stop: ['psu'],
}

async function start(entry, { rules = [], devices = [], options = {}, ...config } = {}) {
  const psu = { name: 'psu', board_type: 'supply', gap_ms: 0, ...entry }
  const claw = await boot(
    {
      plugins: [supply],
      peripherals: { devices: [psu, ...devices] },
      policy: { rules },
      ...config,
    },
    { env: { CLAW_HOME: createFolder() }, install: import.meta.url, ...options },
  )
  onTestFinished(() => claw.close())
  return { claw, call: claw.call, set: (args) => claw.call('supply_set', { ...args, confirm }) }
}

/** A supply on a cable, with channel 2 named "dut". */
async function startBench({ model = 'DP832', dut = DUT, entry = {}, ...config } = {}) {
  const bench = await plugIn(model)
  const started = await start({ port: bench.port, model, channels: { dut }, ...entry }, config)
  return Object.assign(bench, started, { dut: bench.panel.output(dut.channel) })
}

const settingsIn = (lines) => lines.filter((line) => !line.includes('?'))

describe('levels', () => {
  test('they and the protection are set before the output goes on, and are read back', async () => {
    const { set, call, lines } = await startBench()
    const result = await set({ volts: '3.3 V', amps: '100mA', output: 'on' })
    expect(result.output).toBe('dut (channel 2) is on: 3.3 V, 0.033 A (set to 3.3 V, 0.1 A)')
    expect(settingsIn(lines)).toEqual([
      ':SOUR2:CURR 0.1',
      ':SOUR2:VOLT 3.3',
      ':OUTP:OVP:VAL CH2,3.6',
      ':OUTP:OVP CH2,ON',
      ':OUTP CH2,ON',
    ])
    expect((await call('supply_read', { channel: 'CH2' })).data).toEqual({
      channel: 2,
      name: 'dut',
      values: { volts: 3.3, amps: 0.033, watts: 0.1089 },
      output: 'on',
      mode: 'cv',
      set_volts: 3.3,
      set_amps: 0.1,
    })
  })

  test.each([
    [{ volts: 3.61 }, 'denied', 'max_volts = 3.6'],
    [{ amps: 0.6 }, 'denied', 'max_amps = 0.5'],
    [{ channel: 1, volts: 13 }, 'denied', 'max_volts = 12'],
    [{ channel: 3, volts: -13 }, 'denied', 'max_volts = 12'],
    [{ channel: 1, amps: 1.5 }, 'denied', 'max_amps = 1'],
    [{ channel: 3, volts: 5 }, 'invalid_argument', '0 to -30 V'],
    [{ channel: 1, volts: 9 }, 'invalid_argument', '0 to 8 V'],
    [{ channel: 4, volts: 1 }, 'invalid_argument', 'no channel "4"'],
    [{ volts: '3,3' }, 'invalid_argument', 'not a number'],
    [{ volts: '3.3A' }, 'invalid_argument', 'not a number'],
    [{ output: 'off', cycle_ms: 5 }, 'invalid_argument', 'Remove output'],
    [{ volts: 1, for_ms: 5 }, 'invalid_argument', 'for_ms needs'],
    [{ output: 'on', for_ms: 9001 }, 'denied', 'max_on_ms'],
    [{}, 'invalid_argument', 'give volts'],
  ])('%j is refused before any I/O', async (args, code, words) => {
    const model = args.volts === 13 ? 'DP832' : 'DP831A'
    const { set, lines } = await startBench({
      model,
      dut: { ...DUT, max_on_ms: 9000 },
      rules: [{ max_volts: 12 }, { channel: 1, max_amps: 1 }],
    })
    expect(await set(args)).toMatchObject({ code, error: expect.stringContaining(words) })
    expect(lines).toEqual([])
  })

  test.each(['DP831A', 'E36311A'])('a negative rail of a %s is protected', async (model) => {
    const { set, dut } = await startBench({ model, dut: { channel: 3, max_volts: 13 } })
    expect((await set({ volts: -12, output: 'on' })).data.values.volts).toBe(-12)
    dut.setVolts = -14
    expect([dut.on, dut.tripped]).toEqual([false, true])
  })

  test.each([
    ['the config', {}],
    ['policy', { dut: { channel: 2 }, rules: [{ channel: 'dut', max_volts: 3.6 }] }],
  ])('a voltage set at the panel is checked against %s', async (_, config) => {
    const { set, dut, lines } = await startBench(config)
    dut.setVolts = 12
    for (const args of [{ output: 'on' }, { output: 'on', amps: 0.1 }, { cycle_ms: 1 }]) {
      const refusal = { code: 'denied', error: expect.stringContaining('set to 12 V now') }
      expect(await set(args)).toMatchObject(refusal)
    }
    expect(settingsIn(lines)).toEqual([])
  })

  test("a current limit above the channel's is lowered before the output goes on", async () => {
    const { set } = await startBench()
    const { data, output } = await set({ volts: 3.3, output: 'on' })
    expect(data.set_amps).toBe(0.5)
    expect(output).toContain('lowered from 3 A')
  })

  test('a knob that moves while the protection is set keeps the output off', async () => {
    const bench = await startBench()
    Object.assign(bench.dut, { setVolts: 1.8, setAmps: 0.1 })
    bench.answer = (line) => {
      if (line === ':OUTP:OVP CH2,ON') bench.dut.setVolts = 3.5
      return bench.supply.receive(line)
    }
    expect((await bench.set({ output: 'on' })).code).toBe('busy')
    expect(bench.dut.on).toBe(false)
  })

  test('a lower protection that a person set is kept, and its trip is reported', async () => {
    const { set, dut } = await startBench()
    Object.assign(dut, { protectionVolts: 2, protectionOn: true })
    expect((await set({ volts: 3.3, output: 'on' })).error).toContain('protection has tripped')
    expect(dut.protectionVolts).toBe(2)
  })

  test.each([
    ['DP832', 1],
    ['E36312A', 3],
    ['SPD3303X', 1],
  ])('a %s in tracking mode is not set, but can be turned off', async (model, channel) => {
    const { set, panel, dut } = await startBench({ model })
    panel.tied = true
    expect((await set({ channel, volts: 12 })).error).toContain('tracking')
    expect(dut.setVolts).toBe(0)
    expect((await set({ channel, output: 'off' })).success).toBe(true)
  })

  test('rules name channels, and a read needs no confirm', async () => {
    const { set, call } = await startBench({ rules: [{ channel: 1, access: 'read' }] })
    expect((await set({ channel: 1, output: 'off' })).code).toBe('denied')
    expect((await call('supply_read', { channel: 1 })).success).toBe(true)
    const unconfirmed = await call('supply_set', { volts: 1 })
    expect(unconfirmed.code).toBe('confirmation_required')
    expect(unconfirmed.error).toContain('is off')
  })
})

describe('a supply that misbehaves', () => {
  const on = { volts: 3.3, amps: 0.1, output: 'on' }

  test.each([
    [':SOUR2:VOLT 3.3', 'reads back 0 V'],
    [':SOUR2:CURR 0.1', 'reads back 3.3 V and 3 A'],
    [':OUTP:OVP CH2,ON', 'over-voltage protection'],
    [':OUTP CH2,ON', 'did not stay on'],
  ])('ignoring "%s" is noticed', async (ignored, words) => {
    const bench = await startBench()
    bench.answer = (line) => (line === ignored ? '' : bench.supply.receive(line))
    const failure = { code: 'verify_failed', error: expect.stringContaining(words) }
    expect(await bench.set(on)).toMatchObject(failure)
    expect(bench.dut.on).toBe(false)
  })

  test('an output that stays on is never reported as off', async () => {
    const bench = await startBench()
    bench.dut.on = true
    bench.answer = (line) => (line.endsWith(',OFF') ? '' : bench.supply.receive(line))
    expect((await bench.set({ output: 'off' })).error).toContain('still on')
    expect((await bench.call('device_stop')).success).toBe(false)
  })

  test('its own error is reported, and an old one is not', async () => {
    const bench = await startBench()
    bench.panel.queue('-113,"Undefined header"')
    expect((await bench.set({ volts: 1 })).success).toBe(true)
    bench.answer = (line) => bench.supply.receive(line.replace('VOLT 3.3', 'VOLT 99'))
    expect((await bench.set(on)).error).toContain('-222,"Data out of range"')
  })

  test('a late reply is not taken for the next one', async () => {
    const bench = await startBench({ entry: { timeout_ms: 500 } })
    await bench.set(on)
    bench.answer = (first) => {
      const late = [bench.supply.receive(first)]
      bench.answer = (line) => (late.pop() ?? '') + bench.supply.receive(line)
    }
    expect((await bench.call('supply_read')).code).toBe('timeout')
    bench.dut.on = false
    expect((await bench.call('supply_read')).data.output).toBe('off')
  })

  test.each(['', '9.91E+37', 'OVERLOAD'])('"%s" is not a measurement', async (reply) => {
    const bench = await startBench()
    bench.answer = (line) => (/MEAS:CURR/.test(line) ? `${reply}\n` : bench.supply.receive(line))
    expect((await bench.call('supply_read')).code).toBe('protocol')
  })

  test('one that has stopped answering is still told to turn off', async () => {
    const bench = await startBench({ entry: { timeout_ms: 500 } })
    await bench.set(on)
    bench.answer = (line) => void bench.supply.receive(line)
    await bench.call('supply_read')
    expect((await bench.set({ output: 'off' })).code).toBe('timeout')
    expect(bench.dut.on).toBe(false)
    bench.answer = (line) => bench.supply.receive(line)
  })
})

describe('models', () => {
  async function identifying(simulated, identity, model) {
    const bench = await plugIn(simulated)
    bench.answer = (line) => (line === '*IDN?' ? identity : bench.supply.receive(line))
    const { call } = await start({ port: bench.port, model, timeout_ms: 500 })
    return { ...(await call('supply_read', { channel: 1 })), lines: bench.lines }
  }

  test('an unknown one is refused by name, with how to add it, and is sent nothing else', async () => {
    const { code, error, lines } = await identifying('DP832', 'ACME,PSU9,1,1\n')
    expect([code, lines]).toEqual(['unsupported', ['*IDN?']])
    expect(error).toMatch(/"ACME,PSU9,1,1".*DP832.*Adding a model/)
    await expect(start({ port: 'COM9', model: 'PSU9' })).rejects.toThrow(/"PSU9".*Adding a model/)
  })

  test('another than the configured one is refused', async () => {
    const { error } = await identifying('DP831A', 'RIGOL TECHNOLOGIES,DP831A,1,1\n', 'rigol dp832')
    expect(error).toContain('the config says DP832, but a DP831A answered')
  })

  test.each([
    ['TENMA 72-2540 V2.1'],
    ['RND 320-KA3005P V5.5'],
    ['VELLEMANLABPS3005DV2.0'],
    ['NONAME 3005', 'KA3005P'],
  ])('%s is a Korad', async (identity, model) => {
    expect((await identifying('KA3005P', identity, model)).data.set_amps).toBe(5.1)
  })

  test('with several channels and no name, a call must choose', async () => {
    const { port } = await plugIn('DP832')
    const { set } = await start({ port })
    expect((await set({ volts: 1 })).error).toContain('Give channel')
  })

  test('two names for one channel are refused, since their limits could differ', async () => {
    const channels = { dut: DUT, other: { channel: 2 } }
    await expect(start({ model: 'sim', channels })).rejects.toThrow('the same channel')
  })

  test('its port is not offered as plain serial', async () => {
    const { claw, call } = await startBench()
    expect(claw.tools().filter(({ name }) => name.startsWith('serial'))).toEqual([])
    expect((await call('device_status', { device: 'psu' })).data.limits.supply).toMatchObject({
      model: 'DP832',
      channels: [{ channel: 1 }, { ...DUT, name: 'dut', rated_volts: 30, rated_amps: 3 }, {}],
    })
  })
})

describe('held outputs', () => {
  const on = { volts: 3.3, output: 'on' }

  test.each([
    ['for_ms', DUT, { for_ms: 50 }],
    ['max_on_ms', { ...DUT, max_on_ms: 500 }, {}],
  ])('%s ends one', async (_, channel, args) => {
    const { set, dut, lines } = await startBench({ dut: channel })
    await set({ ...on, ...args })
    expect(lines).toContain(':OUTP CH2,ON')
    await expect.poll(() => dut.on, { timeout: 10_000 }).toBe(false)
  })

  test("an exit ends claw's output, leaves a person's, and frees the panel", async () => {
    const { claw, call, set, panel, dut, lines } = await startBench()
    panel.output(1).on = true
    await set({ channel: 1, volts: 5 })
    await set(on)
    expect((await call('device_status', { device: 'psu' })).data.held_outputs).toEqual({
      dut: 'on',
    })
    await claw.close()
    expect([panel.output(1).on, dut.on]).toEqual([true, false])
    await expect.poll(() => lines.at(-1)).toBe(':SYST:LOCAL')
  })

  test('a stop ends every output, also in a process that has not used the supply', async () => {
    const { call, panel } = await startBench()
    for (const output of panel.outputs) output.on = true
    expect((await call('device_stop')).success).toBe(true)
    expect(panel.outputs.map((output) => output.on)).toEqual([false, false, false])
  })

  test('a one-shot command that could not hold the output sets no level', async () => {
    const { set, call, lines } = await startBench({ options: { oneShot: true } })
    expect((await set(on)).error).toContain('--hold')
    expect(lines).toEqual([])
    expect((await set({ ...on, for_ms: 60_000 })).data.output).toBe('on')
    await call('device_stop')
  })

  test.each([
    ['--hold', {}],
    ['the interlock', { for_ms: 1000 }],
  ])(
    'a one-shot command cuts no power that it could not turn on again: %s',
    async (words, args) => {
      const { set, dut, lines } = await startBench({
        options: { oneShot: true },
        interlocks: [OVERCURRENT],
      })
      Object.assign(dut, { setVolts: 3.3, setAmps: 0.1, on: true })
      expect((await set({ cycle_ms: 10, ...args })).error).toContain(words)
      expect(settingsIn(lines)).toEqual([])
    },
  )

  test('a stop during a cycle leaves the output off', async () => {
    const { set, call, dut, lines } = await startBench()
    await set(on)
    const cycle = set({ cycle_ms: 60_000 })
    await expect.poll(() => lines, { timeout: 10_000 }).toContain(':OUTP CH2,OFF')
    await call('device_stop')
    expect([(await cycle).code, dut.on]).toEqual(['cancelled', false])
  })

  test('a cycle and a serial wait in one batch capture the boot log from its first byte', async () => {
    const pty = createPty()
    onTestFinished(pty.close)
    const devices = [{ name: 'console', board_type: 'serial', port: pty.path }]
    const bench = await startBench({ devices, plugins: [supply, serial] })
    Object.assign(bench.dut, { setVolts: 3.3, setAmps: 0.1, on: true })
    bench.answer = async (line) => {
      const wasOn = bench.dut.on
      const reply = bench.supply.receive(line)
      if (bench.dut.on && !wasOn) await pty.write('ROM v1\nlogin: ')
      return reply
    }
    const steps = [
      { tool: 'supply_set', args: { cycle_ms: 50 } },
      { tool: 'serial_read', args: { until: 'login: ', timeout_ms: 5000 } },
    ]
    const { data, error } = await bench.call('batch', { steps, confirm })
    expect(error).toBeUndefined()
    expect(data.results[1].data.text).toBe('ROM v1\nlogin: ')
  })
})

test('on a twin, an interlock on current turns the supply off, and latches it', async () => {
  const { claw, call, set } = await start(
    { port: '/nonexistent', model: 'DP832', channels: { dut: DUT } },
    {
      interlocks: [OVERCURRENT],
      options: { twin: true },
    },
  )
  const dut = claw.twin('psu').channel('dut')
  const on = { volts: 3.3, amps: 0.5, output: 'on' }
  expect((await set(on)).data.output).toBe('on')
  dut.loadOhms = 8
  await expect.poll(() => dut.on, { timeout: 10_000 }).toBe(false)

  dut.loadOhms = 100
  expect(await set(on)).toMatchObject({ code: 'denied', data: { latched: expect.anything() } })
  expect(dut.on).toBe(false)
  await call('operator/resume', {}, { caller: { id: 'test', operator: true } })
  expect((await set(on)).data.output).toBe('on')
})
