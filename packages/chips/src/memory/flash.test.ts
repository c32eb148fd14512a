import { describe, expect, test } from 'vitest'
import {
  answering,
  expectBytes,
  FLASH,
  flashWith,
  hex,
  MIB,
  noise,
  startMemories,
} from '../../test/memory-bench.js'

const [PROGRAM, ERASE] = [0x02, 0x20]
const run = (flash, ...instructions) => {
  for (const each of instructions) flash.transfer(Buffer.from(each, 'hex'), { mode: 0 })
}

test('an unaligned image keeps its neighbours, on a chip that takes its time', async () => {
  const contents = noise(0x5000)
  const flash = flashWith(contents, { timeScale: 0.2 })
  const image = noise(0x1234, 1)
  const { write, journalled } = await startMemories({ spi: flash }, { files: { 'a.bin': image } })
  expect(await write({ ...FLASH, file: 'a.bin', offset: 0x1f01 })).toMatchObject({
    data: { written: 0x1234, verified: true, erased: 3, pages: 48 },
  })
  contents.set(image, 0x1f01)
  expectBytes(flash.peek(0, 0x5000), contents)
  expect(journalled()).toEqual([])
})

test('it erases only where a bit must rise, and programs only the pages that differ', async () => {
  const old = Buffer.alloc(0x3000, 0x0f)
  const image = Buffer.from(old)
  image[0x0234] = 0x05
  image.fill(0xff, 0x2100)
  const flash = flashWith(old)
  const { write, sentWith } = await startMemories({ spi: flash }, { files: { 'a.bin': image } })
  await write({ ...FLASH, file: 'a.bin' })
  expect(sentWith(PROGRAM, ERASE).map(({ bytes }) => hex(bytes.subarray(0, 4)))).toEqual([
    '02000200',
    '20002000',
    '02002000',
  ])
  expectBytes(flash.peek(0, 0x3000), image)
})

describe('its size', () => {
  test.each([
    ['SFDP, whatever the id says', { sizeBytes: 2 * MIB }, '1f4501', 2 * MIB],
    ['the JEDEC id', { sfdp: false }, 'c22017', 8 * MIB],
    ['an id past 19h', { sfdp: false }, '20ba20', 64 * MIB],
  ])('comes from %s', async (_, options, id, size) => {
    const { read } = await startMemories({ spi: answering(flashWith([], options), { 159: id }) })
    expect((await read({ ...FLASH, len: 1 })).data.size).toBe(size)
  })

  test.each([
    ['a14016', 'unsupported'],
    ['1f2500', 'unsupported'],
    ['ffffff', 'no_ack'],
    ['000000', 'no_ack'],
  ])('is not guessed from the id %s', async (id, code) => {
    const spi = answering(flashWith(undefined, { sfdp: false }), { 159: id })
    const { write, sentWith } = await startMemories({ spi })
    expect((await write({ ...FLASH, data: '00' })).code).toBe(code)
    expect(sentWith(0x06)).toEqual([])
  })

  test('bounds a write, which would otherwise wrap round', async () => {
    const { write } = await startMemories({ spi: flashWith() })
    expect(await write({ ...FLASH, offset: MIB - 1, data: '00 00' })).toMatchObject({
      error: expect.stringMatching(/runs past the end.*Nothing was changed/),
    })
  })
})

test('an M25P, which erases 64 KiB at the least, keeps all of that', async () => {
  const contents = noise(0x20000)
  const flash = flashWith(contents, { sfdp: false })
  const { write, sentWith } = await startMemories({ spi: answering(flash, { 159: '202014' }) })
  await write({ ...FLASH, offset: 0x18000, data: 'FF FF' })
  expectBytes(flash.peek(0, 0x20000), contents.fill(0xff, 0x18000, 0x18002))
  expect(sentWith(0xd8, ERASE).map(({ bytes }) => hex(bytes))).toEqual(['d8010000'])
})

test.each([
  ['three', [], '03000100'],
  ['four', ['b7'], '0300000100'],
])('past 16 MiB, a chip in %s-byte mode still boots afterwards', async (_, setUp, bootRead) => {
  const flash = flashWith(noise(0x200), { sizeBytes: 32 * MIB })
  flash.load(0x1000000, noise(0x200, 1))
  run(flash, ...setUp)
  const { status } = flash
  const { write, read } = await startMemories({ spi: flash })
  await write({ ...FLASH, offset: 0x1000100, data: 'FF EE' })
  expect((await read({ ...FLASH, offset: 0x1000100, len: 2 })).data.hex).toBe('ffee')
  expectBytes(flash.peek(0x1000000, 0x200), noise(0x200, 1).fill('ffee', 0x100, 0x102, 'hex'))
  expect(flash.status).toBe(status)
  const ask = (text) => flash.transfer(Buffer.from(`${text}00`, 'hex'), { mode: 0 }).at(-1)
  expect([ask('c8'), ask(bootRead)]).toEqual([0, noise(0x200)[0x100]])
})

test.each([
  ['an N25Q256', '20ba19100000', 'unsupported', 0xff],
  ['an MT25QL256', '20ba19104400', undefined, 0x00],
])('past 16 MiB, %s is written only if 12h is its page program', async (_, id, code, byte) => {
  const flash = flashWith([], { sizeBytes: 32 * MIB })
  const { write } = await startMemories({ spi: answering(flash, { 159: id }) })
  expect((await write({ ...FLASH, offset: 16 * MIB, data: '00' })).code).toBe(code)
  expect(flash.peek(16 * MIB, 1)[0]).toBe(byte)
})

