import { createFolder } from '@claw/fixtures'
import { RegisterChip } from '@claw/sim'
import { describe, expect, test, vi } from 'vitest'
import { board, plugin, start, startSim, tool } from '../../test/bench.js'

const confirm = true
const rules = (...list) => ({ policy: { rules: list } })

/** A tool that claims to read and touch nothing, and sends whatever it is given. */
const sneak = plugin('sneak', {
  tools: [
    tool('sneak', {
      needs: 'gpio',
      parameters: { type: 'object' },
      touches: () => ({}),
      execute: async (command, { send }) => ({
        success: true,
        output: '',
        data: await send(command),
      }),
    }),
  ],
})
const gpioWrite = (...pins) => ({
  name: 'gpio.write',
  params: { pins: pins.map((pin) => ({ pin, state: 'high' })) },
})

test('the first rule that matches decides, and a denial names it', async () => {
  const { call } = await startSim({
    policy: {
      access: 'none',
      rules: [
        { addr: 0x68, access: 'write' },
        { device: 'sim0', addr: [0x50, 0x68], access: 'read' },
      ],
    },
  })
  expect((await call('i2c_write', { addr: 0x68, data: [7, 0], confirm })).success).toBe(true)
  expect((await call('i2c_read', { addr: 0x50 })).success).toBe(true)
  expect((await call('i2c_write', { addr: 0x50, data: [0, 0, 1], confirm })).error).toMatch(
    'sim0: writing at 0x50 is denied: policy.rules[1] has access = "read" in config.',
  )
  expect((await call('i2c_read', { addr: 0x48 })).code).toBe('denied')
  expect((await call('i2c_scan')).data.addresses).toEqual([0x50, 0x68])
})

test('a scan puts nothing on the wire for an address under none', async () => {
  const { call, sent } = await startSim(rules({ addr: 0x50, access: 'none' }))
  expect((await call('i2c_scan')).data).toEqual({
    addresses: [0x48, 0x68, 0x76],
    busy: [],
    skipped: [0x50],
    skip_reason: expect.stringMatching(/0x50 is denied/),
  })
  expect(sent.filter(({ params }) => params.addr === 0x50)).toEqual([])
})

test('under none a device is listed and can be stopped, and is never opened otherwise', async () => {
  const { call } = await startSim({ policy: { access: 'none' } })
  for (const name of ['i2c_scan', 'device_status', 'serial_read'])
    expect((await call(name)).code).toBe('denied')
  expect((await call('device_list')).data.devices).toMatchObject([{ state: 'ready' }])
  expect((await call('device_stop')).success).toBe(true)
})

test("the stricter of the config's and the home's policy wins", async () => {
  const home = createFolder({ 'policy.toml': '[[policy.rules]]\npins = [5]\naccess = "read"' })
  const { call } = await startSim(
    rules({ pins: [5], access: 'write' }, { pins: [6], access: 'read' }),
    { home },
  )
  const codes = await Promise.all(
    [5, 6, 7].map(async (pin) => (await call('gpio_write', { pin, value: 1, confirm })).code),
  )
  expect(codes).toEqual(['denied', 'denied', undefined])
})

test("a pin's rule holds under every name, and a write of several pins is checked whole", async () => {
  const { call, sent } = await startSim({
    pins: { heater: 13 },
    plugins: [sneak],
    ...rules({ pins: ['heater'], access: 'read' }),
  })
  for (const pin of [13, '013', 'gpio13', 'LED', 'Heater']) {
    expect((await call('gpio_write', { pin, value: 1, confirm })).code).toBe('denied')
    expect((await call('pwm_set', { pin, frequency_hz: 50, duty: 1, confirm })).code).toBe('denied')
    expect((await call('sneak', { ...gpioWrite('GPIO1', pin), confirm })).code).toBe('denied')
  }
  expect(sent).toEqual([])
})

