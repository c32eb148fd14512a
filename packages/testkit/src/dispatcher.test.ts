import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { expect, test } from 'vitest'
import { assertRefused, connected, createHarness, declared, registerChecks } from './index.js'

const refusal = (code, message) => Object.assign(new Error(message), { code })
const ok = (data = {}) => ({ success: true, output: '', data })
const tool = (name, execute, rest) => ({
  name,
  description: name,
  parameters: { type: 'object' },
  effect: 'read',
  execute,
  ...rest,
})
const set = (rpm) => ({ name: 'fan.set', params: { rpm } })

const fan = {
  name: 'fan',
  commands: {
    set: {
      inspect({ rpm }) {
        if (rpm < 0) throw refusal('invalid_argument', 'rpm is negative.')
        const holds = [{ output: 'fan', release: rpm > 0 ? set(0) : undefined }]
        return { effect: 'write', params: { rpm: Math.round(rpm) }, amounts: { rpm }, holds }
      },
    },
  },
}

async function load({ tools = [], start } = {}) {
  const sent = []
  const create = ({ name }) => ({
    name,
    boardType: 'fan',
    capabilities: { fan: { maxRpm: 3000 } },
    transport: {
      async send({ params: { rpm } }) {
        if (rpm > 3000) throw refusal('unsupported', 'too fast.')
        return sent.push(`${name} ${rpm}`)
      },
    },
    connect: async () => {},
    disconnect: async () => {},
    tools: () => [],
  })
  const fanSet = tool('fan_set', async ({ rpm }, { send }) => ok({ n: await send(set(rpm)) }), {
    effect: 'write',
    needs: 'fan',
  })
  const harness = await createHarness({
    name: 'fans',
    apiVersion: 1,
    uses: [{ name: 'fan', apiVersion: 1, capabilities: [fan] }],
    boards: [{ type: 'fan', create }],
    tools: [fanSet, ...tools],
    start,
  })
  const device = await harness.create()
  await harness.start()
  return { harness, device, sent }
}

test("a tool's Commands go through the capability, and a stop releases what they hold", async () => {
  const { harness, device, sent } = await load()
  const events = harness.events({ types: ['output', 'stop', 'call_ended'] })
  expect(device.inspect('fan.set', { rpm: 9 })).toMatchObject({ amounts: { rpm: 9 } })
  expect(device.inspect('acme/other', {})).toEqual({ effect: 'write', targets: 'device' })
  await device.call('fan_set', { rpm: -1 })
  await device.call('fan_set', { rpm: 99.6 })
  expect([...device.held.keys()]).toEqual(['fan'])
  await harness.close()
  expect({ sent, held: device.held.size }).toEqual({ sent: ['fan0 100', 'fan0 0'], held: 0 })
  const seen = []
  for await (const { type, outcome, state } of events) seen.push([type, outcome ?? state])
  expect(seen).toEqual([
    ['call_ended', 'invalid_argument'],
    ['output', 'on'],
    ['call_ended', 'ok'],
    ['stop', undefined],
    ['output', undefined],
  ])
})

test('a grant outlives its call, and ends at a stop of its own device only', async () => {
  let grant, host
  const calls = [{ tool: 'fan_set', args: { device: 'fan0', rpm: 5 } }]
  const later = tool(
    'later',
    async (options, context) => {
      grant = await context.grant(calls, options)
      return ok()
    },
    { device: false },
  )
  const { harness, sent } = await load({
    tools: [later],
    start: async (given) => {
      host = given
    },
  })
  await harness.create({}, { name: 'fan1' })
  expect(await harness.call('later', { readsOnly: true })).toMatchObject({
    code: 'invalid_argument',
  })
  await harness.call('later')
  await host.stop({ devices: ['fan1'], reason: 'other' })
  expect(await grant.run(0)).toMatchObject({ success: true })
  await host.stop({ devices: ['fan0'], reason: 'too hot' })
  expect(await grant.run(0)).toMatchObject({ code: 'cancelled', error: 'too hot' })
  expect(sent).toEqual(['fan0 5', 'fan0 0'])
})

test('a started plugin can add tools, refuse, ask, take over a call, and end its work', async () => {
  const log = []
  const { harness, device, sent } = await load({
    async start(host) {
      host.addTool(tool('spin', () => host.call('fan_set', { rpm: 7 })))
      host.admit(({ args }) => (args.rpm > 1000 ? 'ask' : undefined))
      host.onApproval(async ({ client }) => client === 'boss')
      host.guard(({ turnsOn, command }) => {
        if (turnsOn && command.params.rpm === 13) throw refusal('busy', 'not 13.')
      })
      host.onBackground(async (call) => ok(call))
      host.report(() => ({ fans: host.bench.devices().length }))
      host.notify('fan0', 'Started.')
      return () => log.push('ended')
    },
  })
  expect(await harness.call('spin')).toMatchObject({ success: true })
  expect(await harness.call('fan_set', { rpm: 13 })).toMatchObject({ code: 'busy' })
  expect(await harness.call('fan_set', { rpm: 2000 })).toMatchObject({ code: 'denied' })
  await harness.call('fan_set', { rpm: 2001 }, { client: 'boss' })
  const { data } = await harness.call('fan_set', { rpm: 1, background: true })
  expect(data).toEqual({ tool: 'fan_set', args: { rpm: 1 } })
  expect(sent).toEqual(['fan0 7', 'fan0 2001'])
  expect([harness.report(), device.notices]).toEqual([{ fans: 1 }, ['Started.']])
  await harness.close()
  expect(log).toEqual(['ended'])
})

test('a tool can write a file that grows', async () => {
  const path = join(createFolder(), 'a.csv')
  const record = tool('record', async (_, { files }) => {
    await (await files.open(path)).append('1,2\n')
    return ok()
  })
  await (await load({ tools: [record] })).device.call('record')
  expect(readFileSync(path, 'utf8')).toBe('1,2\n')
})

registerChecks(
  test,
  'Fan',
  connected({ peripheral: async () => (await load()).device.peripheral }),
  {
    async 'a speed past the declared limit is refused'(send, peripheral) {
      await assertRefused(send('fan.set', { rpm: declared(peripheral, 'fan').maxRpm + 1 }))
    },
  },
)
