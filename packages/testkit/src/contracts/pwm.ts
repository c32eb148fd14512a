import assert from 'node:assert/strict'
import type { SendCommand } from '../send.js'
import {
  type Awaitable,
  assertFails,
  assertNear,
  assertPins,
  assertRefused,
  connected,
  type Fixture,
  registerChecks,
  type Test,
} from './suite.js'

export interface PwmFixture extends Fixture {
  /** A PWM pin that is a GPIO too, by its canonical name. */
  pin: string
  /** The part of the time that the pin is high, seen from outside: 0 or 1 for a steady level. */
  observeDuty?(): Awaitable<number>
  /** How far off `observeDuty` may be. By default 0.05. */
  dutyTolerance?: number
}

const FREQUENCY_HZ = 1000

/** What `pwm.set` promises. */
export function pwmContract(test: Test, fixture: PwmFixture): void {
  const { pin, observeDuty, dutyTolerance = 0.05 } = fixture
  const set = (send: SendCommand, duty: number, signal?: AbortSignal) =>
    send('pwm.set', { pin, frequencyHz: FREQUENCY_HZ, duty }, signal)
  async function assertDuty(duty: number) {
    if (observeDuty) assertNear(await observeDuty(), duty, dutyTolerance)
  }

  registerChecks(test, 'PWM', connected(fixture), {
    async 'no name stands for two pins'(_, peripheral) {
      assertPins(peripheral, 'pwm', [pin])
    },

    async 'the duty is the part of the time spent high, from none to all'(send) {
      for (const duty of [0.25, 0.75, 1, 0]) {
        assertNear((await set(send, duty)).duty, duty, 0.01)
        await assertDuty(duty)
      }
    },

    async 'the frequency can be changed while it runs'(send) {
      for (const frequencyHz of [50, 20_000, FREQUENCY_HZ]) {
        const actual = await send('pwm.set', { pin, frequencyHz, duty: 0.5 })
        assertNear(actual.frequencyHz, frequencyHz, frequencyHz / 100)
      }
      await assertDuty(0.5)
    },

    async 'an unknown pin or an impossible frequency is refused, and changes nothing'(send) {
      await set(send, 0.25)
      const params = { pin, frequencyHz: FREQUENCY_HZ, duty: 0.75 }
      await assertRefused(send('pwm.set', { ...params, pin: 'no-such-pin' }))
      await assertRefused(send('pwm.set', { ...params, frequencyHz: 1e9 }))
      await assertFails(set(send, 0.75, AbortSignal.abort()), 'cancelled')
      await assertDuty(0.25)
    },

    async 'a GPIO write replaces it, and that level outlasts makeSafe'(send, peripheral) {
      await set(send, 0.25)
      await send('gpio.write', { pins: [{ pin, state: 'high' }] })
      await assertDuty(1)
      await peripheral.makeSafe?.(new AbortController().signal)
      assert.deepEqual((await send('gpio.read', { pins: [pin] })).values, [1])
      await assertDuty(1)
    },

    async 'making the board safe ends it'(send, peripheral) {
      await set(send, 0.5)
      assert.ok(peripheral.makeSafe, 'a board with PWM needs makeSafe')
      await peripheral.makeSafe(new AbortController().signal)
      await assertDuty(0)
    },
  })
}
