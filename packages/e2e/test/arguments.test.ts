// Arguments as real hosts, models and shells send them.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import chips from '@claw/chips'
import { createFolder, runClaw, startMcp } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import sim, { createBench } from '@claw/sim'
import { describe, expect, it, onTestFinished } from 'vitest'
import { readFixture } from '../released/index.js'
import { everyTool } from './every-tool.js'

const confirm = true

async function open({ parts = undefined, tools = [] } = {}) {
  const [bench, home, commands] = [createBench(parts), createFolder(), []]
  bench.onCommand((command) => void commands.push(command))
  const only = [bench.plugin, chips, { name: 'mine', apiVersion: 1, tools }]
  const claw = await boot({ tools: everyTool.tools }, { only, env: { CLAW_HOME: home } })
  onTestFinished(() => claw.close())
  return { call: claw.call, commands, home }
}

/** Runs the calls of 0.1.0 with arguments added, and expects the results that they had without. */
async function expectNoEffect(addedFor) {
  const claw = await boot({ tools: everyTool.tools }, { only: [sim, chips] })
  onTestFinished(() => claw.close())
  for (const { tool, args, result } of readFixture('calls.json')) {
    const got = await claw.call(tool, { ...addedFor(tool, args), ...args })
    expect(got, `${tool} ${got.error}`).toMatchObject(result)
  }
}

it('every tool ignores toolCallId', () => expectNoEffect(() => ({ toolCallId: 'call_1' })))

describe('an empty string', () => {
  it('is an absent value for the optional text arguments', () => {
    const strict = { i2c_write: ['register'], memory_write: ['addr'], memory_read: ['file'] }
    const spellings = { addr: 'address', data: 'bytes' }
    const released = readFixture('tools.json')
    return expectNoEffect((tool, args) => {
      const keys = Object.entries(released[tool].properties)
        .filter(([, { type, items }]) => type === 'string' || (items && items.type !== 'object'))
        .filter(([key]) => !(spellings[key] in args) && !strict[tool]?.includes(key))
      return Object.fromEntries(keys.map(([key]) => [key, '']))
    })
  })

  it.each([
    ['i2c_write', { addr: 0x48, data: '01', register: '' }],
    ['i2c', { action: 'write', bus: 'sim0', address: 0x48, data: '01', register: '' }],
    ['memory_write', { chip: '24c32', addr: '', data: '01' }],
    ['memory_write', { chip: '24c32', offset: '', data: '01' }],
    ['memory_write', { chip: '24c32', data: '', file: '' }],
    ['memory_read', { chip: '24c32', file: '' }],
    ['gpio_write', { pin: 13, value: 1, for_ms: '' }],
    ['serial_write', { text: '', data: '' }],
  ])('is refused where it could hide a mistake: %s %j', async (tool, args) => {
    const { call, commands } = await open()
    expect(await call(tool, { ...args, confirm })).toMatchObject({ code: 'invalid_argument' })
    expect(commands).toEqual([])
  })
})

describe('JSON text', () => {
  const AT = { text: 'AT', newline: 'cr', confirm }

  it('is a list of patterns for until, and still a pattern itself', async () => {
    const { call } = await open()
    const until = '["OK","ERROR"]'
    expect((await call('serial_write', { ...AT, until })).data.matched).toBe('OK')
    expect((await call('serial_write', { ...AT, text: 'x', until: [until] })).data.matched).toBe(
      'ERROR',
    )

    const echo = await open({ parts: { uart: { receive: (bytes, reply) => reply(bytes) } } })
    for (const text of ['["a\\"b"]', '[1]', '[ OK ]', '[""]']) {
      const { data } = await echo.call('serial_write', { text, until: text, confirm })
      expect(data.matched).toBe(text)
    }
  })

  it("is a batch's steps, a step or its args, also over MCP", async () => {
    const { client } = await startMcp(['--sim'])
    onTestFinished(() => client.close())
    const step = { tool: 'gpio_read', args: { pin: 12 } }
    const inner = [{ ...step, args: JSON.stringify(step.args) }]
    for (const steps of [
      JSON.stringify([step]),
      [JSON.stringify(step)],
      inner,
      JSON.stringify(inner),
    ]) {
      const { structuredContent } = await client.callTool({ name: 'batch', arguments: { steps } })
      expect(structuredContent.results).toMatchObject([{ data: { value: 1 } }])
    }
  })

  it('is refused as such if it is broken', async () => {
    const { error } = await (await open()).call('batch', { steps: '[{"tool": gpio_read}]' })
    expect(error).toContain('steps: it is text that is not valid JSON')
  })

  it("is a list or a table for a plugin's plain JSON Schema", async () => {
    const properties = {
      pins: { type: 'array' },
      colour: { type: 'object' },
      note: { type: 'string' },
    }
    const execute = async (data) => ({ success: true, output: '', data })
    const tool = { name: 'paint', description: 'Paint.', effect: 'read', execute }
    const { call } = await open({
      tools: [{ ...tool, parameters: { type: 'object', properties } }],
    })
    const { data } = await call('paint', { pins: '[1]', colour: '{"r":2}', note: '[3]' })
    expect(data).toEqual({ pins: [1], colour: { r: 2 }, note: '[3]' })
  })

  it('keeps a sensitive write out of the audit log', async () => {
    const { call, home } = await open()
    const args = { text: 'hunter2', sensitive: true }
    const inner = [{ tool: 'serial_write', args: JSON.stringify(args) }]
    for (const steps of [
      JSON.stringify([{ tool: 'serial_write', args }]),
      inner,
      JSON.stringify(inner),
    ]) {
      expect(await call('batch', { steps, confirm })).toMatchObject({ success: true })
    }
    await call('batch', { steps: '[{"args": {"text": "hunter2", "sensitive": true', confirm })
    const folder = join(home, 'audit')
    const log = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'))
    expect(log.join()).toContain('serial.write')
    expect(log.join()).not.toContain('hunter2')
  })
})