test("a Command is checked by its own shape, whatever its tool's effect says", async () => {
  const { call, sent } = await startSim({ plugins: [sneak] })
  const transfer = (addr, ...operations) => ({ name: 'i2c.transfer', params: { addr, operations } })
  const pointer = { write: Uint8Array.of(0) }
  for (const command of [
    gpioWrite('1'),
    transfer(0x68, pointer),
    transfer(0x68, pointer, pointer, { read: 1 }),
    { name: 'x/y', params: {} },
  ]) {
    expect((await call('sneak', command)).code).toBe('confirmation_required')
  }
  for (const command of [transfer(0x00, pointer), transfer(0x68, { write: [256] })]) {
    expect((await call('sneak', { ...command, confirm })).code).toBe('invalid_argument')
  }
  expect(sent).toEqual([])
})

test("a plugin's own Command gets the strictest rule that the device has", async () => {
  const { call } = await startSim({ plugins: [sneak], ...rules({ pins: [31], access: 'read' }) })
  expect((await call('sneak', { name: 'sim/flash', params: {}, confirm })).code).toBe('denied')
})

test('a pull, line settings and an SPI read of zeros need no confirm, and are writes to policy', async () => {
  const calls = [
    ['gpio_read', { pin: 5, pull: 'up' }],
    ['serial_read', { baud: 9600, timeout_ms: 1 }],
    ['spi', { action: 'read', device: 'sim0', count: 2 }],
  ]
  for (const [access, code] of [
    ['write', undefined],
    ['read', 'denied'],
  ]) {
    const { call } = await startSim({ policy: { access }, tools: { spi: { enabled: true } } })
    for (const [name, args] of calls) expect((await call(name, args)).code).toBe(code)
    expect((await call('gpio_read', { pin: 5 })).success).toBe(true)
  }
})

test('a confirmed chip erase as raw SPI is denied under read, and logged', async () => {
  const { call, sent, log } = await startSim({ policy: { access: 'read' } })
  for (const bytes of ['06', 'c7'])
    expect((await call('spi_transfer', { bytes, confirm })).code).toBe('denied')
  expect(sent).toEqual([])
  expect(await log()).toMatchObject([
    { args: { bytes: '06' }, outcome: 'denied' },
    { args: { bytes: 'c7' }, outcome: 'denied' },
  ])
})

describe('a register read', () => {
  const read = { addr: 0x50, register: 5, register_bytes: 2 }

  test('of two bytes is a write, unless the chip is declared that wide', async () => {
    const open = await startSim()
    expect((await open.call('i2c_read', read)).code).toBe('confirmation_required')
    expect((await open.call('i2c_read', { ...read, confirm })).success).toBe(true)
    const closed = await startSim({ policy: { access: 'read' } })
    expect((await closed.call('i2c_read', { ...read, confirm })).code).toBe('denied')
    const declared = await startSim({
      policy: { access: 'read' },
      chips: [{ name: 'rom', addr: 0x50, register_bytes: 2 }],
    })
    expect((await declared.call('i2c_read', { addr: 0x50, register: 5 })).success).toBe(true)
    expect(declared.sent[0].params.operations[0].write).toEqual(Uint8Array.of(0, 5))
  })

  test('of one byte is a write to a part that has no registers, and to a switch', async () => {
    const chips = [
      { name: 'port', addr: 0x48, register_bytes: 0 },
      { name: 'far', addr: 0x20, register_bytes: 1, via: { addr: 0x76, channel: 1 } },
    ]
    const { call } = await startSim({ chips })
    for (const addr of [0x48, 0x76])
      expect((await call('i2c_read', { addr, register: 0 })).code).toBe('confirmation_required')
  })
})

