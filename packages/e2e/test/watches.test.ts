import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { CABINET, confirm, dataOf, heater, startTwin } from './unattended-bench.js'

const calls = [CABINET]
const until = { value: 'temperature_c', above: 60 }
const PATIENT = { timeout: 20_000 }

test('it keeps statistics, streams CSV, and ends at its threshold', async () => {
  const { call, sensor, cwd, ended, isHeating, event } = await startTwin()
  sensor.temperatureC = 20
  await dataOf(call('gpio_write', heater('on')))
  const args = { calls, every_ms: 2, file: 'soak.csv', until, stop: ['relays'] }
  const { job, file } = await dataOf(call('watch_start', args))
  expect(file).toBe(join(cwd, 'soak.csv'))
  sensor.temperatureC = 30
  await expect.poll(() => readFileSync(file, 'utf8'), PATIENT).toContain(',30,')
  expect(isHeating()).toBe(true)
  sensor.temperatureC = 61

  const status = await ended(job)
  expect(status).toMatchObject({ state: 'done', triggered: { reading: 61 } })
  expect(isHeating()).toBe(false)
  const [header, ...rows] = readFileSync(file, 'utf8').trim().split('\n')
  const readings = rows.map((row) => Number(row.split(',')[1]))
  expect(header).toBe('time,temperature_c,error')
  expect(status.values.temperature_c).toMatchObject({
    ...{ count: rows.length, min: 20, max: 61, last: 61 },
    mean: expect.closeTo(readings.reduce((sum, each) => sum + each) / rows.length),
  })
  const { output } = await call('job_status', { job })
  expect(output).toContain('temperature_c is 61, above 60. Stopped: relays.')
  expect(output.split('\n').length).toBeLessThan(7)
  expect(await event('sample')).toMatchObject({ job, values: { temperature_c: 20 } })
})

test('names tell calls apart, and it ends after for_ms', async () => {
  const { call, ended, bus } = await startTwin()
  bus.chip('far').temperatureC = -5
  const far = { tool: 'sensor_read', args: { name: 'far' } }
  const args = { every_ms: 10, for_ms: 50 }
  expect((await call('watch_start', { ...args, calls: [CABINET, far] })).error).toContain('"name"')
  const named = [CABINET, { ...far, name: 'far' }]
  const { job } = await dataOf(call('watch_start', { ...args, calls: named }))
  const { state, values, samples, missed } = await ended(job)
  expect([state, samples + missed]).toEqual(['done', 5])
  expect(Object.keys(values)).toEqual(['temperature_c', 'far.temperature_c'])
  expect(values['far.temperature_c'].last).toBe(-5)
})

test('polling, failed or not, does not fill the audit log, and the trace stays short', async () => {
  const { call, log, bus } = await startTwin()
  const { job } = await dataOf(call('watch_start', { calls, every_ms: 0 }))
  const status = async () => (await call('job_status', { job }, { quiet: true })).data
  await expect.poll(async () => (await status()).samples, PATIENT).toBeGreaterThan(300)
  bus.i2c.parts.delete(0x48)
  await expect.poll(async () => (await status()).failed, PATIENT).toBeGreaterThan(300)
  const { state, values, last_error } = await status()
  expect([state, last_error]).toEqual(['running', expect.stringContaining('0x48')])
  expect(values.temperature_c.trace.length).toBeLessThanOrEqual(32)
  expect((await log()).length).toBeLessThan(6)
})

test.each([
  ['its readings fail', ({ bus }) => bus.i2c.parts.delete(0x48), 'failed'],
  ['its sensor is stopped', ({ call }) => call('device_stop', { device: 'i2c1' }), 'cancelled'],
])('it stops its devices when %s', async (_, cause, state) => {
  const twin = await startTwin()
  await dataOf(twin.call('gpio_write', heater('on')))
  const { job } = await dataOf(twin.call('watch_start', { calls, every_ms: 2, stop: ['relays'] }))
  await cause(twin)
  expect((await twin.ended(job)).state).toBe(state)
  expect(twin.isHeating()).toBe(false)
})

test('a cancel leaves the outputs as they are', async () => {
  const { call, isHeating } = await startTwin()
  await dataOf(call('gpio_write', heater('on')))
  const { job } = await dataOf(call('watch_start', { calls, every_ms: 60_000, stop: ['relays'] }))
  expect((await call('job_cancel', { job })).data.state).toBe('cancelled')
  expect(isHeating()).toBe(true)
})

test.each([
  [{ calls: [{ tool: 'gpio_write', args: heater('on') }], confirm }, /only reads/],
  [{ calls: [{ tool: 'device_stop' }] }, /cannot be run later/],
  [{ calls: [{ tool: 'device_lock' }] }, /only reads/],
  [{ calls: [{ tool: 'batch', args: { steps: [CABINET], background: true } }] }, /calls: batch/],
  [{ calls: [] }, /no call/],
  [{ until: { value: 'temp', above: 1 } }, /no number "temp". It has: temperature_c/],
  [{ until: { value: 'temperature_c' } }, /"above", "below"/],
  [{ until: { ...until, below: 70 } }, /Swap/],
  [{ stop: ['relay5'] }, /relay5/],
  [{ for_ms: 8 * 86_400_000 }, /for_ms/],
  [{ file: 'old.csv' }, /overwrite/],
  [{ file: '../outside.csv' }, /policy/],
])('case %# fails at once, and starts nothing', async (args, error) => {
  const { call, cwd, isHeating } = await startTwin()
  writeFileSync(join(cwd, 'old.csv'), 'kept')
  expect((await call('watch_start', { calls, every_ms: 10, ...args })).error).toMatch(error)
  expect((await call('job_status')).data.jobs).toEqual([])
  expect([isHeating(), readFileSync(join(cwd, 'old.csv'), 'utf8')]).toEqual([false, 'kept'])
})
