import { createFolder } from '@claw/fixtures'
import modbus from '@claw/modbus'
import { boot } from '@claw/runtime'
import { describe, expect, onTestFinished, test } from 'vitest'
import { toFrame } from '../../../boards/modbus/src/rtu-frame.js'
import { plugIn } from '../../../boards/modbus/test/cables.js'

const points = {
  flow: { table: 'input', register: 30, type: 'f32', word_order: 'little' },
  setpoint: { unit: 2, register: 40011, type: 'i16', scale: 0.1 },
}
/** For the tests that wait for it. */
const SHORT = { timeout_ms: 400 }

async function start(framing, entry = {}, { rules = [], twin = false, ...config } = {}) {
  const line = await plugIn(framing)
  const plc = { name: 'plc', board_type: 'modbus', port: line.port, timeout_ms: 10_000, points }
  const claw = await boot(
    {
      plugins: [modbus],
      peripherals: { devices: [{ ...plc, ...entry }] },
      policy: { rules },
      ...config,
    },
    { env: { CLAW_HOME: createFolder() }, install: import.meta.url, twin },
  )
  onTestFinished(() => claw.close())
  return Object.assign(line, {
    claw,
    read: (args) => claw.call('modbus_read', args),
    write: (args) => claw.call('modbus_write', { ...args, confirm: true }),
    sent: () => line.requests.map((bytes) => bytes.toString('hex', framing === 'tcp' ? 6 : 0)),
    hold: (register, ...items) => line.bus.set({ unit: 1, table: 'holding', register, items }),
  })
}

describe('requests', () => {
  test('an RTU frame ends with its CRC, low byte first', async () => {
    const { read, sent } = await start('rtu')
    await read({ unit: 17, register: 40108, len: 3 })
    expect(sent()).toEqual(['1103006b00037687'])
  })

  test.each([
    [{ register: 40001 }, '010300000001'],
    [{ register: '400001', table: '', point: '' }, '010300000001'],
    [{ register: 30010 }, '010400090001'],
    [{ register: 10001 }, '010200000001'],
    [{ register: '00001' }, '010100000001'],
    [{ register: '10' }, '0103000a0001'],
    [{ register: '0x9C41' }, '01039c410001'],
    [{ register: 40001, table: 'holding' }, '01039c410001'],
    [{ point: 'FLOW' }, '0104001e0002'],
  ])('reading %j sends %s', async (args, hex) => {
    const { read, sent } = await start('tcp')
    expect((await read(args)).success).toBe(true)
    expect(sent()).toEqual([hex])
  })

  test.each([
    [{ point: 'setpoint', values: -21.7 }, '0206000aff27'],
    [{ register: 1, type: 'f32', values: [1] }, '011000010002043f800000'],
    [{ register: 1, type: 'i32', word_order: 'little', values: -2 }, '01100001000204fffeffff'],
    [{ table: 'coil', register: 172, values: 'on' }, '010500acff00'],
    [{ register: '00020', values: [1, 0, 1, 1, 0, 0, 1, 1, true, 0] }, '010f0013000a02cd01'],
    [{ register: 1, values: '0xFFFF' }, '01100001000102ffff', { single_writes: false }],
  ])('writing %j sends %s', async (args, hex, entry) => {
    const { write, sent } = await start('tcp', entry)
    expect((await write(args)).error).toBeUndefined()
    expect(sent()).toEqual([hex])
  })

  test.each([
    [{ register: 0, values: 65536 }, 'does not fit u16'],
    [{ register: 0, values: -1 }, 'does not fit u16'],
    [{ register: 0, values: 1.5 }, 'multiples of 1'],
    [{ register: 0, type: 'i16', values: 32768 }, 'does not fit i16'],
    [{ register: 0, type: 'f32', values: 1e39 }, 'does not fit f32'],
    [{ register: 0, type: 'f32', values: 1e-50 }, 'stored as 0'],
    [{ register: '00001', values: 2 }, 'does not fit bit'],
    [{ point: 'setpoint', values: 21.55 }, 'multiples of 0.1'],
    [{ point: 'setpoint', values: [1, 2] }, 'for 1 value'],
    [{ point: 'setpoint', unit: 3, values: 1 }, 'not both'],
    [{ point: 'setpont', values: 1 }, 'Did you mean "setpoint"'],
    [{ point: 'flow', values: 1 }, 'read-only'],
    [{ register: 0, values: [] }, 'not 0'],
    [{ register: 0, values: Array(124).fill(0) }, 'never split'],
    [{ register: 65535, values: [1, 2] }, 'addresses go from'],
    [{ register: 40000, values: 1 }, 'start at 1'],
    [{ register: 400001, table: 'holding', values: 1 }, 'means holding register 0'],
    [{ register: 0, unit: '', values: 1 }, 'unit'],
  ])('writing %j is refused before any I/O', async (args, words) => {
    const { write, sockets } = await start('tcp')
    const error = expect.stringContaining(words)
    expect(await write(args)).toMatchObject({ code: 'invalid_argument', error })
    expect(sockets).toEqual([])
  })

  test('a long read is split between values', async () => {
    const { read, sent, hold } = await start('tcp')
    hold(124, 0x3dcc, 0xcccd, 0x7fc0, 0)
    const { data, output } = await read({ register: 0, type: 'f32', len: 64 })
    expect(sent()).toEqual(['01030000007c', '0103007c0004'])
    expect(data.values.slice(61)).toEqual([0, 0.1, null])
    expect(output).toContain('120: 0 0 0.1 NaN')
  })

  test('a broadcast is sent once, and is not said to be confirmed', async () => {
    const { write, read, requests } = await start('rtu')
    const { data, output } = await write({ unit: 0, register: 1, values: 7 })
    expect([data.acknowledged, output]).toEqual([false, expect.stringContaining('No unit')])
    expect((await read({ unit: 0, register: 1 })).code).toBe('invalid_argument')
    await expect.poll(() => requests.length).toBe(1)
  })

  test('a twin has the points, and opens nothing', async () => {
    const { claw, read, write, sockets } = await start('tcp', {}, { twin: true })
    claw.twin('plc').set('flow', 12.5)
    expect((await read({ point: 'flow' })).output).toBe(
      'flow (unit 1, input register 30, f32): 12.5',
    )
    await write({ point: 'setpoint', values: 0.3 })
    expect([claw.twin('plc').get('setpoint'), sockets]).toEqual([[0.3], []])
  })
})

