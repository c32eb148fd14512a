import { createPty } from '@claw/fixtures'
import { expect, onTestFinished, test } from 'vitest'
import { inRawRepl } from './raw-repl.js'

test('a program that survives the first Ctrl-C, and keeps printing, gets another', async () => {
  const pty = createPty()
  const printing = setInterval(() => pty.write('blink\r\n'), 10)
  onTestFinished(() => {
    clearInterval(printing)
    pty.close()
  })
  pty.onData((chunk) => {
    if (pty.received().filter((byte) => byte === 0x03).length <= 2) return
    clearInterval(printing)
    if (chunk.includes(0x01)) pty.write('raw REPL; CTRL-B to exit\r\n>')
    if (chunk.includes('print')) pty.write('OK42\r\n\x04\x04>')
  })
  const { signal } = new AbortController()
  expect(await inRawRepl(pty.path, signal, (run) => run('print(42)'))).toBe('42')
})
