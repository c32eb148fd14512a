import { createBench } from '@claw/sim'
import { describe, expect, test } from 'vitest'
import { board, plugin, start, startSim, tool } from '../../test/bench.js'

const high = { pin: 5, value: 'high', confirm: true }

describe('arguments', () => {
  test.each([undefined, false, 'true', 1, 'yes'])(
    'confirm = %j is no confirmation',
    async (confirm) => {
      const { call, sent } = await startSim()
      expect(
        await call('i2c_write', { addr: 0x50, data: 'DEAD', register: 1, confirm }),
      ).toMatchObject({
        code: 'confirmation_required',
        data: { summary: 'i2c_write on sim0: at 0x50, write 0x01 0xDE 0xAD' },
      })
      expect(sent).toEqual([])
    },
  )

  test('the other spellings and null are accepted', async () => {
    const { call } = await startSim()
    for (const len of ['len', 'count', 'length']) {
      const result = await call('i2c_read', {
        address: '48h',
        [len]: '2',
        register: 0,
        device: null,
        register_bytes: null,
      })
      expect(result).toEqual({ success: true, output: '0x15 0x80', data: { hex: '1580' } })
    }
    expect(
      (await call('i2c_write', { addr: 0x68, bytes: [7, 0], confirm: true })).data.written,
    ).toBe(2)
    expect(
      (await call('spi_transfer', { data: '9f', read_len: 3, confirm: true })).data.hex,
    ).toMatch(/ef4016$/)
  })

  test.each([
    [
      'i2c_read',
      { addr: 0x48, regster: 0 },
      'invalid_argument',
      'unknown key "regster". Did you mean "register"?',
    ],
    [
      'i2c_read',
      { addr: 0x48, address: 0x49 },
      'invalid_argument',
      '"addr" and "address" mean the same',
    ],
    [
      'i2c_read',
      JSON.parse('{"addr": 72, "__proto__": {"len": 2}}'),
      'invalid_argument',
      'unknown key',
    ],
    ['i2c_read', {}, 'invalid_argument', '"addr" is required'],
    ['i2c_read', [0x48], 'invalid_argument', 'must be an object'],
    ['i2c_read', { addr: 0x48, len: 4097 }, 'invalid_argument', 'limit of 4096'],
    ['i2c_read', { addr: 0x48, device: 'sim1' }, 'no_device', 'Did you mean sim0?'],
    ['i2c_raed', {}, 'unknown_tool', 'Did you mean i2c_read?'],
    ['gpio_write', { ...high, pin: 32 }, 'invalid_argument', 'sim0: there is no pin "32"'],
    ['adc_read', { pin: 5 }, 'invalid_argument', 'pin GPIO5 cannot do adc'],
  ])('%s %j is refused before any I/O', async (name, args, code, message) => {
    const { call, sent } = await startSim()
    expect(await call(name, args)).toMatchObject({
      success: false,
      output: '',
      code,
      error: expect.stringContaining(message),
    })
    expect(sent).toEqual([])
    expect((await call('device_list')).data.devices[0].state).toBe('ready')
  })

  test("a plain JSON Schema gets the same manners as claw's own", async () => {
    const properties = {
      addr: { type: 'integer' },
      times: { type: 'integer', maximum: 9, default: 1 },
      loud: { type: 'boolean' },
    }
    const echo = tool('echo', {
      parameters: { type: 'object', properties, required: ['addr'] },
      execute: async (args) => ({ success: true, output: '', data: args }),
    })
    const { call } = await start({ plugins: [plugin('p', { tools: [echo] })] })
    expect((await call('echo', { address: '0x48', loud: 'false', times: null })).data).toEqual({
      addr: 72,
      loud: false,
      times: 1,
    })
    for (const args of [
      {},
      { addr: '48' },
      { addr: 1, times: '10' },
      { addr: 1, times: 1.5 },
      { addr: 1, time: 1 },
    ]) {
      expect((await call('echo', args)).code).toBe('invalid_argument')
    }
  })
})

