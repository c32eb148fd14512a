import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { boot } from '@claw/runtime'

const claw = await boot('claw.toml')
after(() => claw.close())
const speeds = claw.twin('tank')
const set = (pump, percent) => claw.call('pump_set', { pump, percent, confirm: true })

test('a write that policy refuses never reaches the pump', async () => {
  assert.equal((await set(1, 81)).code, 'denied')
  assert.equal((await set(2, 10)).code, 'denied')
  assert.equal((await set(3, 10)).code, 'invalid_argument')
  assert.deepEqual(speeds, { 1: 0, 2: 0 })
})

test('a stop turns off a pump that is running', async () => {
  await set(1, 80)
  assert.equal(speeds[1], 80)
  await claw.call('device_stop')
  assert.equal(speeds[1], 0)
})
