import { expect, test, vi } from 'vitest'
import { onFakeLine } from '../test/fake-line.js'

const lines = (dtr, rts, brk = false) => ({ dtr, rts, brk })

test('the port opens once, with the DTR of its own config, and stays open', async () => {
  const { send, seen, peripheral } = await onFakeLine({ dtr: false, baud_rate: 9600 })
  await Promise.all([peripheral.connect(), send('serial.write', { bytes: Buffer.from('a') })])
  await send('serial.control', { settings: { baud: 57_600, parity: 'even' } })
  expect(seen.opens).toEqual([expect.objectContaining({ dtr: false, rts: true, baud: 9600 })])
  expect(seen.steps).not.toContain('close')
})

test('DTR stays low when RTS is set low after it', async () => {
  const { send, seen } = await onFakeLine()
  await send('serial.control', { dtr: false })
  await send('serial.control', { rts: false })
  expect(seen.lines).toEqual([lines(false, true), lines(false, false)])
})

test.each([
  [{}, { reset: true }, lines(false, true), lines(true, true)],
  [{ reset_line: 'rts', rts: false }, { reset: true }, lines(true, true), lines(true, false)],
  [{}, { breakMs: 1 }, lines(true, true, true), lines(true, true)],
])('with %o, %o moves one line and restores it', async (settings, params, during, after) => {
  const { send, seen } = await onFakeLine({ reset_ms: 1, ...settings })
  await send('serial.control', params)
  expect(seen.lines).toEqual([during, after])
})

test.each([{ reset: true }, { breakMs: 10_000 }])('%o is undone if cancelled', async (params) => {
  const { send, seen } = await onFakeLine({ reset_ms: 10_000, rts: false })
  const cancel = new AbortController()
  const pulse = send('serial.control', params, cancel.signal)
  await vi.waitFor(() => expect(seen.lines).toHaveLength(1))
  cancel.abort()
  await expect(pulse).rejects.toMatchObject({ name: 'AbortError' })
  expect(seen.lines.at(-1)).toEqual(lines(true, false))
})

test("a reset's cursor comes before a boot log that starts during the pulse", async () => {
  const set = async ({ dtr }) => dtr || device.seen.listener.onData(Buffer.from('boot'))
  const device = await onFakeLine({ reset_ms: 1 }, { set })
  device.seen.listener.onData(Buffer.from('old'))
  expect((await device.send('serial.control', { reset: true })).cursor).toBe(3)
})

test('RTS cannot be set while flow control drives it', async () => {
  const { send, seen } = await onFakeLine({ flow_control: 'rtscts' })
  await expect(send('serial.control', { rts: false })).rejects.toThrow(/flow control drives RTS/)
  expect(seen.lines).toEqual([])
})

test('no two bytes of a paced write are closer than its pace', async () => {
  const { send, seen } = await onFakeLine()
  const bytes = Buffer.from('a slow target needs time')
  await send('serial.write', { bytes, paceMs: 2 })
  expect(seen.writes.map((write) => write.bytes)).toEqual([...bytes].map((byte) => [byte]))
  const gaps = seen.writes.slice(1).map(({ atMs }, at) => atMs - seen.writes[at].atMs)
  expect(Math.min(...gaps)).toBeGreaterThanOrEqual(2)
})

test('only a write that is long on the wire waits for it to drain', async () => {
  const { send, seen } = await onFakeLine({ baud_rate: 9600 })
  await send('serial.write', { bytes: Buffer.alloc(4) })
  expect(seen.steps).toEqual([])
  await send('serial.write', { bytes: Buffer.alloc(400) })
  // Once for the brief write before it, which a failure must not drop, and once for itself.
  expect(seen.steps).toEqual(['drain', 'drain'])
})

test('a write that flow control holds back times out, and never goes out later', async () => {
  const drain = () => new Promise(() => {})
  const { send, seen } = await onFakeLine({ flow_control: 'rtscts' }, { drain })
  const write = send('serial.write', { bytes: Buffer.from('a'), timeoutMs: 5 })
  await expect(write).rejects.toMatchObject({ code: 'timeout' })
  expect(seen.steps).toEqual(['discard'])
})

test('settings that the port refuses leave the old ones in force', async () => {
  const rates = []
  async function configure({ baud }) {
    rates.push(baud)
    if (baud === 7)
      throw new Error('Error: Invalid argument || while setting custom baud rate of 7')
  }
  const { send } = await onFakeLine({}, { configure })
  const change = send('serial.control', { settings: { baud: 7 } })
  await expect(change).rejects.toMatchObject({ code: 'unsupported' })
  expect(rates).toEqual([7, 115_200])
  expect((await send('serial.control', {})).settings.baud).toBe(115_200)
})

test('settings and levels outlive a release and a reconnection', async () => {
  const { send, seen, peripheral } = await onFakeLine()
  await send('serial.control', { settings: { baud: 9600 }, dtr: false, release: true })
  expect(await peripheral.healthCheck()).toBe(true)
  expect(await peripheral.status()).toMatchObject({ released: true })
  expect(seen.opens).toHaveLength(1)
  await send('serial.control', {})
  await peripheral.disconnect()
  await peripheral.connect()
  const kept = expect.objectContaining({ baud: 9600, dtr: false })
  expect(seen.opens.slice(1)).toEqual([kept, kept])
})

test('a brief write has left before the port closes', async () => {
  const { send, seen, peripheral } = await onFakeLine()
  await send('serial.write', { bytes: Buffer.from('off\n') })
  await peripheral.disconnect()
  expect(seen.steps).toEqual(['drain', 'close'])
})

test('a port that never drains still closes', async () => {
  const { send, seen, peripheral } = await onFakeLine({}, { drain: () => new Promise(() => {}) })
  await send('serial.write', { bytes: Buffer.from('off\n') })
  await peripheral.disconnect()
  expect(seen.steps).toEqual(['discard', 'close'])
})
