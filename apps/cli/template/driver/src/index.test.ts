import assert from 'node:assert/strict'
import { type TestContext, test } from 'node:test'
import { boot } from '@claw/runtime'
import { createBench } from '@claw/sim'
import { createModel } from './bench.js'
import plugin from './index.js'

async function start(context: TestContext) {
  const model = createModel()
  const claw = await boot({
    plugins: [plugin, createBench({ i2c: { 42: model } }).plugin, '@claw/chips'],
    chips: [{ name: 'probe', chip: 'my-board', addr: 0x2a }],
  })
  context.after(() => claw.close())
  return { claw, model }
}

test('it reads a temperature below zero', async (context) => {
  const { claw, model } = await start(context)
  model.registers.set([0xf5, 0xc0], 0x02)
  const { data } = await claw.call('sensor_read', { name: 'probe' })
  assert.deepEqual(data.values, { temperature_c: -10.25 })
})

test('a chip with another ID is not read', async (context) => {
  const { claw, model } = await start(context)
  model.registers[0x00] = 0x42
  const result = await claw.call('sensor_read', { name: 'probe' })
  assert.equal(result.success || result.code, 'protocol')
})

test('a field is written by name', async (context) => {
  const { claw, model } = await start(context)
  const args = { name: 'probe', register: 'CONFIG', fields: 'RATE=fast', confirm: true } as const
  await claw.call('register_write', args)
  assert.equal(model.registers[0x01], 2)
})
