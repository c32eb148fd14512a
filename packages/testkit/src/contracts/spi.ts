import assert from 'node:assert/strict'
import type { SendCommand } from '../send.js'
import {
  assertBytes,
  assertFails,
  assertRefused,
  connected,
  declared,
  type Fixture,
  pattern,
  registerChecks,
  type Test,
} from './suite.js'

export interface SpiFixture extends Fixture {
  /** What is on the bus: MOSI wired to MISO, or a NOR flash, whose contents are left alone. */
  target: 'loopback' | { jedecId: readonly number[] }
}

const CLOCK = { speedHz: 1_000_000, mode: 0, bits: 8 } as const
const [READ_ID, READ_STATUS, WRITE_ENABLE, WRITE_DISABLE] = [0x9f, 0x05, 0x06, 0x04]
const WEL = 0x02

const exchange = async (send: SendCommand, bytes: Iterable<number>, signal?: AbortSignal) =>
  (await send('spi.transfer', { ...CLOCK, bytes: Uint8Array.from(bytes) }, signal)).bytes

async function assertLatch(send: SendCommand, expected: number): Promise<void> {
  const [, status = 0] = await exchange(send, [READ_STATUS, 0])
  assert.equal(status & WEL, expected, 'the write-enable latch')
}

/** What `spi.transfer` promises. */
export function spiContract(test: Test, fixture: SpiFixture): void {
  const loopback = fixture.target === 'loopback'
  const jedecId = fixture.target === 'loopback' ? undefined : fixture.target.jedecId
  /** A transfer that is harmless to either target. */
  const harmless = (length: number) => pattern(length).fill(READ_STATUS, 0, 1)

  registerChecks(test, 'SPI', connected(fixture), {
    async 'as many bytes come in as go out, up to the declared limit'(send, peripheral) {
      for (const length of [1, 2, 7, declared(peripheral, 'spi').maxBytes]) {
        const received = await exchange(send, harmless(length))
        assert.equal(received.length, length)
        if (loopback) assertBytes(received, harmless(length))
      }
    },

    async 'a transfer past the declared limit is refused, not split'(send, peripheral) {
      await assertRefused(exchange(send, harmless(declared(peripheral, 'spi').maxBytes + 1)))
    },

    async 'the clock is never faster than was asked for'(send) {
      for (const asked of [1_000_000, 3_300_000]) {
        const params = { ...CLOCK, speedHz: asked, bytes: harmless(2) }
        const { speedHz } = await send('spi.transfer', params)
        assert.ok(speedHz > 0 && speedHz <= asked, `${speedHz} Hz was set for ${asked} Hz`)
      }
    },

    async "the caller's bytes and earlier responses are left as they were"(send) {
      const bytes = Uint8Array.of(READ_ID, 1, 2, 3)
      const first = await send('spi.transfer', { ...CLOCK, bytes })
      const copy = [...first.bytes]
      await exchange(send, [READ_STATUS, 9, 9, 9])
      assertBytes(bytes, [READ_ID, 1, 2, 3])
      assertBytes(first.bytes, copy)
    },

    async 'a transfer of part of a larger buffer sends only that part'(send) {
      const bytes = Uint8Array.of(0, READ_ID, 1, 2, 3, 0).subarray(1, -1)
      const response = await send('spi.transfer', { ...CLOCK, bytes })
      assertBytes(response.bytes.subarray(1), jedecId ?? [1, 2, 3])
    },

    'each mode carries the bytes, and overlapping transfers keep their own':
      loopback &&
      (async (send) => {
        const transfers = ([0, 1, 2, 3] as const).map(async (mode) => {
          const bytes = Uint8Array.of(0xa5, mode)
          assertBytes((await send('spi.transfer', { ...CLOCK, mode, bytes })).bytes, bytes)
        })
        await Promise.all(transfers)
      }),

    'the chip stays selected through a transfer, in modes 0 and 3':
      jedecId &&
      (async (send) => {
        for (const mode of [3, 0] as const) {
          const bytes = Uint8Array.of(READ_ID, 0, 0, 0)
          const response = await send('spi.transfer', { ...CLOCK, mode, bytes })
          assertBytes(response.bytes.subarray(1), jedecId)
        }
      }),

    'the chip is deselected between transfers':
      jedecId &&
      (async (send) => {
        await exchange(send, [WRITE_ENABLE])
        await assertLatch(send, WEL)
        await exchange(send, [WRITE_DISABLE])
        await assertLatch(send, 0)
      }),

    async 'a transfer that is already cancelled is not sent'(send) {
      await assertFails(exchange(send, [WRITE_ENABLE], AbortSignal.abort()), 'cancelled')
      if (jedecId) await assertLatch(send, 0)
    },
  })
}
