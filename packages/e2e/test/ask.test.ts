import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { createFolder, runClaw, startChatEndpoint } from '@claw/fixtures'
import { expect, onTestFinished, test } from 'vitest'
import { createRelayBench, startClaw } from './cli-process.js'

const env = { CLAW_API_KEY: 'key' }
const relay = (value) => ['gpio_write', { pin: 'K1', value, confirm: true }]

async function startModel(...replies) {
  const endpoint = await startChatEndpoint(replies)
  onTestFinished(endpoint.close)
  return { ...endpoint, table: `[agent]\nbase_url = "${endpoint.baseUrl}"\nmodel = "scripted"\n` }
}

test('claw ask shows each call on stderr and the answer on stdout, all harmless', async () => {
  const model = await startModel(
    { text: 'First\x1b[2J\n? Go ahead?', calls: [['i2c_scan'], ['no\x9b\nsuch']] },
    { text: 'Four chips.\x07' },
  )
  const cwd = createFolder({ 'claw.toml': model.table })
  const words = ['ask', 'scan the', 'bus', '--sim', '--model', 'other']
  const { status, stdout, stderr } = await runClaw(words, { cwd, env })
  expect([status, stdout]).toEqual([0, 'Four chips.\\x07\n'])
  expect(stderr.split('\n')).toEqual([
    '│ First\\x1b[2J',
    '│ ? Go ahead?',
    '→ i2c_scan {}',
    '  ← Found: 0x48, 0x50, 0x68, 0x76',
    '→ no\\x9b such {}',
    '  ✗ unknown_tool: there is no such tool.',
    '',
  ])
  expect(model.requests[0]).toMatchObject({ model: 'other', authorization: 'Bearer key' })
  expect(model.requests[0].messages.at(-1).content).toBe('scan the bus')
})

test('on a terminal each write is put to the person once, under a policy of ask too', async () => {
  const model = await startModel({ calls: [relay('high'), relay('low')] }, { text: 'It is on.' })
  const { cwd, levels } = createRelayBench(`[policy]\naccess = "ask"\n${model.table}`)
  const claw = startClaw('ask click', { cwd, env, terminal: true })
  await claw.shows(/gpio_write on relay0: .*high.*Go ahead\?/s)
  expect(levels()).toEqual([])
  await claw.type('y\r')
  await claw.shows(/gpio_write on relay0: .*low.*Go ahead\?/s)
  await claw.type('n\r')
  expect(await claw.status).toBe(3)
  expect(levels()).toEqual(['high'])
})

test('with no terminal a write needs --yes, and the config bounds the steps', async () => {
  const model = await startModel(
    { calls: [relay('high')] },
    { text: 'It is on.' },
    { calls: [relay('high')] },
  )
  const { cwd, levels } = createRelayBench(`${model.table}max_steps = 2`)
  const refused = await runClaw(['ask', 'click'], { cwd, env })
  expect(refused).toMatchObject({ status: 3, stderr: expect.stringContaining('needs --yes') })
  expect(levels()).toEqual([])
  const { stdout } = await runClaw(['ask', 'click', '--yes', '--json'], { cwd, env })
  expect(JSON.parse(stdout).code).toBe('timeout')
  expect(levels()).toEqual(['high', 'high'])
})

test('there is no default endpoint', async () => {
  const { status, stderr } = await runClaw(['ask', 'hello', '--sim', '--model', 'any'], { env })
  expect(status).toBe(2)
  expect(stderr).toContain("Give --base-url, or set base_url in the config's [agent] table.")
})

test("the manual's program hands the bench to the AI SDK", async () => {
  const manual = readFileSync(new URL('../../../docs/reference/agent.md', import.meta.url), 'utf8')
  const model = await startModel({ calls: [['i2c_scan']] }, { text: 'Four chips.' })
  const script = ['--input-type=module', '-e', /```js\n(.*?)```/s.exec(manual)[1]]
  const { stdout } = await promisify(execFile)(process.execPath, script, {
    cwd: fileURLToPath(new URL('../../agent', import.meta.url)),
    env: { ...process.env, BASE_URL: model.baseUrl, MODEL: 'scripted' },
  })
  expect(stdout).toBe('Four chips.\n')
  expect(model.toolReplies()).toEqual(['Found: 0x48, 0x50, 0x68, 0x76'])
})
