import { execFileSync, spawn } from 'node:child_process'
import { closeSync, constants, existsSync, openSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { CLAW, createFolder, createPty } from '@claw/fixtures'
import { expect, onTestFinished, vi } from 'vitest'

/** A board whose pin writes go to a file, so that a test sees them after the process has gone. */
const RELAY = `import { appendFileSync } from 'node:fs'
const send = async ({ name, params }) => {
  if (name !== 'gpio.write') return { values: params.pins.map(() => 0) }
  for (const { state } of params.pins) appendFileSync('levels', state + '\\n')
  return {}
}
const create = ({ name }) => ({
  name,
  boardType: 'relay',
  capabilities: { gpio: { pins: [{ name: 'K1' }], volatile: true } },
  transport: { send },
  connect: async () => {},
  disconnect: async () => {},
  healthCheck: async () => true,
  tools: () => [],
})
export default { name: 'relay', apiVersion: 1, boards: [{ type: 'relay', create }] }
`

export function createRelayBench(config = '') {
  const cwd = createFolder({
    'relay.mjs': RELAY,
    'claw.toml': `plugins = ["./relay.mjs"]
[[peripherals.devices]]
name = "relay0"
board_type = "relay"
${config}`,
  })
  const file = join(cwd, 'levels')
  const levels = () => (existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : [])
  return { cwd, levels }
}

/**
 * Starts the built `claw` on pipes or on a terminal, and lets a test follow what it shows.
 * With `terminal: 'xon'`, Ctrl-S stops the terminal's output.
 */
export function startClaw(line, { cwd = createFolder(), env = {}, terminal = false } = {}) {
  const pty = terminal ? createPty() : undefined
  const stream = pty ? openSync(pty.path, constants.O_RDWR | constants.O_NOCTTY) : 'pipe'
  if (terminal === 'xon') execFileSync('stty', ['ixon'], { stdio: [stream] })
  const child = spawn(process.execPath, [CLAW, ...line.split(' ')], {
    cwd,
    env: { ...process.env, ...env },
    stdio: [stream, stream, stream],
  })
  const chunks = []
  for (const output of [child.stdout, child.stderr])
    output?.on('data', (chunk) => chunks.push(chunk))
  if (pty) closeSync(stream)
  onTestFinished(() => {
    child.kill('SIGKILL')
    pty?.close()
  })
  const screen = () => stripVTControlCharacters(String(pty?.received() ?? Buffer.concat(chunks)))
  return {
    child,
    screen,
    type: (keys) => pty.write(keys),
    shows: (text) => vi.waitFor(() => expect(screen()).toMatch(text), 20_000),
    status: new Promise((resolve) => child.once('close', resolve)),
  }
}
