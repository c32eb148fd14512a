import assert from 'node:assert/strict'
import { assertFails, connected, type Fixture, registerChecks, type Test } from '@claw/testkit'

/** Its unit 1 has holding registers and coils 0 to 1999. */
export interface ModbusFixture extends Fixture {
  /** The first two items of the read-only tables. */
  inputs: { input: number[]; discrete: number[] }
}

const MOST = { holding: { read: 125, write: 123 }, coil: { read: 2000, write: 1968 } }

/** What the `modbus` Commands promise. */
export function modbusContract(test: Test, fixture: ModbusFixture): void {
  const at = (table, register) => ({ unit: 1, table, register })
  const itemsFor = (table, length) =>
    Array.from({ length }, (_, index) =>
      table === 'coil' ? Number(index % 3 === 0) : (0xfedc + index * 0x0123) & 0xffff,
    )
  const roundTrip = (table) => async (send) => {
    for (const count of [1, 2, 9, MOST[table].write]) {
      await send('modbus.write', { ...at(table, 4), items: [0, 0] })
      const items = itemsFor(table, count)
      assert.deepEqual(await send('modbus.write', { ...at(table, 4), items }), {
        acknowledged: true,
      })
      assert.deepEqual(await send('modbus.read', { ...at(table, 4), count }), { items })
    }
  }

  registerChecks(test, 'Modbus', connected(fixture), {
    'holding registers are read back as written': roundTrip('holding'),
    'coils are read back as written': roundTrip('coil'),

    async 'the read-only tables can be read, and not written'(send) {
      for (const [table, items] of Object.entries(fixture.inputs)) {
        assert.deepEqual(await send('modbus.read', { ...at(table, 0), count: 2 }), { items })
        await assertFails(send('modbus.write', { ...at(table, 0), items }), 'invalid_argument')
      }
    },

    async 'a request carries up to the limit of the protocol, and no more'(send) {
      for (const [table, { read, write }] of Object.entries(MOST)) {
        const place = at(table, 0)
        assert.equal((await send('modbus.read', { ...place, count: read })).items.length, read)
        await assertFails(send('modbus.read', { ...place, count: read + 1 }), 'invalid_argument')
        const items = itemsFor(table, write + 1)
        await assertFails(send('modbus.write', { ...place, items }), 'invalid_argument')
      }
    },

    async 'nothing is wrapped to fit'(send) {
      const write = { ...at('holding', 0), items: [1] }
      for (const wrong of [{ items: [65536] }, { items: [-1] }, { unit: 257 }, { register: 65536 }])
        await assertFails(send('modbus.write', { ...write, ...wrong }), 'invalid_argument')
    },
  })
}
