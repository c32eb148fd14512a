import { expect, test } from 'vitest'
import { CABINET, confirm, dataOf, heater, startTwin } from './unattended-bench.js'

const devices = ['relays']
const read = { pin: 'heater' }

test('others are refused, but may stop, see the status and watch a console', async () => {
  const { connect, operator } = await startTwin()
  const [ada, bob] = [connect('ada'), connect('bob')]
  const { lock } = await dataOf(ada('device_lock'))
  await dataOf(ada('gpio_write', heater('on')))
  const busy = { code: 'busy', data: { holder: 'ada' } }
  expect(await bob('gpio_read', read)).toMatchObject(busy)
  expect(await bob('batch', { steps: [CABINET] })).toMatchObject(busy)
  expect(await bob('device_lock', { devices })).toMatchObject(busy)
  expect((await bob('device_unlock')).data.devices).toEqual([])
  await dataOf(bob('serial_read', { device: 'console', timeout_ms: 0 }))
  await dataOf(bob('device_stop'))
  await dataOf(bob('gpio_read', { ...read, lock }))
  const shown = [await bob('device_status', { device: 'relays' }), await operator('operator/who')]
  expect(shown[0].output).toContain('ada')
  expect(shown[1].data.locks).toMatchObject([{ holder: 'ada' }])
  expect(JSON.stringify(shown)).not.toContain(lock)
})

test('a caller with no connection holds it by its token', async () => {
  const { call, isHeating } = await startTwin()
  const { lock } = await dataOf(call('device_lock', { devices }))
  expect((await call('gpio_read', read)).code).toBe('busy')
  await dataOf(call('sensor_read', CABINET.args))
  await dataOf(call('gpio_write', heater('on'), { lock }))
  expect((await dataOf(call('device_lock', { lock }))).devices).toEqual(devices)
  expect((await call('device_unlock', { lock: 'mine' })).code).toBe('invalid_argument')
  await dataOf(call('device_unlock', { lock }))
  expect(isHeating()).toBe(true)
  expect((await call('gpio_read', { ...read, lock })).data.lock_ended).toBe(true)
})

test('waiters are served in order, and one that leaves or gives up is skipped', async () => {
  const { connect } = await startTwin()
  const [first, ...others] = ['a', 'b', 'c', 'd', 'e'].map((name) => connect(name))
  await dataOf(first('device_lock'))
  const order = []
  const waits = others.map(async (client) => {
    const { success, data } = await client('device_lock', { wait_ms: 60_000 })
    if (success) order.push(data.holder)
    await client('device_unlock')
  })
  expect((await connect('hasty')('device_lock', { wait_ms: 5 })).code).toBe('busy')
  others[1].leave()
  await dataOf(first('device_unlock'))
  await Promise.all(waits)
  expect(order).toEqual(['b', 'd', 'e'])
})

test.each([
  ['its time', ({ ada }) => ada('device_lock', { ttl_ms: 1 })],
  ['its connection', ({ ada }) => ada.leave()],
  ["an operator's unlock", ({ operator }) => operator('operator/unlock', { device: 'relays' })],
])('it ends with %s: the devices go safe, and the job ends with no finally', async (_, end) => {
  const { connect, operator, isHeating, ended, relays } = await startTwin()
  const [ada, bob] = [connect('ada'), connect('bob')]
  const { lock } = await dataOf(ada('device_lock', { devices }))
  await dataOf(ada('gpio_write', heater('on')))
  const { job } = await dataOf(
    ada('batch', {
      steps: [{ delay_ms: 500_000 }],
      finally: [{ tool: 'gpio_write', args: { device: 'relays', pin: 2, value: 1 } }],
      ...{ background: true, confirm },
    }),
  )
  const next = bob('device_lock', { devices, wait_ms: 60_000 })
  await end({ ada, operator })
  await dataOf(next)
  expect(isHeating()).toBe(false)
  expect([(await ended(job)).state, relays.pins.state(2)]).toEqual(['cancelled', 'input'])
  await dataOf(bob('device_unlock'))
  expect((await bob('gpio_write', { ...heater('on'), lock })).data.lock_ended).toBe(true)
})

test('a former holder is refused until it locks again', async () => {
  const { connect, operator } = await startTwin()
  const ada = connect('ada')
  await dataOf(ada('device_lock'))
  await dataOf(operator('operator/unlock'))
  expect((await ada('gpio_write', heater('on'))).error).toContain('an operator broke it')
  await dataOf(ada('device_lock'))
  await dataOf(ada('gpio_write', heater('on')))
})

test("an unlock cancels the holder's jobs on its devices, and no others", async () => {
  const { connect } = await startTwin()
  const ada = connect('ada')
  await dataOf(ada('device_lock', { devices }))
  for (const call of [{ tool: 'gpio_read', args: read }, CABINET])
    await dataOf(ada('watch_start', { calls: [call], every_ms: 60_000 }))
  await dataOf(ada('device_unlock'))
  const { jobs } = await dataOf(ada('job_status'))
  expect(jobs.map(({ state }) => state)).toEqual(['cancelled', 'running'])
})

test('a call that was let in before the lock cannot reach the device after the holder has', async () => {
  const { connect, isHeating } = await startTwin({ policy: { access: 'ask' } })
  const [ada, bob] = [connect('ada'), connect('bob')]
  async function approve() {
    await dataOf(ada('device_lock'))
    await dataOf(ada('gpio_read', read))
    return true
  }
  expect((await bob('gpio_write', heater('on'), { approve })).code).toBe('busy')
  expect(isHeating()).toBe(false)
})

test('it needs write access, and a process that stays', async () => {
  const rules = [{ tool: 'gpio_write', device: 'relays', access: 'write' }]
  const { call } = await startTwin({ policy: { access: 'read', rules } })
  expect((await call('device_lock', { devices: ['i2c1'] })).error).toContain('needs write access')
  expect((await dataOf(call('device_lock'))).devices).toEqual(['relays'])
  const readOnly = await startTwin({ policy: { access: 'read' } })
  expect((await readOnly.call('device_lock')).code).toBe('denied')
  const oneShot = await startTwin({}, { oneShot: true })
  expect((await oneShot.call('device_lock')).error).toContain('claw lock')
})
