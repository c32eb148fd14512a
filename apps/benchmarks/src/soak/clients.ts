// What the soak's clients do. Each function is one round, and is called over and over.
import { fork } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import type { Claw } from '@claw/core'
import { type Place, program } from '../place.js'
import type { Tally } from './tally.js'

const RAM = 0x40
const confirm = true
const PATIENCE_MS = 60_000

/** Its right answers are ones that no other client's call would get. */
export async function readAndWrite(tally: Tally, claw: Claw, id: number): Promise<void> {
  const hex = randomBytes(4).toString('hex')
  const own = { device: 'ram0', addr: RAM, register: id * 4 }
  await tally.expect(claw, 'i2c_write', { ...own, data: hex, confirm }, { written: 4 })
  await tally.expect(claw, 'i2c_read', { ...own, len: 4 }, { hex })
  await tally.expect(claw, 'i2c_read', { ...own, addr: 0x10 + id }, { code: 'no_ack' })
  await tally.expect(
    claw,
    'i2c_write',
    { ...own, addr: 0x57, data: hex, confirm },
    { code: 'denied' },
  )
  const line = { device: 'ram0', text: `${hex}\n`, until: `${hex}\n`, timeout_ms: PATIENCE_MS }
  await tally.expect(claw, 'serial_write', { ...line, confirm }, { matched: line.until })
}

/** While it holds the lock, its rival's writes must not reach the device. */
export async function holdLock(tally: Tally, claw: Claw, rival: Claw): Promise<void> {
  const device = 'shared0'
  await tally.expect(claw, 'device_lock', { devices: [device], wait_ms: PATIENCE_MS })
  for (const value of [1, 0]) {
    await tally.expect(claw, 'gpio_write', { device, pin: 22, value, confirm })
    const opposite = { device, pin: 22, value: 1 - value, confirm }
    await tally.expect(rival, 'gpio_write', opposite, { code: 'busy' })
    await tally.expect(claw, 'gpio_read', { device, pin: 23 }, { value })
  }
  await tally.expect(claw, 'device_unlock', {})
}

export async function watchAWhile(tally: Tally, claw: Claw): Promise<void> {
  const calls = [{ tool: 'adc_read', args: { device: 'ram0', pin: 'A0' } }]
  const args = { calls, every_ms: 10, for_ms: 200, file: 'watch.csv', overwrite: true }
  const { job } = (await tally.expect(claw, 'watch_start', args)).data
  const ending = { job, wait_ms: PATIENCE_MS }
  const { data } = await tally.expect(claw, 'job_status', ending, { state: 'done', failed: 0 })
  tally.check(Math.abs(Object(data.values).volts?.mean - 1.65) < 0.01, data)
}

/** Kills a client in mid-work. Its lock and its watch must end, and its output go off. */
export async function outliveAClient(tally: Tally, claw: Claw, place: Place): Promise<void> {
  const device = 'abandoned0'
  const client = fork(program('vanishing-client'), place)
  const gone = once(client, 'exit')
  const [job] = await Promise.race([once(client, 'message'), gone])
  if (typeof job !== 'string') throw new Error('the vanishing client failed.')
  client.kill('SIGKILL')
  await gone
  await tally.expect(claw, 'job_status', { job, wait_ms: PATIENCE_MS }, { state: 'cancelled' })
  await tally.expect(claw, 'device_lock', { devices: [device], wait_ms: PATIENCE_MS })
  await tally.expect(claw, 'gpio_read', { device, pin: 23, pull: 'down' }, { value: 0 })
  await tally.expect(claw, 'device_unlock', {})
}