describe('policy', () => {
  const rules = [
    { unit: 9, access: 'none' },
    { unit: 1, table: 'holding', register: '10-19', access: 'read' },
    { unit: 1, register: 200, access: 'none' },
  ]

  test.each([
    ['read', { register: 10 }, undefined],
    ['write', { register: 9, values: 1 }, undefined],
    ['write', { table: 'coil', register: 10, values: 1 }, undefined],
    ['write', { unit: 2, register: 10, values: 1 }, undefined],
    ['write', { register: 40011, values: 1 }, 'denied'],
    ['write', { register: 9, type: 'u32', values: 1 }, 'denied'],
    ['write', { unit: 0, register: 0, values: 1 }, 'denied'],
    ['read', { unit: 9, register: 0 }, 'denied'],
    ['read', { register: 0, len: 201 }, 'denied'],
  ])('%s %j: %s', async (verb, args, code) => {
    const bench = await start('tcp', {}, { rules })
    expect((await bench[verb](args)).code).toBe(code)
    expect(bench.requests).toHaveLength(code ? 0 : 1)
  })

  test('a write needs confirm, and the port is not offered as plain serial', async () => {
    const { claw } = await start('rtu')
    const { code } = await claw.call('modbus_write', { register: 0, values: 1 })
    expect(code).toBe('confirmation_required')
    expect(claw.tools().filter(({ name }) => name.startsWith('serial'))).toEqual([])
  })
})

