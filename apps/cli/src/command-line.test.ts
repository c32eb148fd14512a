import { expect, test } from 'vitest'
import { toCommandLine } from './command-line.js'

test.each([
  ['--sim', '--sim'],
  ['C:\\Program Files\\nodejs\\node.exe', '"C:\\Program Files\\nodejs\\node.exe"'],
  ["C:\\R&D\\it's (new)", '"C:\\R&D\\it\'s (new)"'],
  ['CLAW_HOME=D:\\', '"CLAW_HOME=D:\\\\"'],
  ['C:\\%PATH%\\a', '"C:\\\\"%"PATH"%"\\a"'],
])('cmd.exe is given %s as %s', (word, quoted) => {
  expect(toCommandLine(['claude', word], 'win32')).toBe(`claude ${quoted}`)
})
