import { Eeprom } from '@claw/sim'
import { describe, expect, test } from 'vitest'
import { expectBytes, hex, noise, startMemories } from '../../test/memory-bench.js'

const NARROW = ['24c01', '24c02', '24c04', '24c08', '24c16']
const WIDE = ['24c32', '24c64', '24c128', '24c256', '24c512']

async function setUp(chip, { blank = false, ...config } = {}) {
  const eeprom = new Eeprom({ chip, writeCycleMs: 0 })
  if (!blank) eeprom.memory.set(noise(eeprom.memory.length))
  const before = eeprom.memory.slice()
  return { eeprom, before, ...(await startMemories({ i2c: { 80: eeprom } }, config)) }
}

const longestWrite = (sent) =>
  Math.max(...sent.flatMap(({ operations = [] }) => operations.map((op) => op.write?.length ?? 0)))

test.each([...NARROW, ...WIDE])('a %s is written across its middle, and read', async (chip) => {
  const { eeprom, before, read, write } = await setUp(chip)
  const [offset, data] = [before.length / 2 - 37, noise(90, 1)]
  expect((await write({ chip, offset, data })).data).toMatchObject({ written: 90, verified: true })
  before.set(data, offset)
  expectBytes(eeprom.memory, before)
  expect((await read({ chip, offset: offset - 1, len: 92 })).data.hex).toBe(
    hex(before.subarray(offset - 1, offset + 91)),
  )
})

test('only the pages that differ are written, and each write cycle is waited for', async () => {
  const { eeprom, before, write } = await setUp('24c32')
  eeprom.writeCycleMs = 5
  before[40] ^= 1
  before[200] ^= 1
  const args = { chip: 'AT24C32', data: before.subarray(0, 256) }
  expect((await write(args)).data.pages).toBe(2)
  expectBytes(eeprom.memory, before)
  expect((await write(args)).output).toContain('nothing was changed')
})

test('a chip that stays busy is a timeout, with its page in doubt', async () => {
  const { eeprom, write } = await setUp('24c32')
  eeprom.writeCycleMs = Infinity
  expect(await write({ chip: '24c32', offset: 60, data: noise(10) })).toMatchObject({
    code: 'timeout',
    error: expect.stringContaining('0x003C-0x003F is in doubt'),
    data: { in_doubt: { offset: 60, len: 4 }, written: 0, changed: true },
  })
})

test.each([[[]], [[{ name: 'id', chip: '24c32', addr: 0x50 }]]])(
  'a high WP pin is reported',
  async (chips) => {
    const { eeprom, write } = await setUp('24c32', { chips })
    eeprom.writeProtect = true
    expect(await write({ chip: '24c32', data: '00 11' })).toMatchObject({
      code: 'permission',
      error: expect.stringContaining('WP pin'),
    })
  },
)

describe('named as the wrong part', () => {
  test.each(NARROW.flatMap((chip) => [true, false].map((blank) => [chip, blank])))(
    'a %s (blank: %s) never gets a second address byte from a read',
    async (chip, blank) => {
      const { read, sent } = await setUp(chip, { blank })
      const result = await read({ chip: '24c32', offset: 5 })
      expect(result.error ?? result.output).toMatch(blank ? /is blank/ : /24c16 or smaller/)
      expect(longestWrite(sent)).toBeLessThan(2)
    },
  )

  test('a chip that cannot prove its size is read only with confirm', async () => {
    const { read, sent, before } = await setUp('24c64')
    expect(await read({ chip: '24c32' })).toMatchObject({
      code: 'confirmation_required',
      error: expect.stringContaining('did not prove its size'),
    })
    expect(longestWrite(sent)).toBeLessThan(2)
    const { data } = await read({ chip: '24c32', confirm: true })
    expect(data.hex).toBe(hex(before.subarray(0, 256)))
  })

  test('a large chip is not read as a small one', async () => {
    const { read } = await setUp('24c32')
    expect((await read({ chip: '24c02' })).error).toContain('24c32 or larger')
  })

  test.each([
    ['24c02', '24c32', false, /24c16 or smaller/],
    ['24c32', '24c02', false, /24c32 or larger/],
    ['24c32', '24c02', true, /or another part/],
    ['24c32', '24c256', false, /smaller than that part/],
    ['24c01', '24c02', true, /smaller than that part/],
    ['24c02', '24c04', false, /no chip answered at 0x51/],
  ])('a %s written as a %s (blank: %s) is left as it was', async (real, chip, blank, why) => {
    const { eeprom, before, write } = await setUp(real, { blank })
    expect((await write({ chip, offset: 3, data: '01 02 03' })).error).toMatch(why)
    expectBytes(eeprom.memory, before)
  })

  test('a blank small chip written as a large one does not pass as verified', async () => {
    const { write } = await setUp('24c02', { blank: true })
    expect((await write({ chip: '24c32', offset: 3, data: '01 02' })).error).toMatch(
      /24c16 or smaller.*0x0000-0x00FF is in doubt/,
    )
  })

  test('contents that repeat do not make the right part seem wrong', async () => {
    const { eeprom, write } = await setUp('24c32')
    eeprom.memory.set(eeprom.memory.map((_, at) => at))
    expect((await write({ chip: '24c32', data: 'AA' })).success).toBe(true)
  })
})

