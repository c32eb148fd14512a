import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createElf, createUf2Block } from '../test/files.js'
import { decodeImage, formatOfContent, formatOfFile, readElf } from './index.js'

const bytes = (hex) => Buffer.from(hex, 'hex')
const lines = (...records) => `${records.join('\n')}\n`
async function decode(format, content, options) {
  const segments = await decodeImage(Buffer.from(content), { name: 'a', format, ...options })
  return segments.map(({ address, bytes }) => [address, Buffer.from(bytes).toString('hex')])
}

const HEX = lines(':02001000DEAD63', ':02001200BEEF3F', ':020000040001F9', ':0100020042BB')
const END = ':00000001FF\n'
const SREC = lines('S0030000FC', 'S1050010DEAD5F', 'S1050012BEEF3B', 'S20501000242B5')
const ELF = createElf([
  { name: '.data', address: 0x2000_0000, loadAddress: 0x12, bytes: bytes('beef') },
  { name: '.text', address: 0x10, bytes: bytes('dead') },
  { name: '.comment', flags: 0, bytes: bytes('0102') },
  { name: '.bss', type: 8, address: 0x2000_0002, bytes: bytes('0000') },
  { name: '.config', address: 0x10002, bytes: bytes('42') },
])
const blocks = (options) => [
  createUf2Block(0x10, bytes('deadbeef'), { number: 0, count: 2, ...options }),
  createUf2Block(0x10002, bytes('42'), { number: 1, count: 2, ...options }),
]
const UF2 = Buffer.concat(blocks())
const ERRATUM = createUf2Block(0x10ffff00, Buffer.alloc(256, 0xef), {
  count: 2,
  family: 0xe48bff57,
})

test.each([
  ['ihex', 'plain', HEX + END],
  ['ihex', 'with comments', `; built at 12:30\n# by hand\n${HEX.replace('\n', ' // a:b\n')}${END}`],
  ['ihex', 'with a start address in its end record', `${HEX}:00010001FE`],
  ['ihex', 'with a start address record', `${HEX}:04000005080001C12D\n${END}`],
  ['ihex', 'with a segment address', HEX.replace(':020000040001F9', ':020000021000EC') + END],
  ['ihex', 'on one line', (HEX + END).replaceAll('\n', '')],
  ['ihex', 'as UTF-16', Buffer.from(`\ufeff${HEX}${END}`, 'utf16le')],
  ['srec', 'with an end record', `${SREC}S9030000FC`],
  ['srec', 'with only a count', `${SREC}S5030003F9`],
  ['srec', 'with a BOM, CRLF and Ctrl-Z', `\ufeff${SREC.replaceAll('\n', '\r\n')}S9030000FC\x1a`],
  ['srec', 'in lower case', `${SREC}S9030000FC`.toLowerCase()],
  ['elf', 'with .data stored after .text', ELF],
  ['uf2', 'plain', UF2],
  ['uf2', 'out of order', Buffer.concat(blocks().reverse())],
  ['uf2', "after picotool's extra block", Buffer.concat([ERRATUM, ...blocks({ family: 1 })])],
  ['uf2', 'with a comment', Buffer.concat([UF2, createUf2Block(0, bytes('00'), { flags: 1 })])],
])('%s, %s, is recognized and decoded', async (format, _, content) => {
  expect(formatOfContent(Buffer.from(content))).toBe(format)
  expect(await decode(format, content)).toEqual([
    [0x10, 'deadbeef'],
    [0x10002, '42'],
  ])
})

test('Intel HEX reaches all 32 bits, and a record may cross 64 KiB', async () => {
  const text = lines(':0200000480007A', ':04FFFE00DEADBEEFC7') + END
  expect(await decode('ihex', text)).toEqual([[0x8000_fffe, 'deadbeef']])
})

