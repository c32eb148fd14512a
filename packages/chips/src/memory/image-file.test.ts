import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createElf, createUf2Block } from '../../../image/test/files.js'
import { expectBytes, FLASH, flashWith, noise, startMemories } from '../../test/memory-bench.js'

const END = ':00000001FF'
/** Two runs in one sector, and one past 64 KiB. */
const RECORDS = [':02001000DEAD63', ':02002000BEEF31', ':020000040001F9', ':0100020042BB', END]
const TEXT = `${RECORDS.join('\n')}\n`

async function program(content, file = 'a.hex') {
  const flash = flashWith(noise(0x11000))
  const { write, sent } = await startMemories({ spi: flash }, { files: { [file]: content } })
  return { flash, sent, result: await write({ ...FLASH, file }) }
}

test.each([
  ['plain', TEXT],
  ['with a BOM and CRLF', `\ufeff${TEXT.replaceAll('\n', '\r\n')}`],
  ['as UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le')],
  ['as big-endian UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le').swap16()],
  ['in lower case, with blank lines and Ctrl-Z', `${RECORDS.join(' \n\n').toLowerCase()}\n\x1a`],
  ['with a segment address', TEXT.replace(':020000040001F9', ':020000021000EC')],
])('a sparse file, %s, changes only its own bytes', async (_, content) => {
  const { flash, result } = await program(content, 'FIRMWARE.HEX')
  expect(result.data.written).toBe(5)
  const wanted = noise(0x11000)
  wanted.set([0xde, 0xad], 0x10)
  wanted.set([0xbe, 0xef], 0x20)
  wanted[0x10002] = 0x42
  expectBytes(flash.peek(0, 0x11000), wanted)
})

test.each([
  ['a bad checksum', TEXT.replace('42BB', '43BB'), 'a checksum is wrong on line 4'],
  ['no end', RECORDS.slice(0, -1).join('\n'), 'no end record'],
  ['an early end', `${END}\n${TEXT}`, 'more after the end record on line 2'],
  [
    'an end between two files',
    `:0100000011EE\n${END}\n${RECORDS.slice(2).join('\n')}`,
    'more after the end record',
  ],
  [
    'one address twice',
    TEXT.replace(':020000040001F9', ':020000020001FB').replace(':0100020042BB', ':0100000042BD'),
    '0x0010 twice',
  ],
  ['no data', END, 'no data records'],
  ['binary', noise(100), 'set format to "raw"'],
])('a file with %s is refused before any I/O', async (_, content, why) => {
  const { result, sent } = await program(content)
  expect(result).toMatchObject({ code: 'invalid_argument', error: expect.stringContaining(why) })
  expect(sent).toEqual([])
})

test("a dump carries the chip's addresses, across 64 KiB", async () => {
  const flash = flashWith()
  flash.load(0xfffe, Buffer.from('deadbeef', 'hex'))
  const { read } = await startMemories({ spi: flash })
  const { data } = await read({ ...FLASH, file: 'a.hex', offset: 0xfffe, len: 4 })
  expect(readFileSync(data.file, 'utf8')).toBe(
    `:020000040000FA\n:02FFFE00DEAD76\n:020000040001F9\n:02000000BEEF51\n${END}\n`,
  )
})

test.each([0xfffd, 0xfffe, 0x11000])('a dump of %i bytes goes back in as it was', async (len) => {
  const { read } = await startMemories({ spi: flashWith(noise(0x12000, 1)) })
  const { data } = await read({ ...FLASH, file: 'a.hex', offset: 3, len })
  const { flash, result } = await program(readFileSync(data.file))
  expect(result.data.written).toBe(len)
  expectBytes(flash.peek(3, len), noise(0x12000, 1).subarray(3, 3 + len))
})

const DEAD = Buffer.from('dead', 'hex')
const HEX = `:02001000DEAD63\n${END}\n`
const SREC = 'S0030000FC\nS1050010DEAD5F\nS9030000FC\n'
const ELF = createElf([{ name: '.text', address: 0x10, bytes: DEAD }])

test.each([
  ['a.eep', HEX, {}],
  ['a.hex', '; built today\n:02001000DEAD63 // the magic\n:00010001FE\n', {}],
  ['a.hex', `:0200000480007A\n${HEX}`, { base: '0x80000000' }],
  ['a.s19', SREC, {}],
  ['a.hex', SREC, {}],
  ['a.txt', SREC, { format: 'srec' }],
  ['a.elf', ELF, {}],
  ['a.uf2', createUf2Block(0x1000_0010, DEAD), { base: 0x1000_0000 }],
  ['a.eep', DEAD, { offset: 0x10 }],
])('case %#, %s, is decoded, written, and then compares equal', async (file, content, args) => {
  const flash = flashWith()
  const { read, write } = await startMemories({ spi: flash }, { files: { [file]: content } })
  const { data } = await write({ ...FLASH, file, ...args })
  expect([data.written, data.warnings]).toEqual([2, undefined])
  expectBytes(flash.peek(0, 0x100), Buffer.alloc(0x100, 0xff).fill(DEAD, 0x10, 0x12))
  expect((await read({ ...FLASH, compare: file, ...args })).data.equal).toBe(true)
})

test.each([
  ['ihex', Buffer.from(HEX)],
  ['srec', Buffer.from(SREC)],
  ['elf', ELF],
])('%s under another name is written as it is, with a warning', async (format, content) => {
  const { flash, result } = await program(content, 'a.bin')
  expect(result.output).toMatch(new RegExp(`Warning: .*set format to "${format}"`))
  expectBytes(flash.peek(0, content.length), content)
})

test("a file at a processor's addresses names the base that it needs", async () => {
  const { result } = await program(`:0200000490006A\n${HEX}`)
  expect(result).toMatchObject({
    error: expect.stringMatching(/Set base .* such as 0x90000000/),
    data: { changed: false },
  })
})

test("a person's yes covers the file that they were shown, and no other", async () => {
  const flash = flashWith()
  const config = { files: { 'a.bin': 'abc' }, policy: { access: 'ask' } }
  const { cwd, write } = await startMemories({ spi: flash }, config)
  let question = ''
  async function approve(text) {
    question = text
    writeFileSync(join(cwd, 'a.bin'), 'abd')
    return true
  }
  expect(await write({ ...FLASH, file: 'a.bin' }, { approve })).toMatchObject({
    code: 'denied',
    error: expect.stringContaining('changed since it was approved'),
  })
  // The SHA-256 of "abc" is the first example of FIPS 180.
  expect(question).toContain('3 bytes, SHA-256 ba7816bf8f01cfea')
  expect(flash.peek(0, 1)[0]).toBe(0xff)
})
