import { ClawError, createTransport } from '@claw/core'
import { expect, test } from 'vitest'
import { gpioContract } from './gpio.js'

/** The messages of the suite's checks that match `title` and fail, on a board with no Commands. */
async function failuresOf(
  title,
  { pins = [{ name: 'A' }, { name: 'B' }], handlers = {}, ...fixture },
) {
  const peripheral = () => ({
    capabilities: { gpio: { pins } },
    transport: createTransport({ 'gpio.write': () => ({}), ...handlers }),
    async connect() {},
    async disconnect() {},
  })
  const checks = []
  const register = (name, run) => title.test(name) && checks.push(run)
  gpioContract(register, { peripheral, output: 'A', input: 'B', drive() {}, ...fixture })
  const messages = []
  for (const check of checks) await check().catch(({ message }) => messages.push(message))
  return messages
}

test('on a board with no waits, each check of a wait names `waits: false`', async () => {
  expect(await failuresOf(/a wait/, {})).toEqual(
    Array(3).fill(expect.stringContaining('`waits: false`')),
  )
  expect(await failuresOf(/a wait/, { waits: false })).toEqual([])
})

test('a wait that is only wrong keeps its own failure', async () => {
  const handlers = { 'gpio.wait': () => ({ edge: 'rising', value: 1 }) }
  expect(await failuresOf(/quiet pin/, { handlers })).toEqual([
    expect.stringContaining('expected timeout'),
  ])
})

test('pins that are strings are named, with the right form', async () => {
  expect(await failuresOf(/two pins/, { pins: ['A', 'B'] })).toEqual([
    expect.stringMatching(/pins has "A".*\{ name: 'D0' \}/),
  ])
})

test('a board of outputs alone is told of `inputs: false`, and passes with it', async () => {
  const levels = { A: 0, B: 0 }
  const handlers = {
    'gpio.read': ({ pins }) => ({ values: pins.map((pin) => levels[pin]) }),
    'gpio.write'({ pins }) {
      for (const { pin, state } of pins) {
        if (state === 'input') throw new ClawError('unsupported', 'a relay is no input.')
        levels[pin] = Number(state === 'high')
      }
    },
  }
  const title = /several pins|making a pin an input/
  expect(await failuresOf(title, { handlers })).toEqual([
    expect.stringContaining('`inputs: false`'),
  ])
  expect(await failuresOf(title, { handlers, inputs: false })).toEqual([])
  expect(await failuresOf(/making a pin an input/, { inputs: false })).toHaveLength(1)
})
