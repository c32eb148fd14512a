import assert from 'node:assert/strict'
import type { Peripheral } from '@claw/core'
import {
  type Awaitable,
  assertFails,
  eventually,
  type Fixture,
  registerChecks,
  type Test,
} from './suite.js'

export interface LifecycleFixture extends Fixture {
  /** Takes the hardware away, and brings it back. */
  cable?: { unplug(): Awaitable<unknown>; plugIn(): Awaitable<unknown> }
}

const assertHealth = async (peripheral: Peripheral, healthy: boolean) =>
  assert.equal(await peripheral.healthCheck(), healthy, `healthCheck should be ${healthy}`)

/** What every Peripheral promises, whatever it can do. */
export function lifecycleContract(test: Test, fixture: LifecycleFixture): void {
  const { cable } = fixture
  registerChecks(test, 'Lifecycle', fixture, {
    async 'it tells its name, type and tools before it is connected'(_, peripheral) {
      assert.match(peripheral.name, /\S/)
      assert.match(peripheral.boardType, /\S/)
      const names = peripheral.tools().map(({ name }) => name)
      assert.deepEqual([...new Set(names)], names, 'two tools have one name')
      const capable = Object.values(peripheral.capabilities ?? {}).some(Boolean)
      assert.ok(peripheral.transport || !capable, 'capabilities need a transport')
    },

    async 'locating it does not connect it'(_, peripheral) {
      await peripheral.locate?.()
      await assertHealth(peripheral, false)
    },

    async 'it is healthy from connect to disconnect, and can do both again'(_, peripheral) {
      for (let round = 0; round < 2; round++) {
        await peripheral.connect()
        await assertHealth(peripheral, true)
        await assertHealth(peripheral, true)
        await peripheral.disconnect()
        await assertHealth(peripheral, false)
      }
    },

    async 'a disconnect with nothing to free does no harm'(_, peripheral) {
      await peripheral.disconnect()
      await peripheral.connect()
      await assertHealth(peripheral, true)
      await peripheral.disconnect()
      await peripheral.disconnect()
    },

    async 'what it tells of itself is plain data'(_, peripheral) {
      await peripheral.connect()
      const status = (await peripheral.status?.()) ?? {}
      assert.equal(typeof status, 'object')
      const { details, capabilities } = peripheral
      assert.doesNotThrow(() => JSON.stringify(structuredClone({ status, details, capabilities })))
    },

    async 'it stays healthy when it is made safe, however often'(_, peripheral) {
      await peripheral.connect()
      const { signal } = new AbortController()
      await peripheral.makeSafe?.(signal)
      await peripheral.makeSafe?.(signal)
      await assertHealth(peripheral, true)
    },

    async 'a Command that it does not know is unsupported'(send, peripheral) {
      await peripheral.connect()
      await assertFails(send('testkit/unknown', {}), 'unsupported')
      await assertHealth(peripheral, true)
    },

    'it is unhealthy when unplugged, and connects again when plugged in':
      cable &&
      (async (_, peripheral) => {
        await peripheral.connect()
        await cable.unplug()
        try {
          await eventually(() => assertHealth(peripheral, false))
          await peripheral.disconnect()
        } finally {
          await cable.plugIn()
        }
        await peripheral.connect()
        await assertHealth(peripheral, true)
      }),
  })
}
