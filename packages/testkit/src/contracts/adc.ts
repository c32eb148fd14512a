import assert from 'node:assert/strict'
import {
  type Awaitable,
  assertNear,
  assertPins,
  assertRefused,
  connected,
  type Fixture,
  registerChecks,
  type Test,
} from './suite.js'

export interface AdcFixture extends Fixture {
  /** An analog pin, by its canonical name. */
  pin: string
  /** Puts a voltage of 0 to 3 V on the pin, and resolves once it is there. */
  apply?(volts: number): Awaitable<unknown>
  /** By default 0.02. */
  toleranceVolts?: number
}

/** What `adc.read` promises. */
export function adcContract(test: Test, fixture: AdcFixture): void {
  const { pin, apply, toleranceVolts = 0.02 } = fixture
  registerChecks(test, 'ADC', connected(fixture), {
    async 'no name stands for two pins'(_, peripheral) {
      assertPins(peripheral, 'adc', [pin])
    },

    async 'a reading is a number of volts, and any raw count is whole'(send) {
      await apply?.(1)
      const { volts, raw = 0 } = await send('adc.read', { pin })
      assert.ok(Number.isFinite(volts), `${volts} is not a voltage`)
      assert.ok(Number.isInteger(raw), `${raw} is not a count`)
    },

    'an unknown pin is refused': (send) => assertRefused(send('adc.read', { pin: 'no-such-pin' })),

    'each reading is a fresh conversion of the voltage on the pin':
      apply &&
      (async (send) => {
        for (const volts of [0.5, 3, 0, 1.65]) {
          await apply(volts)
          assertNear((await send('adc.read', { pin })).volts, volts, toleranceVolts)
        }
      }),
  })
}
