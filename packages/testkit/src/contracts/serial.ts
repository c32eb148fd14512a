import assert from 'node:assert/strict'
import type { SendCommand } from '../send.js'
import {
  type Awaitable,
  assertBytes,
  assertCancels,
  assertFails,
  connected,
  declared,
  eventually,
  type Fixture,
  PATIENCE_MS,
  pattern,
  registerChecks,
  SILENCE_MS,
  type Test,
} from './suite.js'

export interface SerialFixture extends Fixture {
  /** The other end of the line, which sends nothing by itself. */
  farEnd: {
    write(bytes: Uint8Array): Awaitable<unknown>
    /** All that it has received since `peripheral` last ran. */
    received(): Awaitable<Uint8Array>
  }
  /** The port's rate, seen from outside. */
  baud?(): Awaitable<number>
  /** DTR and RTS, seen from outside. A pty has neither. */
  lines?(): Awaitable<{ dtr: boolean; rts: boolean }>
  /** The size of the receive buffer, if the far end can overflow it quickly. */
  bufferBytes?: number
  /** Takes the port away. The next `peripheral` brings it back. */
  unplug?(): Awaitable<unknown>
}

const read = (send: SendCommand, cursor: number, timeoutMs: number, signal?: AbortSignal) =>
  send('serial.read', { cursor, maxBytes: 4096, timeoutMs }, signal)

/** Where the receive buffer ends. It also opens a port that opens on first use. */
const findEnd = async (send: SendCommand) => (await read(send, Infinity, 0)).cursor

/** Bytes may come in any chunks, so this reads until it has enough. */
async function assertReceives(send: SendCommand, from: number, expected: Uint8Array) {
  const received: number[] = []
  while (received.length < expected.length) {
    const { bytes, cursor, lost } = await read(send, from + received.length, PATIENCE_MS)
    assert.ok(bytes.length > 0, `only ${received.length} of ${expected.length} bytes came`)
    received.push(...bytes)
    assert.deepEqual({ cursor, lost }, { cursor: from + received.length, lost: 0 })
  }
  assertBytes(Uint8Array.from(received), expected)
}

