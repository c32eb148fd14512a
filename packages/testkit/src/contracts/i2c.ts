import assert from 'node:assert/strict'
import type { SendCommand } from '../send.js'
import {
  type Awaitable,
  assertBytes,
  assertFails,
  assertRefused,
  connected,
  declared,
  eventually,
  type Fixture,
  registerChecks,
  type Test,
} from './suite.js'

export interface I2cFixture extends Fixture {
  /**
   * A chip with four bytes, from `register` on, that keep what is written. The suite overwrites
   * them. An EEPROM will do.
   */
  ram: { addr: number; register: number; registerBytes?: 1 | 2 }
  /** An address where nothing answers. */
  absent: number
  /** The adapter has only SMBus's shapes of transfer, and refuses the rest. */
  smbusOnly?: boolean
  /** An address that a kernel driver owns. */
  kernelOwned?: number
  /** Holds SDA low, or lets it go. */
  holdSda?(held: boolean): Awaitable<unknown>
  /** The STARTs, repeated or not, and STOPs that the `ram` chip has seen since this last ran. */
  conditions?(): Awaitable<('start' | 'stop')[]>
}

/** What `i2c.transfer` and `i2c.probe` promise. */
export function i2cContract(test: Test, fixture: I2cFixture): void {
  const { ram, absent, smbusOnly = false, kernelOwned, holdSda, conditions } = fixture
  const { addr } = ram

  function pointTo(offset: number, ...data: number[]) {
    const at = ram.register + offset
    return { write: Uint8Array.of(...(ram.registerBytes === 2 ? [at >> 8, at] : [at]), ...data) }
  }
  const probe = async (send: SendCommand, addr: number, method: 'read' | 'write') =>
    (await send('i2c.probe', { addr, method })).state
  /** An EEPROM is deaf until it has written. */
  const settle = (send: SendCommand) =>
    eventually(async () => assert.equal(await probe(send, addr, 'read'), 'ack'))
  async function store(send: SendCommand, offset: number, ...data: number[]) {
    const { reads } = await send('i2c.transfer', { addr, operations: [pointTo(offset, ...data)] })
    assert.deepEqual(reads, [], 'a write gives no reads')
    await settle(send)
  }
  async function assertHolds(send: SendCommand, offset: number, ...data: number[]) {
    const operations = [pointTo(offset), { read: data.length }]
    const { reads } = await send('i2c.transfer', { addr, operations })
    assert.equal(reads.length, 1, 'one read gives one list of bytes')
    assertBytes(reads[0], data)
  }

  registerChecks(test, 'I2C', connected(fixture), {
    async 'either kind of probe tells a chip from an empty address'(send) {
      for (const method of ['write', 'read'] as const) {
        assert.equal(await probe(send, addr, method), 'ack')
        assert.equal(await probe(send, absent, method), 'nack')
      }
    },

    async 'bytes that were written read back, in order'(send) {
      await store(send, 0, 0x00, 0xff, 0x0a, 0x80)
      await assertHolds(send, 0, 0x00, 0xff, 0x0a, 0x80)
      await store(send, 0, 0xde, 0xad, 0x0d, 0x01)
      await assertHolds(send, 0, 0xde, 0xad, 0x0d, 0x01)
      await assertHolds(send, 1, 0xad, 0x0d)
      await assertHolds(send, 3, 0x01)
    },

    async 'a write leaves its neighbours alone, and probes and reads change nothing'(send) {
      await store(send, 0, 1, 2, 3, 4)
      await store(send, 1, 0x55)
      await probe(send, addr, 'write')
      await assertHolds(send, 1, 0x55)
      await assertHolds(send, 0, 1, 0x55, 3, 4)
    },

    async 'a write of part of a larger buffer sends only that part'(send) {
      await store(send, 0, 1, 2, 3, 4)
      const write = Uint8Array.of(0xee, ...pointTo(0, 9).write, 0xee).subarray(1, -1)
      await send('i2c.transfer', { addr, operations: [{ write }] })
      await settle(send)
      await assertHolds(send, 0, 9, 2, 3, 4)
    },

    async 'an empty address is no_ack, and the bus works afterwards'(send) {
      for (const operations of [[pointTo(0, 1)], [pointTo(0), { read: 1 }], [{ read: 1 }]]) {
        await assertFails(send('i2c.transfer', { addr: absent, operations }), 'no_ack')
      }
      await store(send, 0, 0x42)
      await assertHolds(send, 0, 0x42)
    },

    async 'a read past the declared limit is refused'(send, peripheral) {
      const operations = [pointTo(0), { read: declared(peripheral, 'i2c').maxBytes + 1 }]
      await assertRefused(send('i2c.transfer', { addr, operations }))
    },

    async 'a write that is already cancelled changes nothing'(send) {
      await store(send, 0, 0x11)
      const operations = [pointTo(0, 0x22)]
      await assertFails(
        send('i2c.transfer', { addr, operations }, AbortSignal.abort()),
        'cancelled',
      )
      await assertHolds(send, 0, 0x11)
    },

    async 'overlapping transfers do not interleave'(send) {
      await store(send, 0, 10, 11, 12, 13)
      await Promise.all([0, 1, 2, 3, 3, 2, 1, 0].map((at) => assertHolds(send, at, 10 + at)))
    },

    async 'a transfer with two reads gives both, or is refused whole'(send) {
      await store(send, 0, 5, 6, 7, 8)
      const operations = [pointTo(2), { read: 2 }, pointTo(0), { read: 1 }]
      const attempt = send('i2c.transfer', { addr, operations })
      const response = await attempt.catch(() => assertFails(attempt, 'unsupported'))
      if (!response) return assertHolds(send, 0, 5, 6, 7, 8)
      assert.deepEqual(
        response.reads.map((bytes) => [...bytes]),
        [[7, 8], [5]],
      )
    },

    'a plain read goes on from where the chip points':
      !smbusOnly &&
      (async (send) => {
        await store(send, 0, 0x21, 0x22, 0x23, 0x24)
        await send('i2c.transfer', { addr, operations: [pointTo(1)] })
        const { reads } = await send('i2c.transfer', { addr, operations: [{ read: 3 }] })
        assertBytes(reads[0], [0x22, 0x23, 0x24])
      }),

    'a plain read of several bytes, which SMBus lacks, is unsupported':
      smbusOnly &&
      ((send) =>
        assertFails(send('i2c.transfer', { addr, operations: [{ read: 3 }] }), 'unsupported')),

    'a register read has a repeated start and one STOP':
      conditions &&
      (async (send) => {
        await conditions()
        await send('i2c.transfer', { addr, operations: [pointTo(0), { read: 2 }] })
        assert.deepEqual(await conditions(), ['start', 'start', 'stop'])
      }),

    'an address that a kernel driver owns is busy, every time':
      kernelOwned !== undefined &&
      (async (send) => {
        for (const method of ['write', 'read'] as const) {
          assert.equal(await probe(send, kernelOwned, method), 'busy')
          const operations = [pointTo(0), { read: 1 }]
          await assertFails(send('i2c.transfer', { addr: kernelOwned, operations }), 'busy')
        }
        assert.equal(await probe(send, addr, 'read'), 'ack')
      }),

    'a stuck bus is a bus_fault, and never an ACK or a NACK':
      holdSda &&
      (async (send) => {
        await holdSda(true)
        try {
          await assertFails(probe(send, absent, 'write'), 'bus_fault')
          await assertFails(send('i2c.transfer', { addr, operations: [{ read: 1 }] }), 'bus_fault')
        } finally {
          await holdSda(false)
        }
        assert.equal(await probe(send, addr, 'read'), 'ack')
      }),
  })
}
