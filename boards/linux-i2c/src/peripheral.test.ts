import { rmSync } from 'node:fs'
import { createFolder } from '@claw/fixtures'
import { expect, onTestFinished, test } from 'vitest'
import { createBus } from './peripheral.js'

const { signal } = new AbortController()
const ERRNO = {
  EIO: 5,
  ENXIO: 6,
  EAGAIN: 11,
  EACCES: 13,
  EBUSY: 16,
  ENODEV: 19,
  ETIMEDOUT: 110,
  EREMOTEIO: 121,
}

/** Fails as i2c-bus does, through node::ErrnoException, which has no name for EREMOTEIO. */
const fail = (name) => () => {
  const code = name === 'EREMOTEIO' ? '' : name
  return Promise.reject(Object.assign(new Error(`${code}, failed`), { code, errno: ERRNO[name] }))
}

/** Bus 1 of a made-up machine, whose kernel answers everything on the wire with `respond`. */
async function connect(respond, funcs = { i2c: true, smbusQuick: true }) {
  const root = createFolder({ 'dev/i2c-1': '', 'sys/class/i2c-dev/i2c-1/name': 'bcm2835\n' })
  const adapter = { funcs, select() {}, combined: respond, smbus: respond, close() {} }
  const bus = createBus('i2c1', 1, root, async () => adapter)
  await bus.connect()
  onTestFinished(() => bus.disconnect())
  const send = (name, params) => bus.transport.send({ name, params }, signal)
  return {
    bus,
    read: (addr = 0x48) => send('i2c.transfer', { addr, operations: [{ read: 1 }] }),
    probe: (addr = 0x48) => send('i2c.probe', { addr, method: 'write' }),
  }
}

test("locating a bus gives its adapter's name", async () => {
  const { bus } = await connect()
  await bus.locate()
  expect(bus.details).toMatchObject({ bus: 1, adapter: 'bcm2835' })
})

test.each(['ENXIO', 'EREMOTEIO', 'ENODEV'])('%s from the driver is a NACK', async (errno) => {
  const { read, probe } = await connect(fail(errno))
  await expect(read()).rejects.toMatchObject({ code: 'no_ack' })
  expect(await probe()).toEqual({ state: 'nack' })
})

test.each(['ETIMEDOUT', 'EAGAIN', 'EIO', 'EBUSY'])(
  '%s on the wire is a stuck bus, never an empty or an owned address',
  async (errno) => {
    const { read, probe } = await connect(fail(errno))
    await expect(read()).rejects.toMatchObject({ code: 'bus_fault' })
    await expect(probe()).rejects.toMatchObject({ code: 'bus_fault' })
  },
)

test('an adapter that was unplugged is not mistaken for an absent chip', async () => {
  const { bus, probe } = await connect(fail('ENODEV'))
  rmSync(bus.details.path)
  await expect(probe()).rejects.toMatchObject({ code: 'disconnected' })
})

test('an adapter with no empty write refuses that probe, and sends nothing in its place', async () => {
  const { probe } = await connect(expect.unreachable, { i2c: true, smbusReceiveByte: true })
  await expect(probe()).rejects.toMatchObject({ code: 'unsupported' })
})

test.each([0x00, 0x78])('the reserved address %d never reaches the wire', async (addr) => {
  const { read, probe } = await connect(expect.unreachable)
  await expect(read(addr)).rejects.toMatchObject({ code: 'invalid_argument' })
  await expect(probe(addr)).rejects.toMatchObject({ code: 'invalid_argument' })
})

test('a connect that is refused names the group, and holds nothing', async () => {
  const bus = createBus('i2c1', 1, createFolder({ 'dev/i2c-1': '' }), fail('EACCES'))
  await expect(bus.connect()).rejects.toMatchObject({
    code: 'permission',
    message: expect.stringContaining('usermod -aG i2c'),
  })
  expect(await bus.healthCheck()).toBe(false)
})