/** What `serial.write`, `serial.read` and `serial.control` promise. */
export function serialContract(test: Test, fixture: SerialFixture): void {
  const { farEnd, baud, lines, bufferBytes, unplug } = fixture

  /** Has the far end send, waits until it has all arrived, and returns the cursor before it. */
  async function deliver(send: SendCommand, bytes: Uint8Array) {
    const start = await findEnd(send)
    await farEnd.write(bytes)
    await eventually(async () => assert.equal(await findEnd(send), start + bytes.length))
    return start
  }
  const assertSent = (expected: Uint8Array) =>
    eventually(async () => assertBytes(await farEnd.received(), expected))

  registerChecks(test, 'Serial', connected(fixture), {
    async 'every byte value reaches the far end, up to the declared limit'(send, peripheral) {
      const bytes = pattern(declared(peripheral, 'serial').maxBytes)
      await send('serial.write', { bytes })
      await assertSent(bytes)
    },

    async 'a paced write arrives whole, and no sooner than its pace allows'(send) {
      await findEnd(send)
      const startMs = performance.now()
      await send('serial.write', { bytes: pattern(5), paceMs: 10 })
      // Four gaps, less the millisecond by which each timer may be early.
      assert.ok(performance.now() - startMs >= 36, 'the bytes were not paced')
      await assertSent(pattern(5))
    },

    async 'a write that is already cancelled sends nothing'(send) {
      const cancelled = send('serial.write', { bytes: Buffer.from('no') }, AbortSignal.abort())
      await assertFails(cancelled, 'cancelled')
      await send('serial.write', { bytes: Buffer.from('yes') })
      await assertSent(Buffer.from('yes'))
    },

    async 'every byte value is kept between calls, and a read consumes nothing'(send) {
      const start = await deliver(send, pattern(300))
      await assertReceives(send, start, pattern(300))
      await assertReceives(send, start, pattern(300))
    },

    async 'a read gives no more than maxBytes, and its cursor follows the last of them'(send) {
      const start = await deliver(send, pattern(10))
      const part = await send('serial.read', { cursor: start + 2, maxBytes: 3, timeoutMs: 0 })
      assertBytes(part.bytes, [2, 3, 4])
      assert.equal(part.cursor, start + 5)
    },

    async 'a read past the end waits at the end, and gives nothing when time runs out'(send) {
      const start = await deliver(send, pattern(3))
      const { bytes, cursor, lost } = await read(send, start + 1000, SILENCE_MS)
      assert.deepEqual([bytes.length, cursor, lost], [0, start + 3, 0])
    },

    async 'every waiting read wakes when a byte comes'(send) {
      const start = await findEnd(send)
      const reads = [0, 1].map(() => assertReceives(send, start, Uint8Array.of(0x41)))
      await Promise.all([...reads, farEnd.write(Uint8Array.of(0x41))])
    },

    async 'a waiting read lets a write by, and can be cancelled'(send) {
      const end = await findEnd(send)
      await assertCancels(
        (signal) => read(send, end, PATIENCE_MS, signal),
        () => send('serial.write', { bytes: pattern(1) }),
      )
    },

    async "a write's cursor is where the reply starts, and older bytes can still be read"(send) {
      const start = await deliver(send, Buffer.from('old'))
      const { cursor } = await send('serial.write', { bytes: Buffer.from('AT') })
      assert.equal(cursor, start + 3)
      await farEnd.write(Buffer.from('new'))
      await assertReceives(send, cursor, Buffer.from('new'))
      await assertReceives(send, start, Buffer.from('oldnew'))
    },

    async 'a change of settings keeps the other settings, and what was received'(send) {
      const start = await deliver(send, pattern(4))
      const before = await send('serial.control', {})
      assert.equal(before.cursor, start + 4)
      const rate = before.settings.baud === 9600 ? 19_200 : 9600
      const after = await send('serial.control', { settings: { baud: rate } })
      assert.deepEqual(after.settings, { ...before.settings, baud: rate })
      assert.deepEqual((await send('serial.control', {})).settings, after.settings)
      if (baud) assert.equal(await baud(), rate)
      await assertReceives(send, start, pattern(4))
      await send('serial.control', { settings: before.settings })
    },

    async 'a released port opens again at the next Command, and its cursor goes on'(send) {
      const start = await deliver(send, Buffer.from('one'))
      await send('serial.control', { release: true })
      assert.equal(await deliver(send, Buffer.from('two')), start + 3)
      await assertReceives(send, start, Buffer.from('onetwo'))
    },

    'setting one of DTR and RTS leaves the other as it is':
      lines &&
      (async (send) => {
        let expected = { dtr: true, rts: true }
        for (const change of [expected, { dtr: false }, { rts: false }, { dtr: true }]) {
          expected = { ...expected, ...change }
          const { dtr, rts } = await send('serial.control', change)
          assert.deepEqual({ dtr, rts }, expected)
          await eventually(async () => assert.deepEqual(await lines(), expected))
        }
      }),

    'what overflows the buffer is counted in lost':
      bufferBytes !== undefined &&
      (async (send) => {
        const start = await deliver(send, pattern(bufferBytes + 7))
        const tail = await send('serial.read', { cursor: start, maxBytes: 2, timeoutMs: 0 })
        assertBytes(tail.bytes, [7, 8])
        assert.deepEqual([tail.lost, tail.cursor], [7, start + 9])
      }),

    'pulling the cable ends a waiting read as disconnected':
      unplug &&
      (async (send) => {
        const waiting = read(send, await findEnd(send), PATIENCE_MS)
        const pulled = read(send, Infinity, SILENCE_MS).then(unplug)
        await Promise.all([assertFails(waiting, 'disconnected'), pulled])
      }),
  })
}
