import { createHash } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { ClawError } from '@claw/core'
import { createFolder } from '@claw/fixtures'
import { describe, expect, test } from 'vitest'
import {
  answering,
  expectBytes,
  FLASH,
  flashWith,
  hex,
  noise,
  startMemories,
} from '../../test/memory-bench.js'

const WRITE = { ...FLASH, offset: 0x1800, data: 'FF FF' }
const SIZE = 0x3000
const finished = () => noise(SIZE).fill(0xff, 0x1800, 0x1802)
const withId = (flash) => flash
const withoutId = (flash) => answering(flash, { 75: '' })

/** Fails a write just after its erase. `fit` starts another claw, with the same home, on a chip. */
async function interrupt(kind) {
  const flash = flashWith(noise(SIZE))
  const home = createFolder()
  const fit = (chip) => startMemories({ spi: kind(chip) }, { home })
  const { bench, write, journalled } = await fit(flash)
  bench.onCommand(({ params }) => {
    if (params.bytes[0] === 0x02) throw new ClawError('timeout', 'the adapter hung.')
  })
  const result = await write(WRITE)
  return { flash, fit, result, path: journalled()[0] }
}

describe.each([
  ['with a unique id', withId],
  ['with no unique id', withoutId],
])('on a chip %s', (_, kind) => {
  test('the sector is in doubt, a read warns of it, and a rerun restores it', async () => {
    const { flash, fit, result, path } = await interrupt(kind)
    expect(result.error).toContain('0x1000-0x1FFF is in doubt')
    expect(result.error).toContain(path)
    expect(flash.peek(0x1000, 1)[0]).toBe(0xff)
    const { read, write, journalled } = await fit(flash)
    expect((await read(FLASH)).output).toMatch(/Warning: .*0x1000-0x1FFF.*unfinished/)
    expect((await write(WRITE)).data).toMatchObject({ verified: true, restored: 1 })
    expectBytes(flash.peek(0, SIZE), finished())
    expect(journalled()).toEqual([])
  })

  test.each([
    ['a blank chip', Buffer.alloc(SIZE, 0xff)],
    ['a chip that differs only in that sector', noise(SIZE).fill(0x5a, 0x1000, 0x2000)],
  ])('nothing is restored onto %s', async (_, contents) => {
    const { flash, fit } = await interrupt(kind)
    const other = flashWith(contents)
    const result = await (await fit(other)).write(WRITE)
    expect(result.code).toBe(kind === withId ? undefined : 'verify_failed')
    const expected = Buffer.from(contents)
    expectBytes(
      other.peek(0, SIZE),
      result.success ? expected.fill(0xff, 0x1800, 0x1802) : expected,
    )
    await (await fit(flash)).write(WRITE)
    expectBytes(flash.peek(0, SIZE), finished())
  })

  test('nothing is restored onto a chip that was reprogrammed meanwhile', async () => {
    const { flash, fit, path } = await interrupt(kind)
    flash.load(0, noise(SIZE, 2))
    expect((await (await fit(flash)).write(WRITE)).error).toContain(path)
    expectBytes(flash.peek(0, SIZE), noise(SIZE, 2))
  })
})

test('a unique id tells a chip from its twin in the very same state', async () => {
  const { flash, fit } = await interrupt(withId)
  const twin = flashWith(flash.peek(0, SIZE))
  await (await fit(twin)).write(WRITE)
  expectBytes(twin.peek(0, SIZE), flash.peek(0, SIZE))
})

test('another write to that sector brings the neighbours back too', async () => {
  const { flash, fit } = await interrupt(withId)
  await (await fit(flash)).write({ ...FLASH, offset: 0x1001, data: '42' })
  expectBytes(flash.peek(0, SIZE), finished().fill(0x42, 0x1001, 0x1002))
})

test('an entry has a version, and one of another version stops the write', async () => {
  const { flash, fit, path } = await interrupt(withId)
  const entry = JSON.parse(readFileSync(path, 'utf8'))
  expect(entry).toMatchObject({ v: 1, hex: hex(finished().subarray(0x1000, 0x2000)) })
  const { write, sentWith } = await fit(flash)
  for (const text of [JSON.stringify({ ...entry, v: 2 }), '{"v":1,"hex":"00"}', '{"v']) {
    writeFileSync(path, text)
    expect(await write(WRITE)).toMatchObject({ code: 'unsupported', data: { changed: false } })
  }
  expect(sentWith(0x06)).toEqual([])
})

test('an entry of 4 KiB from release 0.1.0 restores a part that is now erased by 64 KiB', async () => {
  const flash = flashWith(noise(0x20000).fill(0xff, 0x1000, 0x2000), { sfdp: false })
  const sector = finished().subarray(0x1000, 0x2000)
  // That release hashed 256 bytes from each side of the sector, then from each sixteenth of the chip.
  const samples = [0xf00, 0x2000, ...Array.from({ length: 16 }, (_, index) => index * 0x40000)]
  const hash = createHash('sha256')
  for (const at of samples) hash.update(flash.peek(at % flash.sizeBytes, 256))
  const entry = JSON.stringify({ v: 1, witness: hash.digest('hex'), hex: hex(sector) })
  const home = createFolder({ 'journal/c22016-on-sim0@00001000.json': entry })
  const { write, journalled } = await startMemories(
    { spi: answering(flash, { 159: 'c22016' }) },
    { home },
  )
  expect((await write(WRITE)).data).toMatchObject({ verified: true, restored: 1 })
  expectBytes(flash.peek(0, 0x20000), noise(0x20000).fill(0xff, 0x1800, 0x1802))
  expect(journalled()).toEqual([])
})

test('a sector that cannot be journalled is not erased', async () => {
  const flash = flashWith(noise(SIZE))
  const { write } = await startMemories({ spi: flash }, { home: createFolder({ journal: '' }) })
  expect(await write(WRITE)).toMatchObject({ code: 'permission', data: { in_doubt: null } })
  expectBytes(flash.peek(0, SIZE), noise(SIZE))
})

test('neighbours that were misread are not written back', async () => {
  const flash = flashWith(noise(SIZE))
  let reads = 0
  const transfer = (bytes, settings) => {
    const reply = flash.transfer(bytes, settings)
    if (bytes[0] === 0x03 && reads++ === 0) reply[9] ^= 1
    return reply
  }
  const { write } = await startMemories({ spi: { transfer } })
  expect((await write(WRITE)).error).toContain('two reads of 0x1000-0x1FFF differ')
  expectBytes(flash.peek(0, SIZE), noise(SIZE))
})
