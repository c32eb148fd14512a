import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ClawError } from '@claw/core'
import { createFolder } from '@claw/fixtures'
import { Eeprom } from '@claw/sim'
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

const ERASES = [0x20, 0x52, 0xd8]
const SIZE = 0x30000
const files = { 'a.bin': noise(0x1a000, 1) }
/** From within a sector, over a block of 32 KiB and one of 64, to within another sector. */
const WRITE = { ...FLASH, file: 'a.bin', offset: 0x6800 }
const finished = () => noise(SIZE).fill(files['a.bin'], 0x6800, 0x20800)

test('it uses the largest erase that the image covers, and counts sectors', async () => {
  const flash = flashWith(noise(SIZE))
  const { write, sentWith } = await startMemories({ spi: flash }, { files })
  expect((await write(WRITE)).data.erased).toBe(27)
  const erases = sentWith(...ERASES).map(({ bytes }) => hex(bytes))
  expect(erases).toEqual(['20006000', '20007000', '52008000', 'd8010000', '20020000'])
  expectBytes(flash.peek(0, SIZE), finished())
})

test('a block with a sector that already matches is not erased as one', async () => {
  const image = noise(0x10000, 1).fill(noise(0x1000), 0, 0x1000)
  const flash = flashWith(noise(0x10000))
  const { write } = await startMemories({ spi: flash }, { files: { 'a.bin': image } })
  expect((await write({ ...FLASH, file: 'a.bin' })).data.erased).toBe(15)
  expectBytes(flash.peek(0, 0x10000), image)
})

test('a patch of four bytes erases one sector', async () => {
  const { write, sentWith } = await startMemories({ spi: flashWith(noise(SIZE)) })
  await write({ ...FLASH, offset: 0x10000, data: 'FF FF FF FF' })
  expect(sentWith(...ERASES).map(({ bytes }) => hex(bytes))).toEqual(['20010000'])
})

test('a write that fails within a block has the rest of it in doubt, and a rerun completes', async () => {
  const flash = flashWith(noise(SIZE))
  const { bench, write } = await startMemories({ spi: flash }, { files })
  let hangs = 1
  bench.onCommand(({ params }) => {
    if (hex(params.bytes).startsWith('02012100') && hangs--) throw new ClawError('timeout', 'hung.')
  })
  expect((await write(WRITE)).data).toMatchObject({
    stopped_at: 0x12000,
    in_doubt: { offset: 0x12000, len: 0xe000 },
  })
  expect((await write(WRITE)).success).toBe(true)
  expectBytes(flash.peek(0, SIZE), finished())
})

test('a write that is cancelled during a transfer that never ends logs how far it got', async () => {
  const home = createFolder()
  const { bench, claw, write } = await startMemories(
    { spi: flashWith(noise(SIZE)) },
    { files, home },
  )
  const cancel = new AbortController()
  bench.onCommand(({ params }) => {
    if (!hex(params.bytes).startsWith('02007100')) return
    cancel.abort()
    return new Promise(() => {})
  })
  const { code, data } = await write(WRITE, { signal: cancel.signal })
  expect([code, data.stopped_at]).toEqual(['cancelled', 0x7000])
  await claw.close()
  expect(readFileSync(join(home, 'audit/000001.jsonl'), 'utf8')).toContain(
    'verified below 0x7000. 0x7000-0x7FFF is in doubt',
  )
})

test("a clip that slips during the journal's samples does not block the rerun", async () => {
  const flash = flashWith(noise(SIZE))
  let [isOff, slips] = [false, 1]
  function transfer(bytes, settings) {
    if (hex(bytes).startsWith('03020000') && slips-- > 0) isOff = true
    return isOff ? Buffer.alloc(bytes.length, 0xff) : flash.transfer(bytes, settings)
  }
  const withoutUniqueId = answering({ transfer }, { 75: '' })
  const { write } = await startMemories({ spi: withoutUniqueId })
  const patch = { ...FLASH, offset: 0x1800, data: 'FF FF' }
  expect((await write(patch)).code).toBe('no_ack')
  isOff = false
  expect((await write(patch)).error).toBeUndefined()
  expectBytes(flash.peek(0, SIZE), noise(SIZE).fill(0xff, 0x1800, 0x1802))
})

