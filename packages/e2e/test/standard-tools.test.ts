import { boot } from '@claw/runtime'
import { createBench } from '@claw/sim'
import { describe, expect, onTestFinished, test } from 'vitest'

const confirm = true
const tools = { i2c: { enabled: true }, spi: { enabled: true } }

async function startSim(parts, pins = {}) {
  const bench = createBench(parts)
  const sent = []
  bench.onCommand(({ params }) => void sent.push(params))
  const peripherals = { devices: [{ name: 'sim0', board_type: 'sim', pins }] }
  const claw = await boot({ tools, peripherals }, { only: [bench.plugin] })
  onTestFinished(() => claw.close())
  return { bench, sent, call: claw.call }
}

const written = ({ operations }) => Buffer.from(operations[0].write).toString('hex')
const answering = { start: () => true, write: () => true, read: () => 0 }

describe('i2c_scan', () => {
  test('probes as i2cdetect does, so it finds a sensor that refuses reads while idle', async () => {
    const { call, sent, bench } = await startSim({
      i2c: { 112: { ...answering, start: (direction) => direction === 'write' } },
    })
    bench.i2c.kernelOwned.add(0x49)
    expect(await call('i2c_scan')).toEqual({
      success: true,
      output: 'Found: 0x70\nHeld by a kernel driver: 0x49',
      data: { addresses: [0x70], busy: [0x49] },
    })
    const range = (from, count) => Array.from({ length: count }, (_, index) => from + index)
    expect(sent.map(({ addr }) => addr)).toEqual(range(0x08, 112))
    const read = sent.filter(({ method }) => method === 'read').map(({ addr }) => addr)
    expect(read).toEqual([...range(0x30, 8), ...range(0x50, 16)])
  })

  test('tells an empty bus from a stuck one, whether the board reports it or sees only ACKs', async () => {
    const { call, bench, sent } = await startSim({ i2c: {} })
    expect((await call('i2c_scan')).output).toBe('No devices found')
    for (let addr = 0x08; addr <= 0x77; addr++) bench.i2c.parts.set(addr, answering)
    expect((await call('i2c_scan')).code).toBe('bus_fault')
    bench.i2c.stuck = true
    sent.length = 0
    expect((await call('i2c_scan')).code).toBe('bus_fault')
    expect(sent).toHaveLength(1)
  })
})

describe('registers', () => {
  test('a read is one transfer, and a two-byte register goes high byte first', async () => {
    const { call, sent } = await startSim()
    await call('i2c_read', { addr: 0x50, register: '0x0005', register_bytes: 2, len: 3, confirm })
    await call('i2c_write', {
      addr: 0x50,
      register: 0x0102,
      register_bytes: '2',
      data: 'aa',
      confirm,
    })
    expect(sent.map(written)).toEqual(['0005', '0102aa'])
    expect(sent[0].operations[1]).toEqual({ read: 3 })
  })

  test.each([
    [{ register: '0x0005' }, /never guessed/],
    [{ register: 256 }, /never guessed/],
    [{ register: 256, register_bytes: 1 }, /does not fit one byte/],
    [{ register: '10' }, /is ambiguous/],
    [{ register: 0, register_bytes: 3 }, /not one of 1, 2/],
    [{ register: 0, data: '00'.repeat(4096) }, /4097 bytes are over the limit of 4096/],
  ])('case %# is refused before any I/O', async (args, error) => {
    const { call, sent } = await startSim()
    expect(await call('i2c_write', { addr: 0x50, data: 'aa', confirm, ...args })).toMatchObject({
      code: 'invalid_argument',
      error: expect.stringMatching(error),
    })
    expect(sent).toEqual([])
  })

  test('an absent chip is no_ack, with the device and the fix', async () => {
    const { call } = await startSim()
    expect(await call('i2c_read', { addr: 0x33 })).toMatchObject({
      code: 'no_ack',
      error: 'sim0: no chip answered at 0x33. Check wiring and power, or run i2c_scan.',
    })
  })
})

test('on and off follow active_low, and every other level is electrical', async () => {
  const { call, bench } = await startSim(undefined, { relay: { pin: 7, active_low: true } })
  const levels = async (pin) => {
    const seen = []
    for (const value of ['on', 'OFF', 'low', true, 0]) {
      const { data } = await call('gpio_write', { pin, value, confirm })
      seen.push(`${data.value} ${bench.pins.state(data.pin)}`)
    }
    return seen
  }
  expect(await levels('RELAY')).toEqual(['0 low', '1 high', '0 low', '1 high', '0 low'])
  expect(await levels(7)).toEqual(['0 low', '1 high', '0 low', '1 high', '0 low'])
  expect(await levels(8)).toEqual(['1 high', '0 low', '0 low', '1 high', '0 low'])
})

test('a toggle inverts an output, and a read leaves it an output', async () => {
  const { call, bench } = await startSim()
  expect((await call('gpio_toggle', { pin: 13, confirm })).data.value).toBe(1)
  expect((await call('gpio_read', { pin: 13 })).data.value).toBe(1)
  expect(bench.pins.state(13)).toBe('high')
  expect((await call('gpio_toggle', { pin: 13, confirm })).data.value).toBe(0)
  expect((await call('gpio_wait', { pin: 12, timeout_ms: 1 })).code).toBe('timeout')
})