describe('results', () => {
  const run = async (members, args) =>
    (await start({ plugins: [plugin('p', { tools: [tool('t', members)] })] })).call('t', args)

  test('a tool that gives nothing has failed, and one that names no effect writes', async () => {
    expect((await run({ execute: async () => {} })).code).toBe('internal')
    expect((await run({ effect: undefined })).code).toBe('confirmation_required')
  })

  test('a failure keeps its code and what it had', async () => {
    const error = Object.assign(new Error('late'), { code: 'timeout', data: { hex: '01' } })
    const result = await run({ execute: () => Promise.reject(error) })
    expect(result).toEqual({
      success: false,
      output: '',
      error: 'late',
      code: 'timeout',
      data: { hex: '01' },
    })
  })

  test('output is cut at the limit, and says so', async () => {
    const { output } = await run({
      execute: async () => ({ success: true, output: 'x'.repeat(20_000) }),
    })
    expect(output).toHaveLength(16_000)
    expect(output).toMatch(/Cut at the limit/)
  })

  test('a failed write says whether the device may have been changed, and is not retried', async () => {
    const { call, bench, sent } = await startSim()
    const write = () => call('i2c_write', { addr: 0x68, data: [7, 1], confirm: true })
    bench.i2c.kernelOwned.add(0x68)
    expect(await write()).toMatchObject({
      code: 'busy',
      error: expect.stringMatching(/^sim0: .*Nothing was changed\.$/),
      data: { changed: false },
    })
    bench.onCommand(() =>
      Promise.reject(Object.assign(new Error('no reply.'), { code: 'timeout' })),
    )
    expect(await write()).toMatchObject({
      error: 'sim0: no reply. The device may have been changed.',
      data: { changed: true },
    })
    expect(sent).toHaveLength(2)
  })
})

describe('routing', () => {
  test('tools of one name, a standard one too, are one tool routed by device', async () => {
    const own = tool('gpio_write', {
      effect: 'write',
      parameters: {
        type: 'object',
        properties: { pin: { type: 'number' }, value: { type: 'boolean' } },
        required: ['pin', 'value'],
      },
      execute: async ({ pin, value }) => ({ success: true, output: `own ${pin} ${value}` }),
    })
    const { claw, call, bench } = await startSim({
      plugins: [plugin('p', { boards: [board('relay', { tools: () => [own] })] })],
    })
    expect(claw.tools().filter(({ name }) => name === 'gpio_write')).toHaveLength(1)
    expect(await call('gpio_write', high)).toMatchObject({
      code: 'ambiguous_device',
      data: { candidates: ['sim0', 'relay0'] },
    })
    expect(
      (await call('gpio_write', { pin: 5, value: true, device: 'relay0', confirm: true })).output,
    ).toBe('own 5 true')
    expect(bench.pins.state(5)).toBe('input')
    await call('gpio_write', { ...high, device: 'SIM0' })
    expect(bench.pins.state(5)).toBe('high')
    expect((await call('i2c_scan', { device: 'relay0' })).error).toBe(
      'relay0 cannot do i2c_scan. These can: sim0.',
    )
  })

  test("a pin's name in the config tells which device is meant", async () => {
    const other = createBench(undefined, { boardType: 'other' })
    const { call, bench } = await startSim({ pins: { led: 4 }, plugins: [other.plugin] })
    expect((await call('gpio_write', { ...high, pin: 'LED' })).success).toBe(true)
    expect([bench.pins.state(4), bench.pins.state(13), other.pins.state(13)]).toEqual([
      'high',
      'input',
      'input',
    ])
  })
})

test('confirm as a string is refused, and the refusal says that a string came', async () => {
  const { call } = await startSim()
  expect((await call('gpio_write', { ...high, confirm: 'true' })).error).toMatch(/came as a string/)
})

test('a table as sensitive is refused by name, and keeps the text out of the log', async () => {
  const { call, log } = await startSim()
  const args = { text: 'hunter2', sensitive: { toString: 1 }, confirm: true }
  expect((await call('serial_write', args)).error).toMatch(/^serial_write: sensitive: /)
  expect(JSON.stringify(await log())).not.toContain('hunter2')
})

test('a reading tool that fails after a write says that the device may have been changed', async () => {
  const execute = async (_, { send }) => {
    await send({ name: 'gpio.read', params: { pins: ['5'], pull: 'up' } })
    throw new Error('it broke.')
  }
  const { call } = await startSim({
    plugins: [plugin('p', { tools: [tool('t', { needs: 'gpio', execute })] })],
  })
  expect((await call('t')).data.changed).toBe(true)
})
