import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { bootConsole } from './serial-bench.js'

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex')
const noise = (length) => createHash('shake256', { outputLength: length }).update('seed').digest()
const [ACK, NAK, CAN] = [0x06, 0x15, 0x18]

test('one call saves 10 MB through a buffer of 1 MB', async () => {
  const { read, pty, cwd } = await bootConsole()
  const sent = noise(10_000_000)
  const onProgress = () => void started()
  let started: () => void
  const reading = read(
    { file: 'dump.bin', len: sent.length, timeout_ms: 3_600_000 },
    { onProgress },
  )
  await Promise.all([
    new Promise<void>((resolve) => (started = resolve)),
    pty.write(sent.subarray(0, 1)),
  ])
  await pty.write(sent.subarray(1))
  const { data, output } = await reading
  expect(data).toMatchObject({ stop: 'len', lost: 0, len: sent.length, sha256: sha256(sent) })
  expect(sha256(readFileSync(join(cwd, 'dump.bin')))).toBe(sha256(sent))
  expect(output.length).toBeLessThan(300)
}, 120_000)

test('a capture keeps what it had when it is cancelled, or the cable is pulled', async () => {
  const { read, arrive, pty, cwd } = await bootConsole()
  await arrive('boot\r\n')
  const cancel = new AbortController()
  const options = { signal: cancel.signal, onProgress: () => cancel.abort() }
  expect(await read({ file: 'a.log' }, options)).toMatchObject({ code: 'cancelled' })
  const pulled = await read({ file: 'b.log' }, { onProgress: pty.unplug })
  expect(pulled).toMatchObject({ code: 'disconnected', data: { len: 6 } })
  for (const name of ['a.log', 'b.log'])
    expect(readFileSync(join(cwd, name), 'utf8')).toBe('boot\r\n')
})

test.each([
  [{ file: 'old.log' }, 'invalid_argument'],
  [{ file: '../outside.log' }, 'denied'],
  [{ file: 'claw.toml' }, 'denied'],
])('a reply cannot go to %o, and then nothing is sent', async (args, code) => {
  const { write, pty, cwd } = await bootConsole({ files: { 'old.log': 'kept' } })
  expect(await write({ text: 'reboot\n', ...args })).toMatchObject({ code })
  expect([pty.received().length, readdirSync(cwd)]).toEqual([0, ['old.log']])
  expect(readFileSync(join(cwd, 'old.log'), 'utf8')).toBe('kept')
})

test.each([{ len: 4097 }, { timeout_ms: 600_001 }])('%o needs a file', async (args) => {
  const { read } = await bootConsole()
  expect((await read(args)).error).toMatch(/over the limit.*give file/)
})

test('a raw file arrives whole, with progress', async () => {
  const image = noise(10_000)
  const { write, pty } = await bootConsole({ files: { 'app.bin': image } })
  const progress = []
  const { data } = await write({ file: 'app.bin' }, { onProgress: (done) => progress.push(done) })
  expect(data).toMatchObject({ written: image.length, sha256: sha256(image) })
  expect(progress).toEqual([4096, 8192, 10_000])
  await expect.poll(() => sha256(pty.received())).toBe(sha256(image))
})

/** A receiver that has asked for a file, and returns this answer to each block. */
async function startReceiver(answer) {
  const bench = await bootConsole({ files: { 'app.bin': noise(1000) } })
  bench.pty.onData((chunk) => chunk[0] !== CAN && bench.pty.write(Buffer.from(answer)))
  await bench.arrive('C')
  const send = (options = {}) => bench.write({ file: 'app.bin', protocol: 'xmodem' }, options)
  return { ...bench, send }
}

test('a cancelled transfer tells the receiver, and says how far it got', async () => {
  const { send, pty } = await startReceiver([ACK])
  const cancel = new AbortController()
  const result = await send({ signal: cancel.signal, onProgress: () => cancel.abort() })
  expect(result).toMatchObject({ code: 'cancelled', data: { written: 128 } })
  await expect.poll(() => [...pty.received().subarray(133, 135)]).toEqual([CAN, CAN])
})

test.each([
  [[NAK], /refused block 1 10 times/],
  [[CAN, CAN], /receiver cancelled/],
])('a receiver that answers %o fails the transfer', async (answer, error) => {
  const { send } = await startReceiver(answer)
  expect(await send()).toMatchObject({ code: 'protocol', error: expect.stringMatching(error) })
})

test('with no receiver, nothing is sent to the prompt', async () => {
  const { write, arrive, pty } = await bootConsole({ files: { 'app.bin': 'x' } })
  await arrive('Loading from MMC')
  const result = await write({ file: 'app.bin', protocol: 'ymodem', timeout_ms: 200 })
  expect(result).toMatchObject({ code: 'timeout', data: { changed: false } })
  expect(pty.received()).toHaveLength(0)
})

test('with open = "start", the log and the buffer have what came before any call', async () => {
  const { claw, pty, cwd, read } = await bootConsole({ settings: { log: 'port.log' } })
  const log = join(cwd, 'port.log')
  // Opening discards what the system had received, so the target talks until it is heard.
  await expect
    .poll(() => pty.write('U-Boot\n').then(() => existsSync(log) && readFileSync(log, 'utf8')))
    .toMatch(/U-Boot/)
  expect((await read({ timeout_ms: 0 })).data.text).toMatch(/U-Boot/)
  for (const file of ['port.log', 'port.log.1'])
    expect(await read({ file, overwrite: true, timeout_ms: 0 })).toMatchObject({ code: 'denied' })
  await claw.close()
})

test('a full log moves aside, and the two files hold the newest bytes', async () => {
  const settings = { log: 'port.log', log_bytes: 1024 }
  const { claw, arrive, cwd } = await bootConsole({ settings, files: { 'port.log': 'earlier' } })
  const sent = noise(5000)
  await arrive(sent)
  await claw.close()
  const [older, newer] = ['port.log.1', 'port.log'].map((name) => readFileSync(join(cwd, name)))
  expect([older.length, newer.length]).toEqual([1024, 5007 % 1024])
  expect(Buffer.concat([older, newer])).toEqual(sent.subarray(-older.length - newer.length))
})

test('a log that cannot be written is an error that names it', async () => {
  const { read } = await bootConsole({ settings: { log: 'missing/port.log' } })
  expect(await read()).toMatchObject({
    code: 'invalid_config',
    error: expect.stringMatching(/port\.log/),
  })
})