describe('policy', () => {
  test.each([
    ['declared', [{ name: 'id', chip: '24c32', addr: 0x50 }]],
    ['proven', []],
  ])('a %s chip is read, and not written, under access = "read"', async (_, chips) => {
    const { read, write, before } = await setUp('24c32', { chips, policy: { access: 'read' } })
    expect((await read({ chip: '24c32', offset: 4094 })).data.hex).toBe(hex(before.slice(4094)))
    expect((await write({ chip: '24c32', data: '00' })).code).toBe('denied')
  })

  test('a rule on any block guards the chip, before any I/O', async () => {
    const policy = { rules: [{ addr: [0x53], access: 'read' }] }
    const { write, sent } = await setUp('24c16', { policy })
    const result = await write({ chip: '24c16', offset: 0x2ff, data: '01 02' })
    expect(result).toMatchObject({ code: 'denied', error: expect.stringContaining('0x53') })
    expect(sent).toEqual([])
  })

  test('one yes, to the exact bytes, covers every block', async () => {
    const { write, eeprom } = await setUp('24c04', { policy: { access: 'ask' } })
    const asked = []
    const approve = async (summary) => asked.push(summary) > 0
    await write({ chip: '24c04', offset: 0xff, data: '01 02' }, { approve })
    expect(asked).toEqual([
      expect.stringContaining('24c04 at 0x50, write 0x01 0x02 at offset 0x00FF'),
    ])
    expect(hex(eeprom.memory.subarray(0xff, 0x101))).toBe('0102')
  })
})

test('a declared chip is reached through its switch, which is then shut again', async () => {
  const eeprom = new Eeprom({ writeCycleMs: 0 })
  let channels = 0
  const mux = {
    start: () => true,
    read: () => channels,
    write(byte) {
      channels = byte
      if (byte === 4) bench.i2c.parts.set(0x50, eeprom)
      else bench.i2c.parts.delete(0x50)
      return true
    },
  }
  const chips = [{ name: 'id', chip: '24c32', addr: 0x50, via: { addr: 0x70, channel: 2 } }]
  const { bench, read, write } = await startMemories({ i2c: { 112: mux } }, { chips })
  await write({ name: 'id', offset: 0x123, data: 'BE EF' })
  expect((await read({ name: 'id', offset: 0x122, len: 3 })).data.hex).toBe('ffbeef')
  expect(channels).toBe(0)
})

test.each([
  [{ addr: 0x50, data: '00' }, 'never guessed'],
  [{ chip: '24c08', addr: 0x56, data: '00' }, 'Give the first, 0x54'],
  [{ chip: '24c02', offset: 255, data: '00 01' }, '0x00FF-0x0100 runs past the end'],
  [{ chip: '24c02', file: 'big.bin' }, 'runs past the end'],
  [{ chip: '24c02' }, 'either data or file'],
  [{ chip: '24c02', data: '00', file: 'big.bin' }, 'either data or file'],
  [{ chip: '24c02', data: '00', len: 2 }, 'Leave len out'],
  [{ chip: '24c32', file: 'big.bin', len: 258 }, 'has only 257 bytes'],
  [{ chip: '24c02', file: 'empty.bin' }, 'is empty'],
  [{ chip: '24c02', file: 'none.bin' }, 'no such file'],
  [{ chip: '24c02', file: 'a.hex', offset: 1 }, 'its own addresses'],
])('%j is refused before any I/O', async (args, why) => {
  const files = { 'big.bin': noise(257), 'empty.bin': '', 'a.hex': ':0100000011EE\n:00000001FF' }
  const { write, sent } = await setUp('24c02', { files })
  expect(await write(args)).toMatchObject({
    code: 'invalid_argument',
    error: expect.stringContaining(why),
  })
  expect(sent).toEqual([])
})

test.each([
  ['24c02', /^Every byte is 0xFF/],
  ['24c32', /it is blank, or larger than a 24c32.*wiring/],
])('a dump of a blank %s has one warning', async (chip, warning) => {
  const { read } = await setUp(chip, { blank: true })
  const { data } = await read({ chip, file: 'dump.bin' })
  expect(data.warnings).toEqual([expect.stringMatching(warning)])
})