describe('real backslashes', () => {
  const HINT = /backslashes in text were sent.*newline/

  it('in text are named when no reply comes', async () => {
    const { call, commands } = await open()
    const write = (args) => call('serial_write', { text: 'AT\\r\\n', confirm, ...args })
    const { error } = await write({ until: 'OK', timeout_ms: 1 })
    expect(error).toMatch(HINT)
    expect(error).not.toContain('wiring')
    const { params } = commands.find(({ name }) => name === 'serial.write')
    expect(Buffer.from(params.bytes).toString('hex')).toBe('41545c725c6e')
    expect((await write({ timeout_ms: 1 })).output).toMatch(HINT)
    expect((await write({})).output).toMatch(HINT)
  })

  it('draw no remark in a path, in a secret, or when the reply came', async () => {
    const { call } = await open()
    for (const args of [
      { text: 'dir C:\\new' },
      { text: 'pass\\n', sensitive: true },
      { text: 'x\\n', newline: 'cr', until: 'ERROR' },
    ]) {
      const result = await call('serial_write', { ...args, confirm })
      expect(result).toMatchObject({ success: true, output: expect.not.stringMatching(HINT) })
    }
  })

  it('in until are named when something else came', async () => {
    const args = { text: 'AT', newline: 'cr', until: 'OK\\r\\n', timeout_ms: 200, confirm }
    expect((await (await open()).call('serial_write', args)).error).toContain(
      'backslashes in until',
    )
  })
})

describe('0b00010000', () => {
  it.each([
    ['i2c_write', { addr: 0x48, data: '0b00010000' }],
    ['i2c_write', { addr: 0x48, data: '01 0B00010000' }],
    ['i2c', { action: 'write', bus: 'sim0', address: 0x48, data: '0b00010000' }],
    ['serial_write', { data: '0b00010000' }],
    ['memory_write', { chip: 'spi-nor', data: '0b00010000' }],
  ])('is refused with both readings: %s %j', async (tool, args) => {
    const { call, commands } = await open()
    const { error } = await call(tool, { ...args, confirm })
    expect(error).toContain('Write "0x10" for that binary number, or "0B 00 01 00 00" for five')
    expect(commands).toEqual([])
  })

  it('is refused on the command line', async () => {
    const { status, stderr } = await runClaw('i2c write 0x48 0b00010000 --yes --sim'.split(' '))
    expect([status, stderr]).toEqual([2, expect.stringContaining('is ambiguous')])
  })

  it.each(['0B 00 01 00 00', '0x0b00010000', '0b00020000', '0b0001'])(
    'leaves %s as hex',
    async (data) => {
      const result = await (await open()).call('serial_write', { data, confirm })
      expect(result.data.written).toBe(data.replace(/^0x| /g, '').length / 2)
    },
  )

  it.each([
    ['spi_transfer', { bytes: '0b00010000' }],
    ['spi', { action: 'transfer', device: 'sim0', data: '0b00010000' }],
  ])('is Fast Read on SPI, with a warning: %s', async (tool, args) => {
    const { call, commands } = await open()
    const warning = '0b00010000 is read as five hex bytes. For that binary number, write 0x10.'
    expect((await call(tool, args)).data.summary).toContain(warning)
    expect((await call(tool, { ...args, confirm })).output).toContain(warning)
    expect([...commands[0].params.bytes]).toEqual([0x0b, 0, 1, 0, 0])
    const spaced = await call('spi_transfer', { bytes: '0B 00 01 00 00', confirm })
    expect(spaced.output).not.toContain('Warning')
  })
})

it.each([
  ['i2c_read', { addr: 0x48, file: 'a' }, 'The valid names are addr, len, register,'],
  ['spi_transfer', { bytes: '00', mask: 1 }, 'The valid names are bytes, read_len,'],
  ['memory_read', { chip: 'spi-nor', erase: true }, 'The valid names are name, chip,'],
  ['i2c_read', { adress: 0x48 }, 'Did you mean "addr"?'],
  ['serial_read', { timeout: 1 }, 'Did you mean "timeout_ms"?'],
])('an unknown argument gets a suggestion only if it is close: %s %j', async (tool, args, hint) => {
  expect((await (await open()).call(tool, args)).error).toContain(hint)
})
