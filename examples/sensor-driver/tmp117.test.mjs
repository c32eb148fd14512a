import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { boot } from '@claw/runtime'
import { words } from './model.mjs'

const claw = await boot('claw.toml')
after(() => claw.close())

function readAt(word) {
  words[0] = word
  return claw.call('sensor_read', { name: 'probe' })
}

test('one count is 1/128 °C, on both sides of zero', async () => {
  assert.deepEqual((await readAt(0x3200)).data.values, { temperature_c: 100 })
  assert.deepEqual((await readAt(0xf380)).data.values, { temperature_c: -25 })
})

test('the power-up value is an error, and not -256 °C', async () => {
  assert.equal((await readAt(0x8000)).code, 'busy')
})

test('writing a field keeps the other bits', async () => {
  const args = { name: 'probe', register: 'CONFIGURATION', fields: 'AVG=x64', confirm: true }
  await claw.call('register_write', args)
  assert.equal(words[1], 0x0260)
})
