import { execFileSync } from 'node:child_process'
import { copyFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder, createPty } from '@claw/fixtures'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { basicFirmware, startBoard } from '../../../boards/line-protocol/test/scripted-board.js'
import { startWindows, toWindows } from './wine.js'

let windows: Awaited<ReturnType<typeof startWindows>>
beforeAll(async () => {
  windows = await startWindows()
  copyFileSync(join(import.meta.dirname, 'mcp-client.mjs'), join(windows.folder, 'mcp-client.mjs'))
})
afterAll(() => windows?.stop())

/** Makes these calls with the official client, which starts `claw mcp` on Windows pipes. */
async function overMcp(calls, { cwd = createFolder(), flags = [] }) {
  writeFileSync(join(cwd, 'calls.json'), JSON.stringify(calls))
  const client = toWindows(join(windows.folder, 'mcp-client.mjs'))
  const { status, output } = await windows.node([client, windows.bin, 'calls.json', ...flags], cwd)
  expect(status, output).toBe(0)
  const { platform, results } = JSON.parse(output)
  expect(platform).toBe('win32')
  return results.map(({ content, structuredContent }) => ({
    output: content.map(({ text }) => text).join('\n'),
    ...structuredContent,
  }))
}

const device = (name, port, type = 'serial') =>
  `[[peripherals.devices]]\nname = "${name}"\nboard_type = "${type}"\nport = "${port}"\n`

/** A modem that answers each line. */
function plugInModem(name) {
  const pty = createPty()
  onTestFinished(pty.close)
  pty.onData((bytes) => bytes.includes('\r') && pty.write('\r\nOK\r\n'))
  windows.plugIn(name, pty.path)
  return pty
}

test("Wine sees none of this machine's serial ports", async () => {
  const script = "console.log(require('fs').readdirSync('Z:/dev').join())"
  expect((await windows.node(['--eval', script])).output.trim()).toBe(
    'null,pts,random,urandom,zero',
  )
})

test('the demo runs', async () => {
  const { status, output } = await windows.claw('demo')
  expect(output).toContain('0x48')
  expect(status, output).toBe(0)
})

test('MCP works on stdio', async () => {
  const [scan] = await overMcp([['i2c_scan', {}]], { flags: ['--sim'] })
  expect(scan.output).toContain('0x48')
})

test('one command talks to a COM port that is not listed', async () => {
  const pty = plugInModem('COM12')
  const cwd = createFolder({ 'claw.toml': device('modem', 'com12') })
  const line = 'serial write --text AT --newline cr --until OK --timeout-ms 30000 --yes'
  expect(await windows.claw(line, cwd)).toEqual({
    status: 0,
    output: expect.stringMatching(/^OK/m),
  })
  expect(String(pty.received())).toBe('AT\r')
})

test('a conversation goes on through a new rate, new framing and a release', async () => {
  const pty = plugInModem('COM13')
  const ask = (text, more) => [
    'serial_write',
    { text, newline: 'cr', until: 'OK\n', timeout_ms: 30_000, confirm: true, ...more },
  ]
  const results = await overMcp(
    [
      ask('AT'),
      ask('ATI', { stop_bits: 2 }),
      ['serial_control', { release: true, confirm: true }],
      ask('ATZ', { baud: 9600 }),
    ],
    { cwd: createFolder({ 'claw.toml': device('modem', 'COM13') }) },
  )
  const answered = { text: '\r\nOK\r\n', stop: 'match' }
  const released = { output: expect.stringContaining('8N2, released') }
  expect(results).toMatchObject([answered, answered, released, answered])
  expect(String(pty.received())).toBe('AT\rATI\rATZ\r')
  expect(String(execFileSync('stty', ['-F', pty.path, '-a']))).toMatch(/speed 9600 .* cstopb/s)
})

test('a board that speaks the line protocol is driven', async () => {
  const board = startBoard(basicFirmware())
  windows.plugIn('COM14', board.pty.path)
  const config = `${device('uno', 'COM14', 'line-protocol')}timeout_ms = 10000`
  const result = await windows.claw(
    'gpio write 13 high --yes',
    createFolder({ 'claw.toml': config }),
  )
  expect(result.status, result.output).toBe(0)
  expect(board.requests).toContain('GPIO_WRITE 13 1')
})

test('a COM port that does not exist is named', async () => {
  const cwd = createFolder({ 'claw.toml': device('modem', 'COM40') })
  const { output } = await windows.claw('serial read --json', cwd)
  expect(JSON.parse(output)).toMatchObject({
    code: 'no_device',
    error: expect.stringContaining('no port at COM40'),
  })
})

test('claw serve says that it needs Linux or macOS', async () => {
  const { status, output } = await windows.claw('serve --sim')
  expect(output).toContain('claw serve needs Linux or macOS')
  expect(status).not.toBe(0)
})

test('cmd.exe reads the command for Claude Code word for word, and expands nothing in it', async () => {
  const name = "Jo's R&D (%OS%)"
  const cwd = join(createFolder({ [`${name}/claw.toml`]: '' }), name)
  const printed = JSON.parse(
    (await windows.claw('mcp --print-config claude-code --json', cwd)).output.match(/^\{.*/ms)[0],
  )
  // Node stands in for claude.exe, and prints the words that it was given.
  const script = `const words = ${JSON.stringify(printed.output)}.replace('claude', \`"\${process.execPath}" echo.js\`)
require('child_process').execSync(words, { stdio: 'inherit' })`
  const folder = createFolder({
    'run.js': script,
    'echo.js': 'console.log(JSON.stringify(process.argv.slice(2)))',
  })
  const { command, args, env } = printed.data
  expect(args).toContain(toWindows(join(cwd, 'claw.toml')))
  expect(JSON.parse((await windows.node(['run.js'], folder)).output)).toEqual([
    ...['mcp', 'add', 'claw', '-e', `CLAW_HOME=${env.CLAW_HOME}`, '--'],
    ...[command, ...args],
  ])
})