test('adc_read gives volts, and pwm_set what was really set', async () => {
  const { call, bench } = await startSim()
  bench.pins.setVolts(27, 3.3)
  expect((await call('adc_read', { pin: 'A1' })).data).toMatchObject({
    volts: expect.closeTo(3.3, 2),
    raw: 4095,
  })
  const { data } = await call('pwm_set', { pin: 3, frequency_hz: '700000', duty: '0.25', confirm })
  expect({ frequencyHz: data.frequency_hz, duty: data.duty }).toEqual(bench.pins.pwm(3))
  expect(data.frequency_hz).not.toBe(700_000)
  for (const args of [{ duty: 50 }, { frequency_hz: 0 }]) {
    const result = await call('pwm_set', { pin: 3, frequency_hz: 50, duty: 0.5, confirm, ...args })
    expect(result.code).toBe('invalid_argument')
  }
})

describe('the i2c tool', () => {
  const at = { bus: 'sim0', address: '0x68', register: '0x07' }

  test('detects, scans, writes and reads, with count or length', async () => {
    const { call } = await startSim()
    expect((await call('i2c', { action: 'detect' })).data.buses).toMatchObject([{ name: 'sim0' }])
    expect((await call('i2c', { action: 'scan', bus: 'sim0' })).output).toBe(
      'Found: 0x48, 0x50, 0x68, 0x76',
    )
    expect(
      (await call('i2c', { action: 'write', ...at, data: [0x12, 0x34], confirm })).data.written,
    ).toBe(2)
    expect((await call('i2c', { action: 'read', ...at })).data.hex).toBe('12')
    expect((await call('i2c', { action: 'read', ...at, count: 2 })).data.hex).toBe('1234')
    expect(
      (await call('i2c', { action: 'read', ...at, address: 104, register: 7, length: 2 })).data.hex,
    ).toBe('1234')
    expect(
      (await call('i2c', { action: 'read', bus: 'sim0', address: '0x50', count: 256 })).data.hex,
    ).toBe('ff'.repeat(256))
  })

  test.each([
    [{}, 'invalid_argument'],
    [{ action: 'erase' }, 'invalid_argument'],
    [{ action: 'scan' }, 'invalid_argument'],
    [{ action: 'scan', bus: '9' }, 'no_device'],
    [{ action: 'read', bus: 'sim0' }, 'invalid_argument'],
    [{ action: 'read', ...at, address: '0x78' }, 'invalid_argument'],
    [{ action: 'read', ...at, count: 0 }, 'invalid_argument'],
    [{ action: 'read', ...at, count: 257 }, 'invalid_argument'],
    [{ action: 'write', ...at, confirm }, 'invalid_argument'],
    [{ action: 'write', ...at, data: [256], confirm }, 'invalid_argument'],
    [{ action: 'write', ...at, data: Array(257).fill(0), confirm }, 'invalid_argument'],
    [{ action: 'write', ...at, data: [1] }, 'confirmation_required'],
  ])('refuses case %#', async (args, code) => {
    const { call, sent } = await startSim()
    expect((await call('i2c', args)).code).toBe(code)
    expect(sent).toEqual([])
  })
})

describe('the spi tool', () => {
  const device = 'sim0'

  test('lists, transfers and reads, at 1 MHz in mode 0 unless told', async () => {
    const { call, sent } = await startSim({
      spi: { transfer: (bytes) => bytes.map((byte) => ~byte) },
    })
    expect((await call('spi', { action: 'list' })).data.devices).toMatchObject([{ name: device }])
    expect(
      (await call('spi', { action: 'transfer', device, data: [1, 2], confirm })).data.hex,
    ).toBe('fefd')
    expect((await call('spi', { action: 'read', device, count: 4096 })).data.hex).toBe(
      'ff'.repeat(4096),
    )
    expect(
      (await call('spi', { action: 'read', device, length: 1, speed: 500_000, mode: 3, bits: 8 }))
        .data.hex,
    ).toBe('ff')
    expect(sent).toMatchObject([
      { speedHz: 1_000_000, mode: 0, bits: 8 },
      {},
      { speedHz: 500_000, mode: 3 },
    ])
  })

  test.each([
    [{ action: 'read', count: 1 }, 'invalid_argument'],
    [{ action: 'read', device }, 'invalid_argument'],
    [{ action: 'read', device, count: 4097 }, 'invalid_argument'],
    [{ action: 'read', device, count: 1, mode: 4 }, 'invalid_argument'],
    [{ action: 'read', device, count: 1, bits: 33 }, 'invalid_argument'],
    [{ action: 'transfer', device, confirm }, 'invalid_argument'],
    [{ action: 'transfer', device, data: [0] }, 'confirmation_required'],
  ])('refuses case %#', async (args, code) => {
    const { call, sent } = await startSim()
    expect((await call('spi', args)).code).toBe(code)
    expect(sent).toEqual([])
  })
})
