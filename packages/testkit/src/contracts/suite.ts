import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import {
  type Capability,
  ClawError,
  type ErrorCode,
  type Peripheral,
  type PinCapability,
} from '@claw/core'
import { createSend, type SendCommand } from '../send.js'

/** Vitest's `test`, node:test's, or any other that runs its tests one after another. */
export type Test = (name: string, run: () => Promise<void>) => unknown

/** A hook may give a promise, which the suite waits for. */
export type Awaitable<T> = T | Promise<T>

export interface Fixture {
  /** Runs before each check, and returns a Peripheral that is not connected. */
  peripheral(): Awaitable<Peripheral>
}

type Check = (send: SendCommand, peripheral: Peripheral) => Promise<void>

/** Checks by their sentences. One whose hook the fixture lacks is false or undefined. */
export type Checks = Record<string, Check | false | undefined>

/** How long a check waits for what must come. Only a failing check spends it. */
export const PATIENCE_MS = 15_000

/** How long a check waits for what must not come. */
export const SILENCE_MS = 50

/** Registers each check, to run on a Peripheral that is disconnected afterwards. */
export function registerChecks(test: Test, title: string, fixture: Fixture, checks: Checks): void {
  for (const [sentence, check] of Object.entries(checks)) {
    if (!check) continue
    test(`${title}: ${sentence}`, async () => {
      const peripheral = await fixture.peripheral()
      try {
        await check(createSend(peripheral), peripheral)
      } finally {
        await peripheral.disconnect()
      }
    })
  }
}

export const connected = (fixture: Fixture): Fixture => ({
  async peripheral() {
    const peripheral = await fixture.peripheral()
    await peripheral.connect()
    return peripheral
  },
})

export function declared<C extends Capability>({ capabilities }: Peripheral, name: C) {
  const capability = capabilities?.[name]
  assert.ok(capability, `the Peripheral declares no ${name} capability`)
  return capability
}

/** The pins are listed by these canonical names, and no name stands for two pins. */
export function assertPins(peripheral: Peripheral, capability: PinCapability, names: string[]) {
  const owners = new Map<string, string>()
  for (const pin of declared(peripheral, capability).pins) {
    const fix = "Write each pin as an object, such as { name: 'D0' }."
    assert.ok(
      typeof pin?.name === 'string',
      `capabilities.${capability}.pins has ${JSON.stringify(pin)}. ${fix}`,
    )
    const { name, aliases = [] } = pin
    for (const spelling of [name, ...aliases].map((text) => text.toLowerCase())) {
      assert.equal(owners.get(spelling) ?? name, name, `"${spelling}" names two pins`)
      owners.set(spelling, name)
    }
  }
  for (const name of names) {
    assert.equal(owners.get(name.toLowerCase()), name, `${name} is no canonical ${capability} pin`)
  }
}

/** It rejects with one of these codes, as the runtime would read the error. */
export const assertFails = (attempt: Promise<unknown>, ...codes: ErrorCode[]): Promise<void> =>
  assert.rejects(
    attempt,
    (thrown) => {
      const { code, message } = ClawError.from(thrown)
      assert.ok(codes.includes(code), `expected ${codes.join(' or ')}, not ${code}: ${message}`)
      return true
    },
    `expected ${codes.join(' or ')}`,
  )

/** What a board may answer to a Command that is outside what it declares. */
export const assertRefused = (attempt: Promise<unknown>) =>
  assertFails(attempt, 'unsupported', 'invalid_argument')

/** A wait lets `meanwhile` finish, and then ends because its signal aborts. */
export async function assertCancels(
  wait: (signal: AbortSignal) => Promise<unknown>,
  meanwhile: () => Promise<unknown>,
): Promise<void> {
  const controller = new AbortController()
  await Promise.all([
    assertFails(wait(controller.signal), 'cancelled'),
    sleep(SILENCE_MS)
      .then(meanwhile)
      .finally(() => controller.abort()),
  ])
}

/** Compares by content, since a Buffer is as good as a Uint8Array. */
export function assertBytes(actual: Uint8Array | undefined, expected: Iterable<number>): void {
  assert.ok(actual instanceof Uint8Array, 'bytes come as a Uint8Array')
  assert.deepEqual([...actual], [...expected])
}

export function assertNear(actual: number, expected: number, tolerance: number): void {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not ${expected} ± ${tolerance}`)
}

/** Tries an assertion until it holds, for what the outside world shows only after a while. */
export async function eventually(assertion: () => Awaitable<void>): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS
  while (true) {
    try {
      return await assertion()
    } catch (error) {
      if (!(error instanceof assert.AssertionError) || Date.now() > deadline) throw error
      await sleep(5)
    }
  }
}

/** Every byte value, in an order that does not repeat every 256, so that a slip shows. */
export const pattern = (length: number): Uint8Array =>
  Uint8Array.from({ length }, (_, index) => index + (index >> 8))
