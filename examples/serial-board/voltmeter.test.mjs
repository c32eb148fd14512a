// voltmeter.test.mjs
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { adcContract, createHarness, lifecycleContract } from '@claw/testkit'
import { port, server, volts } from './fake-meter.mjs'
import plugin from './voltmeter.mjs'

const harness = await createHarness(plugin)
const peripheral = async () => (await harness.create({ port })).peripheral
after(() => server.close())

lifecycleContract(test, { peripheral })
adcContract(test, { peripheral, pin: 'A0', apply: (level) => Object.assign(volts, { A0: level }) })

test('a reply that is not a number is an error', async (context) => {
  const { peripheral, send } = await harness.create({ port })
  await peripheral.connect()
  context.after(() => peripheral.disconnect())
  delete volts.A1
  await assert.rejects(send('adc.read', { pin: 'A1' }), { code: 'protocol' })
})
