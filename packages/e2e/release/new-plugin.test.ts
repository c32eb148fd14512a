import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { beforeAll, expect, onTestFinished, test } from 'vitest'
import { createNewUser } from './shell.js'

const { folder, env, sh } = createNewUser()
let output: string

beforeAll(async () => {
  const advice = await sh(
    `npm install --silent "$REPOSITORY"/release/claw-cli-*.tgz; claw plugin new relay-hat`,
  )
  const steps = advice.split('\n').filter((line) => line.startsWith('  '))
  output = await sh(['CLAW=$REPOSITORY', ...steps].join('\n'))
})

test('the steps that claw plugin new prints build it, pass its tests and drive a pin', () => {
  expect(output).toMatch(/pass [1-9]\d\n.*fail 0\n/)
  expect(output).toMatch(/OUT0.*high/)
})

test('packed and installed, it is found by its board type and serves its tools over MCP', async () => {
  await sh('npm pack ./relay-hat && rm -r relay-hat && npm install ./claw-plugin-relay-hat-*.tgz')
  const config = '[[peripherals.devices]]\nboard_type = "relay-hat"\noutputs = 3\n'
  writeFileSync(join(folder, 'claw.toml'), config)
  const client = new Client({ name: 'test', version: '1.0.0' })
  await client.connect(
    new StdioClientTransport({ command: 'claw', args: ['mcp'], cwd: folder, env }),
  )
  onTestFinished(() => client.close())
  const call = async (name, args) =>
    (await client.callTool({ name, arguments: args })).structuredContent

  await call('gpio_write', { pin: 2, value: 'high', confirm: true })
  expect((await call('relay_hat_all_low', {})).code).toBe('confirmation_required')
  expect((await call('gpio_read', { pin: 'out2' })).value).toBe(1)
  expect(await call('relay_hat_all_low', { confirm: true })).toEqual({
    count: 3,
    output: expect.any(String),
  })
  expect((await call('gpio_read', { pin: 'out2' })).value).toBe(0)
})
