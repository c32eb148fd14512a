import { Ds3231 } from '@claw/sim'
import { expect, test } from 'vitest'
import { start } from '../../test/bench.js'
import plugin from '../index.js'

test("no field of a driver's map overlaps another, or leaves its register", () => {
  for (const { name, bytes = 1, fields = [] } of plugin.chips.flatMap((c) => c.registers ?? [])) {
    const bits = fields.flatMap(({ lowBit, width }) =>
      Array.from({ length: width }, (_, n) => lowBit + n),
    )
    expect(new Set(bits).size, name).toBe(bits.length)
    expect(Math.max(...bits), name).toBeLessThan(8 * bytes)
  }
})

test("a TMP102's power-up configuration of 0x60A0 is 4 Hz, at 12 bits", async () => {
  const { claw } = await start(undefined, { chips: [{ name: 'air', chip: 'tmp102', addr: 0x48 }] })
  const { data } = await claw.call('register_read', { registers: 'configuration' })
  expect(data.registers.CONFIGURATION).toMatchObject({ value: 0x60a0, fields: { CR: '4Hz', R: 3 } })
})

test("clearing a DS3231's alarm flag keeps one that is raised during the call", async () => {
  const part = new Ds3231()
  part.registers[0x0f] = 0x09
  const { claw, bench } = await start(
    { i2c: { 104: part } },
    { chips: [{ name: 'rtc', chip: 'ds3231' }] },
  )
  bench.onCommand(({ params }) => {
    if (params.operations.length === 1) part.registers[0x0f] |= 0x02
  })
  const args = { register: 'STATUS', fields: 'A1F=0', confirm: true }
  expect((await claw.call('register_write', args)).data).toEqual({ before: 0x09, after: 0x0a })
})
