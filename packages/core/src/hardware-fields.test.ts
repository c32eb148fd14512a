import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import * as arg from './arg.js'

const hex = (value, digits = 2) => value.toString(16).padStart(digits, '0')

describe('an address', () => {
  const { parse } = arg.address()

  test.each([72, '0x48', '0X48', '48h', '48H', ' 0x48 ', '0x048'])('%j is 0x48', (input) => {
    expect(parse(input)).toBe(0x48)
  })

  test('bare digits are hex if they have a letter, and plain if both readings agree', () => {
    expect(['4c', '4C', '8', '08'].map(parse)).toEqual([0x4c, 0x4c, 8, 8])
  })

  test('ambiguous bare digits are refused, with both readings', () => {
    expect(() => parse('48')).toThrow(/hex 0x48 \(72\) or decimal 48 \(0x30\)/)
  })

  test('a shifted address is refused, with the unshifted one', () => {
    expect(() => parse(0xa0)).toThrow(/the address is 0x50/)
    expect(() => parse('0xA1')).toThrow(/the address is 0x50/)
  })

  test.each([0, 2, 0x78, 0x148, -1, 72.5, Number.NaN, '', '0x', 'zz', '0b1001000', true, [72], {}])(
    '%j is refused',
    (input) => expect(() => parse(input)).toThrow(),
  )

  test('every spelling of every address gives that address, and no other number passes', () => {
    fc.assert(
      fc.property(fc.integer({ min: 0, max: 0x1ff }), (addr) => {
        for (const input of [
          addr,
          `0x${hex(addr)}`,
          `0X${hex(addr).toUpperCase()}`,
          `${hex(addr)}h`,
        ]) {
          if (addr >= 0x03 && addr <= 0x77) expect(parse(input)).toBe(addr)
          else expect(() => parse(input)).toThrow(/outside/)
        }
      }),
    )
  })

  test('no string of two or more significant decimal digits passes', () => {
    fc.assert(
      fc.property(fc.integer({ min: 10, max: 99_999 }), (number) => {
        expect(() => parse(String(number))).toThrow(/is ambiguous/)
      }),
    )
  })
})

test('a register is wide when it is written with more than two hex digits', () => {
  const { parse } = arg.register()
  expect(parse('0x05')).toEqual({ value: 5, wide: false })
  expect(parse(255)).toEqual({ value: 255, wide: false })
  expect(parse('0x0005')).toEqual({ value: 5, wide: true })
  expect(parse(256)).toEqual({ value: 256, wide: true })
  expect(() => parse(0x10000)).toThrow(/limit/)
})

describe('bytes', () => {
  const parse = (input) => [...arg.bytes().parse(input)]

  test.each([
    [[222, 173]],
    [['0xDE', '0xAD']],
    [['de', 173]],
    ['dead'],
    ['0xDEAD'],
    ['DE AD'],
    ['0xDE,0xAD'],
    ['0xDE, 0xAD,'],
    ['de:ad'],
    [' DE\r\nAD\r\n'],
    ['[222, 173]'],
    [Uint8Array.of(222, 173)],
  ])('%j is DE AD', (input) => expect(parse(input)).toEqual([0xde, 0xad]))

  test.each([
    [[256], /over 255/],
    [['0x100'], /over 255/],
    ['0x1234 0x56', /over 255/],
    [[1.5], /not a whole number/],
    [[-1], /not a whole number/],
    [[null], /not a whole number/],
    [['12'], /is ambiguous/],
    ['dea', /odd number/],
    ['d ead', /odd number/],
    ['0x1,0x2', /odd number/],
    ['hello', /not hex/],
    ['[1, 2', /not a JSON list/],
    [1234, /not bytes/],
    ['', /at least one/],
    [[], /at least one/],
    ['00'.repeat(4097), /limit of 4096/],
    [new Array(4097).fill(0), /limit of 4096/],
  ])('case %# is refused', (input, why) => expect(() => parse(input)).toThrow(why))

  test('every spelling of any bytes gives those bytes', () => {
    const separator = fc.constantFrom('', ' ', ',', ', ', ':', '\n')
    fc.assert(
      fc.property(fc.uint8Array({ minLength: 1 }), separator, (array, between) => {
        const bytes = [...array]
        const pairs = bytes.map((byte) => hex(byte))
        const prefixed = pairs.map((pair) => `0x${pair.toUpperCase()}`)
        for (const input of [bytes, prefixed, pairs.join(between), prefixed.join(between || ' ')]) {
          expect(parse(input)).toEqual(bytes)
        }
      }),
    )
  })

  test('a string that passes loses no digit and gains none', () => {
    const text = fc.string({ unit: fc.constantFrom(...'01aF ,:g-') })
    fc.assert(
      fc.property(text, (input) => {
        const { value } = arg.bytes()['~standard'].validate(input)
        if (value)
          expect(Buffer.from(value).toString('hex')).toBe(input.replace(/[ ,:]/g, '').toLowerCase())
      }),
      { numRuns: 2000 },
    )
  })
})

test('a level is electrical, or on or off, in any case', () => {
  const { parse } = arg.level()
  expect([0, '0', false, 'false', 'low', 'LOW'].map(parse)).toEqual(Array(6).fill(0))
  expect([1, '1', true, 'True', 'high', ' High '].map(parse)).toEqual(Array(6).fill(1))
  expect(['on', 'OFF'].map(parse)).toEqual(['on', 'off'])
  for (const input of [2, -1, 0.5, '', 'yes', [1], {}])
    expect(() => parse(input)).toThrow(/is not low/)
})

test('a pin is a whole number or a name', () => {
  const { parse } = arg.pin()
  expect([13, '13', ' D13 '].map(parse)).toEqual(['13', '13', 'D13'])
  for (const input of [-1, 1.5, '', true, [13]]) expect(() => parse(input)).toThrow(/not a pin/)
})