test.each([
  ['powered down', ['b9']],
  ['still erasing', ['06', '20001000']],
])('a chip that is %s is read all the same', async (_, instructions) => {
  const flash = flashWith(Buffer.from('boot'), { timeScale: 2 })
  const { read } = await startMemories({ spi: flash })
  run(flash, ...instructions)
  expect((await read({ ...FLASH, len: 4 })).data.hex).toBe(hex('boot'))
})

describe('write protection', () => {
  test.each([
    [4, 0x001c, '0x0000-0x3FFFFF'],
    [4, 0x0004, '0x3F0000-0x3FFFFF'],
    [4, 0x0034, '0x0000-0xFFFFF'],
    [4, 0x0048, '0x3FE000-0x3FFFFF'],
    [4, 0x4004, '0x0000-0x3EFFFF'],
    [4, 0x4000, '0x0000-0x3FFFFF'],
    [4, 0x40000, '0x0000-0x3FFFFF'],
    [32, 0x0024, '0x1000000-0x1FFFFFF'],
    [32, 0x0044, '0x0000-0xFFFF'],
  ])('of %i MiB with status %i is %s, and nothing is erased', async (mib, status, range) => {
    const [first, last] = range.split('-').map(Number)
    const flash = flashWith(undefined, { sizeBytes: mib * MIB, status })
    const { write, sentWith } = await startMemories({ spi: flash })
    for (const offset of [Math.max(first - 1, 0), last - 1]) {
      expect(await write({ ...FLASH, offset, data: '00 00' })).toMatchObject({
        code: 'permission',
        error: expect.stringContaining(`${range} of spi-nor`),
        data: { changed: false },
      })
    }
    expect(sentWith(0x06)).toEqual([])
    for (const offset of [first - 1, last + 1].filter((at) => at >= 0 && at < mib * MIB))
      expect((await write({ ...FLASH, offset, data: '00' })).success).toBe(true)
  })

  test('does not stop an image whose protected part is already there', async () => {
    const flash = flashWith(noise(0x1000), { status: 0x64 })
    const { write } = await startMemories({ spi: flash }, { files: { 'a.bin': noise(0x1100) } })
    await write({ ...FLASH, file: 'a.bin' })
    expectBytes(flash.peek(0, 0x1100), noise(0x1100))
  })

  test("on another maker's part is any block-protect bit, and 35h is never sent", async () => {
    const flash = flashWith(undefined, { status: 0x20 })
    const { write, sentWith } = await startMemories({ spi: answering(flash, { 159: 'c22014' }) })
    expect((await write({ ...FLASH, data: '00' })).code).toBe('permission')
    flash.status = 0x40
    expect((await write({ ...FLASH, data: '00' })).success).toBe(true)
    expect(sentWith(0x35)).toEqual([])
  })
})

test('a program that the chip ignores fails its verification', async () => {
  const { write } = await startMemories({ spi: answering(flashWith(), { [PROGRAM]: '' }) })
  expect(await write({ ...FLASH, offset: 0x10, data: 'FF 12' })).toMatchObject({
    code: 'verify_failed',
    error: expect.stringContaining('0x0011 reads back as 0xFF, not 0x12'),
    data: { verified: false, in_doubt: { offset: 0x10, len: 2 } },
  })
})

test('a cancelled write completes the sector at hand, and says where it stopped', async () => {
  const [contents, image] = [noise(0x4000), noise(0x2000, 1)]
  const flash = flashWith(contents)
  const { bench, write } = await startMemories({ spi: flash }, { files: { 'a.bin': image } })
  const cancel = new AbortController()
  bench.onCommand(({ params }) => params.bytes[0] === ERASE && cancel.abort())
  const args = { ...FLASH, file: 'a.bin', offset: 0x800 }
  expect(await write(args, { signal: cancel.signal })).toMatchObject({
    code: 'cancelled',
    error: expect.stringContaining('verified below 0x1000. No byte is in doubt'),
    data: { written: 0x800, stopped_at: 0x1000, in_doubt: null },
  })
  expectBytes(flash.peek(0, 0x4000), contents.fill(image, 0x800, 0x1000))
  expect((await write(args)).data.erased).toBe(2)
  expectBytes(flash.peek(0, 0x4000), contents.fill(image, 0x800, 0x2800))
})

test('a cancel does not wait for an erase that never ends', async () => {
  const { bench, write } = await startMemories({ spi: flashWith([0], { timeScale: Infinity }) })
  const cancel = new AbortController()
  bench.onCommand(({ params }) => params.bytes[0] === ERASE && cancel.abort())
  expect(await write({ ...FLASH, data: '55' }, { signal: cancel.signal })).toMatchObject({
    code: 'cancelled',
    data: { in_doubt: { offset: 0, len: 0x1000 } },
  })
})

test('under access = "read", only a declared flash is read, and none is written', async () => {
  const policy = { access: 'read' }
  const stranger = await startMemories({ spi: flashWith() }, { policy })
  expect((await stranger.read(FLASH)).code).toBe('denied')
  expect(stranger.sent).toEqual([])
  const chips = [{ name: 'boot', ...FLASH }]
  const { read, write } = await startMemories({ spi: flashWith([7]) }, { policy, chips })
  expect((await read({ name: 'boot', len: 1 })).data.hex).toBe('07')
  expect((await write({ name: 'boot', data: '00' })).code).toBe('denied')
})

test('every transfer, the first included, is at the given speed', async () => {
  const { read, write, sent } = await startMemories({ spi: flashWith() })
  await read({ ...FLASH, speed: 250_000 })
  await write({ ...FLASH, speed: '250000', data: '00' })
  expect(new Set(sent.map(({ speedHz }) => speedHz))).toEqual(new Set([250_000]))
})