describe('replies', () => {
  test.each([
    [2, { register: 40001, table: 'holding' }, /illegal data address.*means holding register 0/],
    [2, { register: 40001 }, /holding register 0.*address on the wire, give table/],
    [6, { register: 0 }, /exception 6: device busy/],
    [99, { register: 0 }, /not a standard one/],
  ])('exception %i to %j is given in words', async (exception, args, words) => {
    const bench = await start('rtu')
    bench.answer = () => toFrame(1, [0x83, exception])
    expect(await bench.read(args)).toMatchObject({ error: words, data: { exception } })
  })

  test.each([
    ['rtu', 'bad CRC', (reply) => reply.with(4, 9)],
    ['rtu', 'unit 2 answered', (reply) => toFrame(2, reply.subarray(1, -2))],
    ['rtu', 'does not fit', () => toFrame(1, [4, 2, 0, 0])],
    ['rtu', 'did not answer', (_, request) => request],
    ['tcp', 'unit 2 answered', (reply) => reply.with(6, 2)],
    ['tcp', 'does not fit', (reply) => reply.with(7, 4)],
    ['tcp', 'did not answer', (reply) => reply.with(1, 99)],
    ['tcp', 'not Modbus TCP', () => 'HTTP/1.1 400'],
  ])('%s: %s', async (framing, words, answer) => {
    const bench = await start(framing, SHORT)
    bench.answer = answer
    expect((await bench.read({ register: 0 })).error).toContain(words)
  })

  test('the answer is found behind noise and the reply of another unit, byte by byte', async () => {
    const bench = await start('rtu')
    bench.hold(0, 5)
    bench.answer = async (reply, request) => {
      for (const byte of [0, ...request, ...toFrame(2, [3, 2, 0, 9]), ...reply]) {
        await bench.pty.write(Buffer.of(byte))
        await new Promise((resolve) => setTimeout(resolve, 1))
      }
    }
    expect((await bench.read({ register: 0 })).data.values).toEqual([5])
  })

  test.each(['rtu', 'tcp'])('%s: a late reply is not taken for the next', async (framing) => {
    const bench = await start(framing, SHORT)
    bench.hold(0, 111, 222)
    bench.answer = (first) => {
      const late = [first]
      bench.answer = (reply) => Buffer.concat([...late.splice(0), reply])
    }
    expect((await bench.read({ register: 0 })).code).toBe('timeout')
    expect((await bench.read({ register: 1 })).data.values).toEqual([222])
  })

  test.each([
    ['rtu', 'silence', () => undefined],
    ['rtu', "an adapter's echo alone", (request) => request],
    ['tcp', 'silence', () => undefined],
  ])('%s: a write that gets %s fails, and is not repeated', async (framing, _, echo) => {
    const bench = await start(framing, SHORT)
    const isWrite = (request) => request[framing === 'tcp' ? 7 : 1] === 6
    bench.answer = (reply, request) =>
      Buffer.of(...(echo(request) ?? []), ...(isWrite(request) ? [] : reply))
    const result = await bench.write({ register: 0, values: 1 })
    expect(result).toMatchObject({ code: 'timeout', data: { changed: true } })
    expect(bench.requests.filter(isWrite)).toHaveLength(1)
  })

  test('with echo set, a write is the only request', async () => {
    const bench = await start('rtu', { echo: false })
    expect((await bench.write({ register: 0, values: 1 })).data.written).toBe(1)
    expect(bench.requests).toHaveLength(1)
  })

  test('a server that closed an idle connection is connected again', async () => {
    const { read, sockets } = await start('tcp')
    await read({ register: 0 })
    await new Promise((resolve) => sockets[0].end().on('close', resolve))
    expect((await read({ register: 0 })).success).toBe(true)
  })
})

test('an interlock watches a point, and a write to any table of its unit needs approval', async () => {
  const flood = { name: 'flood', tool: 'modbus_read', args: { point: 'flow' }, every_ms: 10_000 }
  const interlocks = [{ ...flood, value: '0', above: 20 }]
  const { write } = await start('tcp', {}, { twin: true, interlocks })
  expect((await write({ register: 0, values: 1 })).error).toContain('a person to approve')
  expect((await write({ point: 'setpoint', values: 1 })).success).toBe(true)
})
