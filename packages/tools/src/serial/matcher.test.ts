import { expect, test } from 'vitest'
import { Matcher } from './matcher.js'
import { compileRegex } from './regex.js'

/** What is consumed up to the end of the first match, when the stream comes in chunks of `size`. */
async function consumed(pattern, stream, size) {
  const matcher =
    pattern instanceof RegExp
      ? new Matcher([], await compileRegex(pattern.source))
      : new Matcher([pattern])
  const bytes = Buffer.from(stream)
  for (let at = 0; at < bytes.length; at += size) {
    const match = await matcher.feed(bytes.subarray(at, at + size))
    if (match) return String(bytes.subarray(0, at + match.end))
  }
  return undefined
}

test.each([
  ['uart:~$ ', '\x1b[1;32muart\x1b[m:\x1b(B~$ ', '\x1b[m'],
  ['$ ', '\x1b]0;pi: $ \x07pi$ ', 'ls'],
  ['$ ', '\x1b]0;pi: $ \x1b\\pi$ ', 'ls'],
  ['m', '\x1b[0mam', 'x'],
  ['OK', 'noise\x1bOK', '!'],
  ['OK', '\x1b]never ended\nOK', '!'],
  ['\x1b[6n', 'where?\x1b[6n', '!'],
  ['OK\n', 'OK\r\n', 'next'],
  ['°C', '21.5 °C', '!'],
  [/t=\d\d/, 't=\x1b[31m42', '\x1b[m'],
  [/^OK\n/, 'NOT OK\r\nOK\r\n', 'next'],
  [/[$#] /, 'root# ', 'x'],
  [/é.ü/, 'aé€ü', 'x'],
])('%o ends where %j does, in chunks of any size', async (pattern, upToMatch, rest) => {
  for (const size of [1, 2, 3, 100]) {
    expect(await consumed(pattern, upToMatch + rest, size)).toBe(upToMatch)
  }
})

test('$ matches at the end of a line that ends in CRLF', async () => {
  expect(await consumed(/^OK$/, 'OKAY\r\nOK\r\nnext', 100)).toBe('OKAY\r\nOK\r')
})

test('^ does not match where old bytes were let go', async () => {
  expect(await consumed(/^x.*y/, `a${'x'.repeat(3000)}y`, 500)).toBeUndefined()
})

test('a pattern that would hang a backtracking engine does not', async () => {
  expect(await consumed(/(a+)+b/, 'a'.repeat(100_000), 4096)).toBeUndefined()
})
