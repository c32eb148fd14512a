import { createPty } from '@claw/fixtures'
import { expect, onTestFinished, test } from 'vitest'
import { runScript } from './script.js'

// From Node 26.4, a promise that an addon settles outside a callback scope waits for some other
// event. These scripts have no timer and no other event, so such a promise would wait for ever.

function plugIn() {
  const pty = createPty()
  onTestFinished(pty.close)
  return pty
}

test('this suite runs on a Node that has that behaviour', () => {
  const [major, minor] = process.versions.node.split('.').map(Number)
  expect(major * 100 + minor).toBeGreaterThanOrEqual(2604)
})

test('a serial reply needs no timer', async () => {
  const pty = plugIn()
  pty.onData((bytes) => pty.write(bytes))
  const script = `import { openPort } from '@claw/serial'
    let hear
    const port = await openPort('${pty.path}', { onData: (bytes) => hear(bytes) })
    for (const letter of 'abc') {
      const reply = new Promise((resolve) => (hear = resolve))
      await port.write(Buffer.from(letter))
      console.log(String(await reply))
    }
    await port.close()`
  expect(await runScript(script)).toBe('a\nb\nc')
})

test('nor does a write that has to wait for room', async () => {
  const pty = plugIn()
  const script = `import { openPort } from '@claw/serial'
    const port = await openPort('${pty.path}', { onData() {} })
    await port.write(Buffer.alloc(1_000_000), { timeoutMs: 600_000 })
    await port.close()`
  await runScript(script)
  await expect.poll(() => pty.received().length).toBe(1_000_000)
})

test("nor do koffi's calls on the thread pool, or its watch on a descriptor", async () => {
  const pty = plugIn()
  pty.onData((bytes) => pty.write(bytes))
  const script = `import { openSync, writeSync } from 'node:fs'
    import { ioctl, onReadable } from '@claw/posix'
    const FIONREAD = 0x541b
    const fd = openSync('${pty.path}', 'r+')
    writeSync(fd, 'a')
    let stop
    await new Promise((resolve) => (stop = onReadable(fd, resolve)))
    stop()
    const count = Buffer.alloc(4)
    await ioctl(fd, FIONREAD, count)
    console.log(String(count.readInt32LE()))`
  expect(await runScript(script)).toBe('1')
})
