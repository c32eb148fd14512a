import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { createProgram, takeGlobalFlags } from './program.js'
import { parseToolCommand } from './tool-command.js'

const text = { type: 'string' }
const whole = { type: 'integer' }
const flag = { type: 'boolean' }
const list = (items) => ({ type: 'array', items })

const tool = (name, required, optional = {}) => ({
  name,
  description: name,
  canWrite: true,
  parameters: { properties: { ...required, ...optional }, required: Object.keys(required) },
})

const TOOLS = [
  tool('i2c_scan', {}, { device: text }),
  tool('i2c_read', { addr: text }, { len: whole, register: text, register_bytes: whole }),
  tool('i2c_write', { addr: text, data: text, confirm: flag }, { register: text }),
  tool('i2c', { action: text }, { bus: text, address: text, count: whole, data: list(whole) }),
  tool('serial_write', {}, { text, until: list(text), sensitive: flag }),
  tool('serial_control', {}, { dtr: flag, rts: flag }),
  tool('batch', { steps: list({ type: 'object' }) }),
  tool('watch_start', { calls: list({ type: 'object' }), every_ms: whole }),
  tool('blink', { times: whole }, { periodMs: whole, colour: { type: 'object' }, fast: flag }),
  tool('my_long_tool', { degrees: { type: 'number' } }),
]

function parse(...words) {
  const program = createProgram()
  const call = parseToolCommand(program, takeGlobalFlags(program, words), TOOLS)
  return call && [call.tool.name, call.args]
}

const parseLine = (line) => parse(...line.split(' '))

describe('a tool as a command', () => {
  it.each([
    ['i2c read 0x48 --register 0 --len 2', 'i2c_read', { addr: '0x48', register: '0', len: '2' }],
    ['watch start {} --every-ms 500', 'watch_start', { calls: [{}], every_ms: '500' }],
    ['i2c read --addr=0x48', 'i2c_read', { addr: '0x48' }],
    ['i2c read --address 0x48 --count 2', 'i2c_read', { addr: '0x48', len: '2' }],
    ['i2c read 4c --register-bytes 2', 'i2c_read', { addr: '4c', register_bytes: '2' }],
    ['i2c_read 4c --register_bytes 2', 'i2c_read', { addr: '4c', register_bytes: '2' }],
    ['--sim i2c --json read 48 --yes', 'i2c_read', { addr: '48' }],
    ['i2c write 0x50 DE AD', 'i2c_write', { addr: '0x50', data: 'DE AD' }],
    ['i2c write --address 0x50 DE AD', 'i2c_write', { addr: '0x50', data: 'DE AD' }],
    ['i2c write 0x50 --bytes DE AD --data EF', 'i2c_write', { addr: '0x50', data: 'DE AD EF' }],
    ['i2c write 0x50 --register 0 DE', 'i2c_write', { addr: '0x50', register: '0', data: 'DE' }],
    ['i2c scan', 'i2c_scan', {}],
    ['i2c detect', 'i2c', { action: 'detect' }],
    ['i2c scan --bus 1', 'i2c', { action: 'scan', bus: '1' }],
    ['i2c write --bus 1 --data DE,AD', 'i2c', { action: 'write', bus: '1', data: ['DE', 'AD'] }],
    ['i2c --action write --data [1,22]', 'i2c', { action: 'write', data: [1, 22] }],
    [
      'serial write AT --until OK --until [1]',
      'serial_write',
      { text: 'AT', until: ['OK', '[1]'] },
    ],
    ['serial write --sensitive hunter2', 'serial_write', { text: 'hunter2', sensitive: 'true' }],
    ['serial write x --sensitive false', 'serial_write', { text: 'x', sensitive: 'false' }],
    ['serial write -- --json', 'serial_write', { text: '--json' }],
    ['serial control --dtr 0 --rts', 'serial_control', { dtr: '0', rts: 'true' }],
    ['serial control --no-dtr', 'serial_control', { dtr: 'false' }],
    ['batch [{"delay_ms":1}] {"tool":"x"}', 'batch', { steps: [{ delay_ms: 1 }, { tool: 'x' }] }],
    ['blink --fast 3 --period-ms 5', 'blink', { times: '3', fast: 'true', periodMs: '5' }],
    ['blink 3 --colour {"r":1}', 'blink', { times: '3', colour: { r: 1 } }],
    ['my long tool -12.5', 'my_long_tool', { degrees: '-12.5' }],
    ['My-Long-Tool 1', 'my_long_tool', { degrees: '1' }],
  ])('reads %s', (line, name, args) => {
    expect(parseLine(line)).toEqual([name, args])
  })

  it.each([
    ['i2c read', 'addr is missing. Usage: claw i2c read <addr> [options]'],
    ['i2c read 0x48 2', '"2" is one argument too many'],
    ['i2c read 0x48 --addr 0x49', '"0x48" is one argument too many'],
    ['i2c read 0x48 --len 1 --count 2', 'len is given twice'],
    ['i2c read 0x48 --regster 1', /unknown option '--regster'.*--register/s],
    ['i2c read 0x48 --len', 'argument missing'],
    ['serial write two words', '"words" is one argument too many'],
    ['blink 1 --colour red', 'colour must be JSON'],
    ['i2c write 0x50 DE --watch', "unknown option '--watch'"],
    ['i2c read 0x48 --watch --every-ms soon', '"soon" is not a number'],
  ])('refuses %s', (line, message) => {
    expect(() => parseLine(line)).toThrow(message)
  })

  it('finds no tool for words that name none', () => {
    expect(parseLine('serial')).toBeUndefined()
    expect(parseLine('blinker 1')).toBeUndefined()
  })

  it('passes any text on as it was typed', () => {
    fc.assert(
      fc.property(fc.string({ unit: 'binary' }), (typed) => {
        const expected = ['serial_write', { text: typed }]
        expect(parse('serial', 'write', `--text=${typed}`)).toEqual(expected)
        expect(parse('serial', 'write', '--', typed)).toEqual(expected)
      }),
      { examples: [['--sensitive'], ['--yes'], ['-h'], ['']] },
    )
  })
})
