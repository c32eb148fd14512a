import { createHash } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import {
  expectBytes,
  FLASH,
  flashWith,
  hex,
  MIB,
  noise,
  startMemories,
} from '../../test/memory-bench.js'

const DUMP = { ...FLASH, file: 'dump.bin' }

test('each row of the output starts with its offset, and the longest read fits whole', async () => {
  const contents = noise(MIB)
  const { read } = await startMemories({ spi: flashWith(contents) })
  const { output } = await read({ ...FLASH, offset: 0xfe008, len: 4096 })
  const rows = output
    .split('\n')
    .slice(1)
    .map((row) => row.split(': '))
  expect([rows[0][0], rows[1][0], rows.at(-1)[0]]).toEqual(['0xFE008', '0xFE018', '0xFEFF8'])
  const shown = Buffer.from(rows.map(([, pairs]) => pairs.replaceAll(' ', '')).join(''), 'hex')
  expectBytes(shown, contents.subarray(0xfe008, 0xff008))
})

test('a dump is the whole chip, read twice in nearly the fewest transfers', async () => {
  const contents = noise(MIB)
  const { read, cwd, sent } = await startMemories({ spi: flashWith(contents) })
  const progress = []
  const { data, output } = await read(DUMP, { onProgress: (...step) => progress.push(step) })
  const sha256 = createHash('sha256').update(contents).digest('hex')
  expect(data).toEqual({ file: join(cwd, 'dump.bin'), offset: 0, len: MIB, size: MIB, sha256 })
  expect(output).toContain(sha256)
  expectBytes(readFileSync(data.file), contents)
  const fewest = Math.ceil(MIB / (4096 - 4))
  expect(sent.length / 2).toBeGreaterThanOrEqual(fewest)
  expect(sent.length / 2).toBeLessThanOrEqual(1.05 * fewest)
  expect(progress.at(-1)).toEqual([2 * MIB, 2 * MIB])
})

test('without a file it gives 256 bytes, or what is left, and at most 4096', async () => {
  const { read } = await startMemories({ spi: flashWith(noise(MIB)) })
  expect((await read(FLASH)).data.hex).toBe(hex(noise(256)))
  expect((await read({ ...FLASH, offset: MIB - 3 })).data.len).toBe(3)
  expect((await read({ ...FLASH, len: 4096 })).data.hex).toBe(hex(noise(4096)))
  expect((await read({ ...FLASH, len: 4097 })).error).toContain('Give a file')
  expect((await read({ ...FLASH, offset: MIB })).error).toContain('runs past the end')
})

test.each([
  [0x00, ['Every byte is 0x00']],
  [0xff, ['Every byte is 0xFF']],
  [0x55, []],
])('a dump of nothing but %i warns: %j', async (byte, warnings) => {
  const { read } = await startMemories({ spi: flashWith(Buffer.alloc(9000, byte)) })
  const { output, data } = await read({ ...DUMP, len: 9000 })
  expect(output.match(/Every byte is 0x../g) ?? []).toEqual(warnings)
  expect(data.warnings ?? []).toHaveLength(warnings.length)
})

test.each([
  ['a bit that flips', 'verify_failed', (reply, count) => count === 20 && reply.fill(0, 99, 100)],
  ['a clip that falls off', 'no_ack', (reply, count) => count > 0 && reply.fill(0xff)],
  ['a cancel', 'cancelled', (_, count, cancel) => count === 5 && cancel.abort()],
])('after %s, the old file is intact and no other is left', async (_, code, fault) => {
  const flash = flashWith(noise(0x10000))
  const cancel = new AbortController()
  let reads = 0
  const transfer = (bytes, settings) => {
    const reply = flash.transfer(bytes, settings)
    if (bytes[0] === 0x03) reads++
    fault(reply, reads, cancel)
    return reply
  }
  const { read, cwd } = await startMemories({ spi: { transfer } }, { files: { 'dump.bin': 'old' } })
  const result = await read({ ...DUMP, len: 0x10000, overwrite: true }, { signal: cancel.signal })
  expect(result.code).toBe(code)
  expect(readdirSync(cwd)).toEqual(['dump.bin'])
  expect(readFileSync(join(cwd, 'dump.bin'), 'utf8')).toBe('old')
})

test.each([
  ['dump.bin', 'invalid_argument'],
  ['none/dump.hex', 'invalid_argument'],
  ['../dump.bin', 'denied'],
  [' ', 'invalid_argument'],
])('the path %j is refused before any I/O', async (file, code) => {
  const { read, sent } = await startMemories({ spi: flashWith() }, { files: { 'dump.bin': 'old' } })
  expect((await read({ ...FLASH, file })).code).toBe(code)
  expect(sent).toEqual([])
})
