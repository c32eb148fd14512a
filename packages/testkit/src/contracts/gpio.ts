import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { ClawError, type Level, type PinState } from '@claw/core'
import type { SendCommand } from '../send.js'
import {
  type Awaitable,
  assertCancels,
  assertFails,
  assertPins,
  assertRefused,
  connected,
  eventually,
  type Fixture,
  PATIENCE_MS,
  registerChecks,
  SILENCE_MS,
  type Test,
} from './suite.js'

export interface GpioFixture extends Fixture {
  /** Two pins, by their canonical names, that are free to be driven by either side. */
  output: string
  input: string
  /** A pin that nothing outside drives, on a board whose pulls take effect. */
  floating?: string
  /** False for a board that only has outputs, such as relays. `input` is then a second output. */
  inputs?: boolean
  /** False for a board that refuses `gpio.wait`. */
  waits?: boolean
  /** The level on `output`, seen from outside. */
  observe?(): Awaitable<Level>
  /** Holds `input` at a level from outside. */
  drive?(level: Level): Awaitable<unknown>
}

const read = async (send: SendCommand, pin: string, pull?: 'up' | 'down') =>
  (await send('gpio.read', { pins: [pin], ...(pull && { pull }) })).values[0]

const write = (send: SendCommand, pin: string, state: PinState['state']) =>
  send('gpio.write', { pins: [{ pin, state }] })

const assertSettles = (send: SendCommand, pin: string, level: Level) =>
  eventually(async () => assert.equal(await read(send, pin), level))

const NO_INPUTS =
  'this board cannot make a pin an input. Implement that, or add `inputs: false` to the fixture.'
const NO_WAITS =
  'this board cannot do gpio.wait. Implement it, or add `waits: false` to the fixture.'

/** What `gpio.read`, `gpio.write` and `gpio.wait` promise. */
export function gpioContract(test: Test, fixture: GpioFixture): void {
  const { output, input, floating, inputs = true, waits = inputs, observe, drive } = fixture

  async function assertOutput(send: SendCommand, level: Level) {
    assert.equal(await read(send, output), level, `${output} should read ${level}`)
    if (observe) assert.equal(await observe(), level, `${output} should be seen at ${level}`)
  }
  const letGo = (send: SendCommand) =>
    write(send, input, inputs ? 'input' : 'low').catch((error) => {
      assert.ok(ClawError.from(error).code !== 'unsupported', NO_INPUTS)
      throw error
    })
  const waitFor = (send: SendCommand, edge: 'rising' | 'falling' | 'both', timeoutMs: number) =>
    send('gpio.wait', { pin: input, edge, timeoutMs })

  /** On a board that has no waits, the check fails with that as its reason. */
  const needingWaits = (check: (send: SendCommand) => Promise<void>) => (send: SendCommand) =>
    check(send).catch(async (error) => {
      await waitFor(send, 'both', SILENCE_MS).catch((refusal) =>
        assert.ok(ClawError.from(refusal).code !== 'unsupported', NO_WAITS),
      )
      throw error
    })

  registerChecks(test, 'GPIO', connected(fixture), {
    async 'no name stands for two pins'(_, peripheral) {
      assertPins(peripheral, 'gpio', [output, input])
    },

    async 'an output takes each level, and reads it back'(send) {
      for (const level of [1, 0, 1, 0] as const) {
        await write(send, output, level ? 'high' : 'low')
        await assertOutput(send, level)
      }
    },

    async 'an output is held through reads, other writes and health checks'(send, peripheral) {
      await write(send, output, 'high')
      await read(send, output)
      await read(send, input)
      await letGo(send)
      await peripheral.healthCheck()
      await peripheral.status?.()
      await assertOutput(send, 1)
    },

    async 'making the board safe leaves driven levels as they are'(send, peripheral) {
      await write(send, output, 'high')
      await peripheral.makeSafe?.(new AbortController().signal)
      await assertOutput(send, 1)
    },

    async 'several pins are written at once, and read in the order asked'(send) {
      const pins: PinState[] = [
        { pin: output, state: 'high' },
        { pin: input, state: 'low' },
      ]
      await send('gpio.write', { pins })
      assert.deepEqual((await send('gpio.read', { pins: [output, input] })).values, [1, 0])
      assert.deepEqual((await send('gpio.read', { pins: [input, output] })).values, [0, 1])
      await letGo(send)
    },

    'making a pin an input is unsupported':
      !inputs && ((send) => assertFails(write(send, input, 'input'), 'unsupported')),

    async 'a write with one unknown pin changes none'(send) {
      await write(send, output, 'low')
      const pins = [output, 'no-such-pin'].map((pin) => ({ pin, state: 'high' as const }))
      await assertRefused(send('gpio.write', { pins }))
      await assertOutput(send, 0)
    },

    async 'a write that is already cancelled changes nothing'(send) {
      await write(send, output, 'low')
      const pins: PinState[] = [{ pin: output, state: 'high' }]
      await assertFails(send('gpio.write', { pins }, AbortSignal.abort()), 'cancelled')
      await assertOutput(send, 0)
    },

    'an input follows the outside world, also after it was an output':
      drive &&
      (async (send) => {
        await write(send, input, 'low')
        await write(send, input, 'input')
        for (const level of [1, 0] as const) {
          await drive(level)
          await assertSettles(send, input, level)
        }
      }),

    'a pull lasts until another replaces it':
      floating !== undefined &&
      (async (send) => {
        for (const level of [1, 0] as const) {
          assert.equal(await read(send, floating, level ? 'up' : 'down'), level)
          assert.equal(await read(send, floating), level)
        }
      }),

    'a wait is unsupported':
      !waits && ((send) => assertFails(waitFor(send, 'both', SILENCE_MS), 'unsupported')),

    'a wait on a quiet pin times out, whatever edges came before it':
      waits &&
      needingWaits(async (send) => {
        await assertFails(waitFor(send, 'both', SILENCE_MS), 'timeout')
        for (const level of drive ? ([0, 1] as const) : []) {
          await drive?.(level)
          await assertSettles(send, input, level)
        }
        await assertFails(waitFor(send, 'rising', SILENCE_MS), 'timeout')
      }),

    'a wait lets other Commands by, and can be cancelled':
      waits &&
      needingWaits(async (send) => {
        await assertCancels(
          (signal) =>
            send('gpio.wait', { pin: input, edge: 'both', timeoutMs: PATIENCE_MS }, signal),
          () => write(send, output, 'high'),
        )
        await assertOutput(send, 1)
      }),

    'a wait ends at the edge that it asks for':
      waits &&
      drive &&
      needingWaits(async (send) => {
        for (const edge of ['rising', 'falling', 'both'] as const) {
          const wait = waitFor(send, edge, PATIENCE_MS)
          await toggleUntil(wait, drive)
          const event = await wait
          if (edge !== 'both') assert.equal(event.edge, edge)
          assert.equal(event.value, event.edge === 'rising' ? 1 : 0)
        }
      }),
  })
}

/** Nobody outside can tell when a wait has begun, so the pin swings, ever slower, until it ends. */
async function toggleUntil(wait: Promise<unknown>, drive: (level: Level) => unknown) {
  const ended = Promise.allSettled([wait])
  for (let round = 1; ; round++) {
    await drive(round % 2 ? 0 : 1)
    if (await Promise.race([ended, sleep(round * 10)])) return
  }
}
