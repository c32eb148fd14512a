import { expect, test } from 'vitest'
import { bootConsole } from './serial-bench.js'

const QUERIES = { device: 'console', text: ['MEAS:[A-Z]+\\?', '*IDN?'], counts_as: 'read' }
const READ_ONLY = { rules: [QUERIES, { device: 'console', access: 'read' }] }
const hex = (text) => Buffer.from(text).toString('hex')

test.each([
  { text: 'MEAS:VOLT?', newline: 'lf' },
  { text: '*IDN?\r\n' },
  { text: 'MEAS:VOLT?;MEAS:CURR?\n*IDN?\n' },
  { data: hex('MEAS:VOLT?\n') },
])('a read-only instrument answers %o without confirm', async (query) => {
  const { claw, pty } = await bootConsole({ policy: READ_ONLY })
  pty.onData(() => pty.write('5.01\n'))
  const result = await claw.call('serial_write', { ...query, until: '\n', timeout_ms: 20_000 })
  expect(result.data.text, result.error).toBe('5.01\n')
})

test.each([
  { text: 'OUTP ON\n' },
  { text: 'OUTP' },
  { text: 'MEAS:VOLT?' },
  { text: '\n' },
  { text: '*ID\n' },
  { text: 'MEAS:VOLT?;OUTP ON\n' },
  { text: 'MEAS:VOLT?\nOUTP ON\n' },
  { text: 'MEAS:VOLT?\rOUTP ON\n' },
  { text: 'MEAS:VOLT?\nOUTP ON' },
  { text: 'OUTP ON MEAS:VOLT?\n' },
  { text: 'MEAS:VOLT?\n', pace_ms: 1 },
  { text: 'MEAS:VOLT?\n', baud: 9600 },
  { data: hex('OUTP ON\n') },
  { file: 'script.txt' },
  { file: 'script.txt', protocol: 'xmodem' },
])('%o is denied, even with confirm', async (args) => {
  const files = { 'script.txt': 'MEAS:VOLT?\nOUTP ON\n' }
  const { write, pty } = await bootConsole({ policy: READ_ONLY, files })
  expect(await write(args)).toMatchObject({ code: 'denied' })
  await write({ text: '*IDN?\n' })
  await expect.poll(() => String(pty.received())).toBe('*IDN?\n')
})

test('a wide pattern allows no control character, and no second command', async () => {
  const { write } = await bootConsole({
    policy: { rules: [{ ...QUERIES, text: 'MEAS.*' }, { access: 'read' }] },
  })
  expect(await write({ text: 'MEAS:VOLT? (@1)\n' })).toMatchObject({ success: true })
  for (const text of ['MEAS\b\b\b\bOUTP ON\n', 'MEAS\x15OUTP ON\n', 'MEAS?;OUTP ON\n'])
    expect(await write({ text })).toMatchObject({ code: 'denied' })
})

test('without counts_as, allowed text still needs confirm, and so does all other text', async () => {
  const rules = [QUERIES, { text: 'VOLT [1-5]', access: 'write' }]
  const { write } = await bootConsole({ policy: { rules } })
  for (const text of ['VOLT 3\n', 'OUTP ON\n'])
    expect(await write({ text, confirm: false })).toMatchObject({ code: 'confirmation_required' })
})

test.each([
  [{ text: 'OUTP.*', access: 'none' }, /cannot deny/],
  [{ text: '(', access: 'write' }, /RE2/],
])('the rule %o is refused at start-up', async (rule, error) => {
  await expect(bootConsole({ policy: { rules: [rule] } })).rejects.toThrow(error)
})
