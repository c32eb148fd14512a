import assert from 'node:assert/strict'
import { test } from 'node:test'
import { createHarness, gpioContract, lifecycleContract } from '@claw/testkit'
import plugin from './index.js'

const harness = await createHarness(plugin)
const peripheral = async () => (await harness.create()).peripheral

// The suites that claw's own boards pass. They drive these pins.
lifecycleContract(test, { peripheral })
gpioContract(test, { peripheral, output: 'OUT0', input: 'OUT1', waits: false })

test('my_board_all_low drives every output low', async (context) => {
  const { peripheral, send, call } = await harness.create({ outputs: 2 })
  await peripheral.connect()
  context.after(() => peripheral.disconnect())
  await send('gpio.write', { pins: [{ pin: 'OUT1', state: 'high' }] })

  assert.equal((await call('my_board_all_low')).output, '2 outputs are low')
  assert.deepEqual(await send('gpio.read', { pins: ['OUT0', 'OUT1'] }), { values: [0, 0] })
})
