import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, constants, openSync, readSync, realpathSync } from 'node:fs'
import { createFolder, createPty } from '@claw/fixtures'
import { ioctlSync } from '@claw/posix'
import { expect, onTestFinished, test } from 'vitest'
import { openPort, openPortOn } from './port.js'
import { refuseIfLocked } from './port-locks.js'

const onLinux = test.runIf(process.platform === 'linux')

onLinux.each([
  ['as minicom writes it', `${String(process.ppid).padStart(10)}\n`],
  ['with a name after the pid', `${process.ppid} minicom root\n`],
  ['in binary', Buffer.from(Int32Array.of(process.ppid).buffer)],
])('a lock file %s makes the port busy, and names its holder', (_, content) => {
  const folders = [createFolder({ 'LCK..ttyFAKE2': content })]
  expect(() => refuseIfLocked('/dev/ttyFAKE2', folders)).toThrow(`(pid ${process.ppid})`)
  expect(() => refuseIfLocked('/dev/ttyFAKE20', folders)).not.toThrow()
})

onLinux.each(['2147483647\n', '', '0\n'])('a stale lock file with %j is ignored', (content) => {
  const folders = [createFolder({ 'LCK..ttyFAKE2': content })]
  expect(() => refuseIfLocked('/dev/ttyFAKE2', folders)).not.toThrow()
})

onLinux('a port in exclusive mode is busy even for root, and keeps its rate', async () => {
  const pty = createPty()
  onTestFinished(pty.close)
  const fd = openSync(realpathSync(pty.path), constants.O_RDWR | constants.O_NOCTTY)
  const rate = () => String(execFileSync('stty', ['speed'], { stdio: [fd, 'pipe'] }))
  const holder = spawn('sleep', ['600'], { stdio: [fd] })
  onTestFinished(() => {
    holder.kill()
    closeSync(fd)
  })
  await once(holder, 'spawn')
  const before = rate()
  const TIOCEXCL = 0x540c
  ioctlSync(fd, TIOCEXCL, 0)
  await expect(openPort(pty.path, { onData() {} })).rejects.toMatchObject({
    code: 'busy',
    message: expect.stringContaining(`sleep (pid ${holder.pid})`),
  })
  expect(rate()).toBe(before)
})

onLinux('when a target stops reading, every write that succeeded still arrives', async () => {
  const [TIOCSPTLCK, TIOCGPTN] = [0x4004_5431, 0x8004_5430]
  const target = openSync('/dev/ptmx', constants.O_RDWR | constants.O_NOCTTY | constants.O_NONBLOCK)
  const number = Buffer.alloc(4)
  ioctlSync(target, TIOCSPTLCK, number)
  ioctlSync(target, TIOCGPTN, number)
  const port = await openPort(`/dev/pts/${number.readInt32LE()}`, { onData() {} })
  onTestFinished(() => port.close().then(() => closeSync(target)))

  // The kernel moves a pty's bytes on in the background, so one timeout does not show that it is full.
  const accepted: string[] = []
  for (let [count, timeouts] = [0, 0]; timeouts < 3; count++) {
    const text = `<${count}>`.padEnd(100, '.')
    const error = await port.write(Buffer.from(text), { timeoutMs: 100 }).catch((error) => error)
    expect([undefined, 'timeout']).toContain(error?.code)
    timeouts = error ? timeouts + 1 : 0
    if (!error) accepted.push(text)
  }
  const buffer = Buffer.alloc(65_536)
  let arrived = ''
  function missing() {
    arrived += buffer.toString('latin1', 0, readSync(target, buffer))
    return accepted.filter((text) => !arrived.includes(text)).length
  }
  await expect.poll(missing, { interval: 1 }).toBe(0)
  expect(accepted.join('').length).toBeGreaterThan(4096)
})

/** A UART that is stalled: its queue takes `room` writes, and sends none. */
async function openStalled(room: number) {
  const seen = { writes: 0, flushes: 0, dropped: [] }
  const forever = new Promise<void>(() => {})
  const line = {
    write: () => (++seen.writes > room ? forever : undefined),
    drain: () => forever,
    async discard({ keepQueued = false } = {}) {
      if (!keepQueued) seen.flushes++
    },
    close: async () => {},
  }
  const onDropped = (count) => seen.dropped.push(count)
  const port = await openPortOn(async () => line, '/dev/ttyFAKE', { onData() {}, onDropped })
  return { port, seen }
}

test('a write that times out does not flush earlier ones, and closing reports their loss', async () => {
  const { port, seen } = await openStalled(2)
  const write = (size) => port.write(Buffer.alloc(size), { timeoutMs: 1 })
  await write(10)
  await write(20)
  await expect(write(30)).rejects.toMatchObject({ code: 'timeout' })
  await expect(write(1000)).rejects.toMatchObject({ code: 'timeout', data: { changed: false } })
  expect(seen).toEqual({ writes: 3, flushes: 0, dropped: [] })
  await port.close()
  expect(seen).toEqual({ writes: 3, flushes: 1, dropped: [30] })
})