test.each([
  ['ihex', HEX.replace('42BB', '43BB') + END, 'a checksum is wrong on line 4'],
  ['ihex', HEX.replace('0100020042BB', '0200020042BA') + END, 'wrong length on line 4'],
  ['ihex', HEX, 'no end record'],
  ['ihex', END + HEX + END, 'more after the end record on line 2'],
  ['ihex', HEX + HEX.replace('0001F9', '0000FA').slice(32) + HEX + END, 'twice'],
  ['ihex', lines(':020000021000EC', ':04FFFE00DEADBEEFC7') + END, 'past the end of its segment'],
  ['ihex', `:00000006FA\n${END}`, 'unknown type 6'],
  ['ihex', `\n\nhello\n${HEX}${END}`, 'no whole record in "hello" on line 3'],
  ['ihex', END, 'no data records'],
  ['srec', SREC, 'no end record'],
  ['srec', `${SREC}S5030004F8`, 'it has 3 data records, but says 4'],
  ['srec', `${SREC.replace('42B5', '43B5')}S9030000FC`, 'a checksum is wrong on line 4'],
  ['srec', `S9030000FC\n${SREC}`, 'more after the end'],
  ['srec', 'S4030000FC', 'unknown type'],
  ['elf', HEX, 'does not start as an ELF'],
  ['elf', createElf([], { type: 1 }), 'object file'],
  ['elf', createElf([]), 'no data'],
  ['uf2', blocks()[0], '1 of its 2 blocks'],
  ['uf2', Buffer.from(UF2).fill(0, 1020), 'damaged at block 1'],
  ['uf2', Buffer.concat(blocks({ flags: 0x1000 })), 'holds files'],
  ['uf2', Buffer.concat([UF2, createUf2Block(0, bytes('00'), { family: 2 })]), 'several kinds'],
])('bad %s is refused (%#)', async (format, content, why) => {
  await expect(decode(format, content)).rejects.toThrow(why)
})

test('an ELF for another processor is refused by name', async () => {
  const riscV = createElf([{ name: '.text', bytes: bytes('00') }], { machine: 243 })
  await expect(decode('elf', riscV, { machine: 'Arm' })).rejects.toThrow('for RISC-V, not for Arm')
  expect(await decode('elf', ELF, { machine: 'Arm' })).toHaveLength(2)
})

test('an ELF lists its sections, and without them its segments are stored', async () => {
  expect(readElf(ELF, 'a').sections[3]).toMatchObject({ name: '.comment', bytes: bytes('0102') })
  const stripped = createElf([{ name: '.text', address: 4, bytes: bytes('42') }]).fill(0, 48, 52)
  expect(await decode('elf', stripped)).toEqual([[4, '42']])
})

const FILES = [
  ['ihex', Buffer.from(HEX + END.trim())],
  ['srec', Buffer.from(`${SREC}S9030000FC`)],
  ['elf', ELF],
  ['uf2', UF2],
]

test.each(FILES)('%s that is cut short anywhere is refused', async (format, content) => {
  for (let len = 0; len < content.length; len++) {
    await expect(decode(format, content.subarray(0, len))).rejects.toMatchObject({
      code: 'invalid_argument',
    })
  }
})

test.each(FILES)('damaged %s is decoded or refused, and never crashes', async (format, content) => {
  const damage = fc.array(fc.tuple(fc.nat(content.length - 1), fc.nat(255)), { maxLength: 4 })
  const property = fc.asyncProperty(damage, async (changes) => {
    const copy = Buffer.from(content)
    for (const [at, value] of changes) copy[at] = value
    await decode(format, copy).catch((error) => expect(error.code).toBe('invalid_argument'))
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})

test.each([
  ['a.HEX', 'junk', 'ihex'],
  ['a.hex', SREC, 'srec'],
  ['a.eep', HEX, 'ihex'],
  ['hat.eep', 'R-Pi\x01', 'raw'],
  ['a.s19', '', 'srec'],
  ['a.axf', '', 'elf'],
  ['a.bin', HEX, 'raw'],
])('%s (%#) is read in its format', (name, content, format) => {
  expect(formatOfFile(name, Buffer.from(content))).toBe(format)
})
