import { execFileSync } from 'node:child_process'
import { readdirSync, realpathSync } from 'node:fs'
import { createPty, type Pty } from '@claw/fixtures'
import { createHarness, lifecycleContract, serialContract } from '@claw/testkit'
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest'
import plugin, { openPort } from './index.js'

const BUFFER_BYTES = 8192
const harness = await createHarness(plugin)
let pty: Pty
beforeEach(() => {
  pty = createPty()
})
afterEach(() => pty.close())

const create = (settings = {}) => harness.create({ port: pty.path, ...settings })
const peripheral = async () => (await create({ buffer_bytes: BUFFER_BYTES })).peripheral
const stty = (word) => String(execFileSync('stty', ['-F', pty.path, word]))
const read = (send, cursor, timeoutMs = 20_000) =>
  send('serial.read', { cursor, maxBytes: 4096, timeoutMs })

async function connect(settings = {}) {
  const device = await create(settings)
  onTestFinished(device.peripheral.disconnect)
  await device.peripheral.connect()
  return device
}

lifecycleContract(test, {
  peripheral,
  cable: { unplug: () => pty.unplug(), plugIn: () => pty.replug() },
})

serialContract(test, {
  peripheral,
  farEnd: { write: (bytes) => pty.write(bytes), received: () => pty.received() },
  baud: () => Number(stty('speed')),
  bufferBytes: BUFFER_BYTES,
  unplug: () => pty.unplug(),
})

test('stty shows the settings of the config, and then those of a call', async () => {
  const { send } = await connect({ baud_rate: '9600', stop_bits: 2 })
  expect(stty('-a')).toMatch(/speed 9600 .* cstopb .* -ixon /s)
  await send('serial.control', { settings: { stopBits: 1, flowControl: 'xonxoff' } })
  expect(stty('-a')).toMatch(/speed 9600 .* -cstopb .* ixon /s)
})

test.each([{ baud: 9600 }, { baud: 74_880 }, { stopBits: 2 }])(
  'bytes that only the kernel has yet survive a change to %o',
  async (settings) => {
    const { send } = await connect()
    await pty.write('early')
    await send('serial.control', { settings })
    expect(String((await read(send, 0, 0)).bytes)).toBe('early')
  },
)

test('a second opener is told who holds the port, and changes nothing under it', async () => {
  await connect({ stop_bits: 2 })
  await expect(connect()).rejects.toMatchObject({
    code: 'busy',
    message: expect.stringMatching(`in use by .+ \\(pid ${process.pid}\\).*claw serve`),
  })
  expect(stty('-a')).toMatch(/ cstopb /)
})

test('a release frees the port and ends a waiting read, which does not take it back', async () => {
  const { send } = await connect()
  const waiting = read(send, 0).catch((error) => error)
  await read(send, 0, 1)
  await send('serial.control', { release: true })
  expect(await waiting).toMatchObject({ code: 'busy', data: { released: true } })
  const flasher = await openPort(pty.path, { onData() {} })
  await expect(read(send, 0, 0)).rejects.toMatchObject({ code: 'busy' })
  await flasher.close()
  expect((await read(send, 0, 0)).cursor).toBe(0)
})

test('a cable that is pulled and put back between calls costs no call and no byte', async () => {
  const { send, peripheral, notices } = await connect()
  await pty.write('before')
  await read(send, 0)
  pty.unplug()
  await vi.waitFor(async () => expect(await peripheral.healthCheck()).toBe(false))
  expect(String((await read(send, 0)).bytes)).toBe('before')
  await expect(read(send, 6)).rejects.toMatchObject({ code: 'disconnected' })
  pty.replug()
  expect(await send('serial.write', { bytes: Buffer.from('x') })).toEqual({ cursor: 6 })
  expect(notices).toEqual([expect.stringContaining('unplugged')])
})

test('a hang-up closes the descriptor, so that nothing is left to spin on it', async () => {
  const onHangUp = vi.fn()
  const port = await openPort(realpathSync(pty.path), { onData() {}, onHangUp })
  const before = readdirSync('/dev/fd').length
  pty.unplug()
  await vi.waitFor(() => expect(readdirSync('/dev/fd')).toHaveLength(before - 3))
  expect(onHangUp).toHaveBeenCalledExactlyOnceWith(
    expect.objectContaining({ code: 'disconnected' }),
  )
  await expect(port.write(Buffer.from('x'))).rejects.toMatchObject({ code: 'disconnected' })
})

test('two first connections open once, and 100 cycles leak no descriptor', async () => {
  const device = await peripheral()
  const before = readdirSync('/dev/fd').length
  for (let cycle = 0; cycle < 100; cycle++) {
    await Promise.all([device.connect(), device.connect()])
    expect(readdirSync('/dev/fd')).toHaveLength(before + 1)
    await device.disconnect()
  }
  expect(readdirSync('/dev/fd')).toHaveLength(before)
})

test('a write larger than the kernel takes arrives whole while its echo is read', async () => {
  const chunks = []
  const port = await openPort(pty.path, { onData: (bytes) => chunks.push(bytes) })
  onTestFinished(port.close)
  pty.onData(pty.write)
  const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, at) => at % 251))
  await port.write(bytes)
  await vi.waitFor(() => expect(Buffer.concat(chunks).equals(bytes)).toBe(true), 20_000)
})

test('a pty says that it has no DTR, and stays usable', async () => {
  const { send } = await connect()
  await expect(send('serial.control', { dtr: false })).rejects.toMatchObject({
    code: 'unsupported',
  })
  expect(await send('serial.control', {})).toMatchObject({ dtr: true })
})

test('a device file that is no terminal is refused', async () => {
  await expect(connect({ port: '/dev/null' })).rejects.toThrow(/\/dev\/null is not a serial port/)
})

test('a config must say which port it means', async () => {
  await expect(harness.create({})).rejects.toThrow(/"port" or "serial_number"/)
})
