import { expect, test } from 'vitest'
import { duration, inMilliseconds } from './duration.js'

test.each([
  ['30s', '30000'],
  [' 10 M ', '600000'],
  ['10min', '600000'],
  ['1.1s', '1100'],
  ['2m30s', '150000'],
  ['7d', '604800000'],
  ['250ms', '250'],
  ['0.5ms', '0.5'],
])('%j is %s ms', (text, ms) => expect(inMilliseconds(text)).toBe(ms))

test.each(['500', '0x1d', '-5s', '1,5s', '2m30', 's', ''])('%j is left as it is', (text) =>
  expect(inMilliseconds(text)).toBe(text),
)

test('a flag with no unit in its name needs one in its value, unless that is 0', () => {
  expect(['0', '2h'].map(duration('--wait'))).toEqual([0, 7_200_000])
  expect(() => duration('--wait')('30')).toThrow('--wait: "30" needs a unit')
})
