import assert from 'node:assert/strict'
import {
  assertFails,
  assertNear,
  connected,
  declared,
  type Fixture,
  registerChecks,
  type Test,
} from '@claw/testkit'

export interface SupplyFixture extends Fixture {
  /** A positive channel with 100 ohms across it. */
  channel: number
  /** Sets its voltage, as a person at the panel would. */
  turnKnob(volts: number): unknown
}

/** What the `supply` Commands promise. */
export function supplyContract(test: Test, fixture: SupplyFixture): void {
  const { channel, turnKnob } = fixture
  const levels = { channel, volts: 3.3, amps: 0.5 }
  registerChecks(test, 'Supply', connected(fixture), {
    async 'levels are read back, and setting them turns nothing on'(send) {
      assert.deepEqual(await send('supply.set', levels), { setVolts: 3.3, setAmps: 0.5 })
      const reading = await send('supply.read', { channel })
      assert.deepEqual(reading, { on: false, setVolts: 3.3, setAmps: 0.5, volts: 0, amps: 0 })
    },

    async 'an output regulates its voltage, then its current, and goes off'(send) {
      await send('supply.set', levels)
      await send('supply.on', levels)
      const free = await send('supply.read', { channel })
      assert.deepEqual([free.on, free.mode, free.volts, free.amps], [true, 'cv', 3.3, 0.033])
      await send('supply.set', { ...levels, amps: 0.02 })
      const limited = await send('supply.read', { channel })
      assert.equal(limited.mode, 'cc')
      assertNear(limited.volts, 2, 0.01)
      await send('supply.off', { channel })
      assert.equal((await send('supply.read', { channel })).on, false)
    },

    async 'it stays off if the voltage has changed since it was read'(send) {
      await send('supply.set', levels)
      await turnKnob(5)
      await assertFails(send('supply.on', levels), 'busy')
      assert.equal((await send('supply.read', { channel })).on, false)
    },

    async 'a live output needs both levels'(send) {
      await send('supply.set', levels)
      await send('supply.on', levels)
      await assertFails(send('supply.set', { channel, amps: 1 }), 'busy')
    },

    async 'a level is never rounded up'(send) {
      const { setVolts } = await send('supply.set', { channel, volts: 3.2999 })
      assert.ok(setVolts >= 3.29 && setVolts < 3.3, `${setVolts}`)
    },

    async 'what is outside the rating is refused'(send, peripheral) {
      const { rating } = declared(peripheral, 'supply').channels[channel - 1]
      for (const wrong of [{ volts: rating.volts + 1 }, { volts: -1 }, { amps: rating.amps + 1 }])
        await assertFails(send('supply.set', { channel, ...wrong }), 'invalid_argument')
      await assertFails(send('supply.read', { channel: 7 }), 'invalid_argument')
    },
  })
}
