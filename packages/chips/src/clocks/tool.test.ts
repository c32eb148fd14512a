import { Ds3231 } from '@claw/sim'
import { expect, test } from 'vitest'
import { start } from '../../test/bench.js'
import { registerChip } from '../../test/models.js'

const bytes = (hex) => [...Buffer.from(hex.replaceAll(' ', ''), 'hex')]
/** A Tuesday. */
const TIME = '2031-07-15T21:41:59'

async function startClock(chip, part, config?) {
  const { claw, bench } = await start({ i2c: { [chip === 'pcf8563' ? 0x51 : 0x68]: part } }, config)
  const set = (time, more?) => claw.call('clock_set', { chip, time, confirm: true, ...more })
  return { claw, bench, set }
}

// The time is in the registers as Linux's rtc-ds1307.c, rtc-pcf8523.c and rtc-pcf8563.c write it.
test.each([
  ['ds1307', '80 00 52 00 00 00 00 b3', '59 41 21 03 15 07 31 b3'],
  ['ds1338', '80 00 52 00 00 00 00 b3', '59 41 21 03 15 07 31 93'],
  ['pcf8563', '20 00 80 00 00 00 00 80 00', '00 00 59 41 21 15 02 07 31'],
  ['pcf8523', 'a8 00 e0 80 00 00 00 00 00 00', '80 00 00 59 41 21 15 02 07 31'],
])('a stopped %s is set and started, and keeps its other settings', async (chip, before, after) => {
  const part = registerChip({ 0: bytes(before) })
  const { set } = await startClock(chip, part)
  expect((await set(TIME)).data).toEqual({ datetime: TIME })
  expect([...part.registers.subarray(0, bytes(after).length)]).toEqual(bytes(after))
})

test.each([
  ['pcf8563', '00 00 d9 c1 e1 d5 fa e7 31', { oscillator_stopped: true }],
  ['pcf8523', '08 00 04 59 41 29 15 02 07 31', { oscillator_stopped: false, battery_low: true }],
  // U-Boot sets the century bit for the years from 2000.
  ['ds3231', '59 41 21 03 15 87 31', { oscillator_stopped: false, temperature_c: 0 }],
])('a %s reads %s', async (chip, registers, more) => {
  const { claw } = await startClock(chip, registerChip({ 0: bytes(registers) }))
  expect((await claw.call('sensor_read', { chip })).data.values).toEqual({
    datetime: TIME,
    ...more,
  })
})

test('"now" is UTC, and a DS3231 forgets that it lost power but not its alarms', async () => {
  const part = new Ds3231({ time: new Date('2001-01-01'), lostPower: true })
  part.registers[0x0f] |= 0x01
  const { set } = await startClock('ds3231', part)
  const beforeMs = Date.now()
  expect((await set('now')).success).toBe(true)
  expect(part.time.getTime()).toBeGreaterThan(beforeMs - 1000)
  expect(part.time.getTime()).toBeLessThan(Date.now() + 1000)
  expect(part.registers[0x0f]).toBe(0x09)
})

test.each([
  [`${TIME}Z`, TIME],
  [' 2031-07-15 21:41:59.250 ', TIME],
  ['2031-07-16T03:11:59+05:30', TIME],
  ['2031-07-15 14:41:59 -0700', TIME],
  ['2031-07-15', '2031-07-15T00:00:00'],
])('%j is %s', async (time, datetime) => {
  const { set } = await startClock('ds1307', registerChip({}))
  expect((await set(time)).data).toEqual({ datetime })
})

test.each([
  ['2031-02-30T00:00:00', {}, /a real date/],
  ['07/08/2031', {}, /a real date/],
  ['2031-07-15T21:41+25:00', {}, /a real date/],
  ['1999-12-31T23:59:59', {}, /2000 to 2099/],
  [TIME, { chip: undefined, addr: 0x68 }, /chip is required. It is one of: ds1307/],
  [TIME, { chip: 'mpu6050' }, /not a clock/],
  [TIME, { confirm: false }, /confirm/],
])('%s with %j is refused before any I/O', async (time, more, message) => {
  const { set, bench } = await startClock('ds1307', registerChip({}))
  const sent = []
  bench.onCommand((command) => sent.push(command))
  expect((await set(time, more)).error).toMatch(message)
  expect(sent).toEqual([])
})

test('a clock that does not take the time fails', async () => {
  const part = Object.assign(registerChip({ 0: [0, 0, 0, 1, 1, 1, 0] }), { writeRegister() {} })
  const { set } = await startClock('ds1307', part)
  expect(await set(TIME)).toMatchObject({ code: 'verify_failed' })
})

test('declaring a clock does not let a read-only bench set it', async () => {
  const config = { chips: [{ name: 'rtc', chip: 'ds3231' }], policy: { access: 'read' } }
  const { set } = await startClock('ds3231', new Ds3231(), config)
  expect((await set(TIME)).code).toBe('denied')
})