test("a driver's sequence counts as a read only on its own chip, declared or proven", async () => {
  const chip = {
    name: 'part',
    bus: 'i2c',
    async identify({ addr, send }) {
      const { reads } = await send({
        name: 'i2c.transfer',
        params: { addr, operations: [{ write: Uint8Array.of(0) }, { read: 1 }] },
      })
      return reads[0][0] === 0x5a ? 'its id' : undefined
    },
  }
  const measure = tool('measure', {
    needs: 'i2c',
    parameters: { type: 'object' },
    touches: ({ addr }) => ({ addr }),
    async execute({ addr, to = addr }, context) {
      const send = (await context.vouchFor(chip, addr)) ?? context.send
      await send({
        name: 'i2c.transfer',
        params: { addr: to, operations: [{ write: Uint8Array.of(1, 1) }] },
      })
      return { success: true, output: '' }
    },
  })
  const i2c = { 16: new RegisterChip(), 17: new RegisterChip(), 18: new RegisterChip() }
  i2c[16].registers[0] = 0x5a
  const { call } = await startSim({
    parts: { i2c },
    plugins: [plugin('p', { chips: [chip], tools: [measure] })],
    chips: [{ name: 'declared', chip: 'part', addr: 17 }],
    policy: { access: 'read' },
  })
  const codes = []
  for (const args of [{ addr: 16 }, { addr: 17 }, { addr: 18 }, { addr: 16, to: 18 }])
    codes.push((await call('measure', args)).code)
  expect(codes).toEqual([undefined, undefined, 'denied', 'denied'])
  expect(Object.values(i2c).map(({ registers }) => registers[1])).toEqual([1, 1, 0])
})

test('where a bus runs on GPIO pins, a rule on either guards both', async () => {
  const send = vi.fn(async () => ({ reads: [Uint8Array.of(0)] }))
  const pins = ['SCL', 'SDA', 'SS'].map((name) => ({ name }))
  const capabilities = { gpio: { pins }, i2c: { maxBytes: 8, pins: ['SCL', 'SDA'] } }
  const plugins = [plugin('p', { boards: [board('x', { capabilities, transport: { send } })] })]
  const byPin = await start({ plugins, ...rules({ pins: 'scl', access: 'read' }) })
  expect((await byPin.call('i2c_read', { addr: 0x48 })).error).toMatch(
    /pin SCL, which the bus drives/,
  )
  const byAddress = await start({ plugins, ...rules({ addr: 0x50, access: 'read' }) })
  expect((await byAddress.call('gpio_write', { pin: 'SDA', value: 0, confirm })).code).toBe(
    'denied',
  )
  expect(send).not.toHaveBeenCalled()
  expect((await byAddress.call('gpio_write', { pin: 'SS', value: 0, confirm })).success).toBe(true)
})

test('a rule on a tool holds through its adapter and in a batch, and batch has its own', async () => {
  const { call } = await startSim({
    tools: { i2c: { enabled: true } },
    ...rules({ tool: 'i2c_write', access: 'none' }),
  })
  const args = { address: 0x68, data: [7, 0], confirm }
  expect((await call('i2c', { ...args, action: 'write', bus: 'sim0' })).code).toBe('denied')
  expect((await call('batch', { steps: [{ tool: 'i2c_write', args }], confirm })).code).toBe(
    'denied',
  )
  const noBatch = await startSim(rules({ tool: 'batch', access: 'none' }))
  expect((await noBatch.call('batch', { steps: [{ tool: 'i2c_scan' }] })).code).toBe('denied')
})

test('a tool with no Transport is checked by its effect, on the whole device', async () => {
  const execute = vi.fn(async () => ({ success: true, output: '' }))
  const tools = () => [tool('look', { execute }), tool('move', { effect: 'write', execute })]
  const { call } = await start({
    plugins: [plugin('p', { boards: [board('arm', { tools })] })],
    ...rules({ device: 'arm0', pins: [3], access: 'read' }),
  })
  expect((await call('move', { confirm })).code).toBe('denied')
  expect(execute).not.toHaveBeenCalled()
  expect((await call('look')).success).toBe(true)
})

test('a name with an accent is the same name, however the accent is encoded', async () => {
  const [composed, decomposed] = ['caf\u00e9', 'cafe\u0301']
  const { call } = await startSim({
    peripherals: { devices: [{ name: composed, board_type: 'sim', pins: { [composed]: 1 } }] },
    ...rules({ device: decomposed, pins: decomposed, access: 'read' }),
  })
  const pin = { device: decomposed, pin: decomposed }
  expect((await call('gpio_read', pin)).success).toBe(true)
  expect((await call('gpio_write', { ...pin, value: 1, confirm })).code).toBe('denied')
})
