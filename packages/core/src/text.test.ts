import fc from 'fast-check'
import { expect, test } from 'vitest'
import { formatBytes, printable, suggest } from './text.js'

test('up to 16 bytes are 0x pairs, and more are rows of plain pairs', () => {
  expect(formatBytes(Uint8Array.of(0xab, 0x0d))).toBe('0xAB 0x0D')
  expect(formatBytes(new Uint8Array(16)).split(' ')).toEqual(Array(16).fill('0x00'))
  expect(formatBytes(Uint8Array.from({ length: 18 }, (_, index) => index))).toBe(
    '00 01 02 03 04 05 06 07 08 09 0A 0B 0C 0D 0E 0F\n10 11',
  )
})

test('control characters are shown, and other text is left alone', () => {
  expect(printable('a\x1b[2Jb\r\n\tç\r\x9b\u202e')).toBe('a\\x1b[2Jb\n\tç\\x0d\\x9b\\u202e')
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), (text) => {
      expect(printable(text).replace(/[\t\n]/g, '')).not.toMatch(/\p{Cc}/u)
    }),
  )
})

test.each([
  ['regster', 'register'],
  ['reg', 'register'],
  ['dtaa', 'data'],
  ['timeoutMs', 'timeout_ms'],
  ['timeout', 'timeout_ms'],
  ['LEN', 'len'],
  ['file'],
  ['mask'],
  ['erase'],
  ['pin'],
  [''],
])('the unknown name "%s" suggests only a close one', (typed, meant) => {
  const valid = ['data', 'len', 'name', 'size', 'register', 'register_bytes', 'timeout_ms']
  expect(suggest(typed, valid)).toBe(
    meant ? `Did you mean "${meant}"?` : `The valid names are ${valid.join(', ')}.`,
  )
})
