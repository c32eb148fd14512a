import assert from 'node:assert/strict'
import { type TestContext, test } from 'node:test'
import { boot } from '@claw/runtime'
import { createHarness, lifecycleContract } from '@claw/testkit'
import plugin from './index.js'

const harness = await createHarness(plugin)
lifecycleContract(test, { peripheral: async () => (await harness.create()).peripheral })

async function start(context: TestContext) {
  const claw = await boot({
    plugins: [plugin],
    peripherals: { devices: [{ board_type: 'my-board' }] },
    policy: { rules: [{ channel: 2, access: 'read' }, { max_percent: 80 }] },
  })
  context.after(() => claw.close())
  async function set(channel: number, percent: number) {
    const result = await claw.call('my_board_set', { channel, percent, confirm: true })
    return result.success ? 'ok' : result.code
  }
  const read = async (channel: number) => (await claw.call('my_board_read', { channel })).data
  return { claw, set, read }
}

test('policy can name a channel, and limit the level', async (context) => {
  const { set } = await start(context)
  assert.equal(await set(1, 80), 'ok')
  assert.equal(await set(1, 81), 'denied')
  assert.equal(await set(2, 10), 'denied')
  assert.equal(await set(3, 10), 'invalid_argument')
})

test('a stop turns the channel off', async (context) => {
  const { claw, set, read } = await start(context)
  await set(1, 50)
  assert.equal((await read(1)).percent, 50)
  await claw.call('device_stop')
  assert.equal((await read(1)).percent, 0)
})
