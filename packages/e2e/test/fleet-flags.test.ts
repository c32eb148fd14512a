// What needs no NATS server. The rest is in the hardware suite.
import { createFolder, runClaw } from '@claw/fixtures'
import { join } from '@claw/mcp'
import { expect, test } from 'vitest'
import { startClaw } from './cli-process.js'

// It is no URL, so any attempt to use it fails before it connects.
const env = { CLAW_NATS: 'nowhere', CLAW_BENCH: 'b1' }
const claw = (line, place?) => runClaw(line.split(' '), place)

test('CLAW_NATS never falls back to local hardware, in a command or a script', async () => {
  expect((await claw('device list', { env })).stderr).toMatch("not a NATS server's URL")
  await expect(join(undefined, { env })).rejects.toThrow("not a NATS server's URL")
  await expect(join(undefined, { env: { ...env, CLAW_SERVER: 'x' } })).rejects.toThrow('both set')
})

test.each(['--sim', '--twin'])('%s ignores the fleet, as a caller and as a bench', async (flag) => {
  const cwd = createFolder({ 'claw.toml': '[fleet]\nnats = "nowhere"\nbench = "b1"' })
  expect(await claw(`device list ${flag} --nats nowhere`, { cwd, env })).toMatchObject({
    status: 0,
  })
  expect(await join(undefined, { cwd, env, twin: true })).toBeUndefined()
  await startClaw(`serve ${flag}`, { cwd, env }).shows('Serving at')
})

test.each([
  ['device list --bench b1', '--bench needs --nats'],
  ['device list --nats=', '--nats needs a value'],
  ['stop --nats nowhere --server nowhere', 'does not go with'],
  ['serve --nats nowhere', 'needs a server and a name'],
  ['log --nats nowhere', 'has no --nats'],
  ['lock --label a=b -- true', '--label needs a fleet'],
  ['lock --label nucleo -- true', 'like board=nucleo'],
  ['lock --nats nowhere -- true', 'say which bench'],
  ['bench list', 'needs a fleet'],
])('`claw %s` says: %s', async (line, message) => {
  const { status, stderr } = await claw(line)
  expect(stderr).toMatch(message)
  expect(status).not.toBe(0)
})

test("an agent's set-up names the fleet, and not the password", async () => {
  const { stdout } = await claw('mcp --print-config cursor --json --nats nats://al:secret@hub')
  expect(JSON.parse(stdout).data.args.slice(-2)).toEqual(['--nats', 'nats://al@hub'])
})