test.each([
  [{ fill: 'FF' }, Buffer.alloc(SIZE, 0xff)],
  [{ fill: 0, offset: 5, len: 3 }, noise(SIZE).fill(0, 5, 8)],
])('%j fills that range', async (args, wanted) => {
  const flash = flashWith(noise(SIZE))
  await (await startMemories({ spi: flash })).write({ ...FLASH, ...args })
  expectBytes(flash.peek(0, SIZE), wanted)
})

test.each([
  [{ fill: 0, data: '00' }, 'either data or file'],
  [{ fill: 256 }, 'over the limit'],
  [{ data: '00', base: 16 }, 'Use offset'],
  [{ data: '00', size: 100_000 }, 'power of two'],
  [{ file: 'a.bin', base: 16 }, 'takes offset, not base'],
])('%j is refused before any I/O', async (args, why) => {
  const { write, sent } = await startMemories({ spi: flashWith() }, { files })
  expect((await write({ ...FLASH, ...args })).error).toContain(why)
  expect(sent).toEqual([])
})

test('compare gives the ranges that differ', async () => {
  const image = noise(0x3000)
  for (const at of [0x10, 0xffb, 0xffc, 0xffd]) image[at] ^= 1
  const { read } = await startMemories(
    { spi: flashWith(noise(SIZE)) },
    { files: { 'a.bin': image } },
  )
  expect(await read({ ...FLASH, compare: 'a.bin' })).toMatchObject({
    output: expect.stringContaining('in 4 of 12288 bytes: 0x0010, 0x0FFB-0x0FFD'),
    data: {
      equal: false,
      differences: [
        { offset: 0x10, len: 1 },
        { offset: 0xffb, len: 3 },
      ],
    },
  })
})

describe('without confirm', () => {
  test('a write says what would change, and only reads', async () => {
    const { write, sentWith } = await startMemories({ spi: flashWith([1, 2, 3]) })
    expect(await write({ ...FLASH, data: '01 05 03', confirm: false })).toMatchObject({
      code: 'confirmation_required',
      error: expect.stringContaining('It would change 1 of 3 bytes: 0x0001 (010203 to 010503).'),
    })
    expect(sentWith(0x06)).toEqual([])
  })

  test('a long write says how long, and names speed', async () => {
    const { write } = await startMemories({ spi: flashWith() })
    // Three passes of 1 MiB at 100 kHz take 252 s.
    const { error } = await write({ ...FLASH, fill: 0, speed: 100_000, confirm: false })
    expect(error).toMatch(/takes about 4 min at 0.1 MHz.*higher speed/)
  })
})

test('a part number names a flash', async () => {
  const { read } = await startMemories({ spi: flashWith() })
  expect((await read({ chip: 'W25Q32JV' })).data.size).toBe(MIB)
})

test.each([
  ['at24c1024', '24c1024', 0x20000],
  ['at24cm02', '24cm02', 0x40000],
])('an %s is written across its I2C addresses', async (chip, model, sizeBytes) => {
  const eeprom = new Eeprom({ chip: model, writeCycleMs: 0 })
  const chips = [{ name: 'big', chip, addr: 0x50 }]
  const { read, write } = await startMemories({ i2c: { 80: eeprom } }, { chips })
  const offset = sizeBytes - 0x10002
  await write({ name: 'big', offset, data: '01 02 03 04' })
  expectBytes(
    eeprom.memory,
    Buffer.alloc(sizeBytes, 0xff).fill('01020304', offset, offset + 4, 'hex'),
  )
  expect((await read({ name: 'big', offset, len: 4 })).data.hex).toBe('01020304')
})
