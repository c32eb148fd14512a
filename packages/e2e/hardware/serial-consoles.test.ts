import { execFileSync, spawn } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { gzipSync } from 'node:zlib'
import { createFolder, startMcp } from '@claw/fixtures'
import { expect, onTestFinished, test } from 'vitest'
import { listen } from '../../../boards/serial/test/tcp-server.js'

const FILE = createHash('shake256', { outputLength: 100_000 }).update('firmware').digest()
const PATIENCE = { timeout_ms: 240_000 }

function start(program: string, args: string[], cwd = createFolder()) {
  const child = spawn(program, args, { cwd, stdio: ['pipe', 'pipe', 'ignore'] })
  child.stdin.on('error', () => {})
  onTestFinished(() => void child.kill())
  return child
}

/** `claw mcp` on a TCP port. */
async function connect(url: string, more = '') {
  const device = `name = "target"\nboard_type = "serial"\nport = "${url}"\n${more}`
  const cwd = createFolder({ 'claw.toml': `[[peripherals.devices]]\n${device}`, 'app.bin': FILE })
  const { client } = await startMcp([], { cwd })
  onTestFinished(() => client.close())
  async function call(name: string, args: object) {
    const request = { name, arguments: { device: 'target', ...args } }
    const result = await client.callTool(request, { timeout: 300_000 })
    const output = result.content.map(({ text }) => text).join('\n')
    expect(result.isError, output).toBeFalsy()
    return { ...result.structuredContent, output }
  }
  const write = (args) => call('serial_write', { ...PATIENCE, confirm: true, ...args })
  return { cwd, call, write }
}

/** QEMU's own TCP server on the first UART. The guest starts when a client connects. */
async function startQemu(program: string, args: string[]) {
  const { url, server } = await listen()
  await once(server.close(), 'close')
  const uart = `${url.replace('//', '')},server=on,wait=on,nodelay=on`
  const common = ['-accel', 'tcg', '-nodefaults', '-display', 'none', '-nic', 'none', '-no-reboot']
  const qemu = spawn(program, [...common, '-serial', uart, ...args], {
    stdio: ['ignore', 'ignore', 'pipe'],
  })
  onTestFinished(() => void qemu.kill())
  const [line] = await once(createInterface(qemu.stderr), 'line')
  expect(line).toContain('waiting for connection')
  return url
}

test("U-Boot's autoboot is stopped, and its crc32 agrees with 100 KB sent by YMODEM", async () => {
  const bios = '/usr/lib/u-boot/qemu_arm/u-boot.bin'
  const { write } = await connect(await startQemu('qemu-system-arm', ['-M', 'virt', '-bios', bios]))
  const stopped = await write({ text: ' ', repeat_ms: 100, until: '=> ' })
  expect(stopped.text).toMatch(/stop autoboot/)
  expect(stopped.text).not.toMatch(/Scanning|starting USB/)

  await write({ text: 'loady 0x40200000', newline: 'cr', until: 'bps...' })
  const sent = await write({ file: 'app.bin', protocol: 'ymodem', until: '=> ' })
  expect(sent).toMatchObject({
    written: FILE.length,
    text: expect.stringContaining('100000 Bytes'),
  })

  const { text } = await write({ text: 'crc32 0x40200000 $filesize\r', until_regex: '==> \\w+\\n' })
  // A gzip stream ends with the CRC-32 of its content, and then its size.
  const crc32 = gzipSync(FILE).subarray(-8).readUInt32LE().toString(16).padStart(8, '0')
  expect(text).toContain(`==> ${crc32}`)
})

const RECEIVERS = [
  { command: 'rb', protocol: 'ymodem' },
  { command: 'rx -c app.bin', protocol: 'xmodem' },
  { command: 'rx app.bin', protocol: 'xmodem' },
]

test.each(RECEIVERS.flatMap((each) => [false, true].map((noisy) => ({ ...each, noisy }))))(
  "lrzsz's $command receives the file, with a corrupted block: $noisy",
  async ({ command, protocol, noisy }) => {
    const folder = createFolder()
    const { url, server } = await listen()
    const { write, call } = await connect(url)
    const [[socket]] = await Promise.all([
      once(server, 'connection'),
      call('serial_read', { timeout_ms: 0 }),
    ])
    const [program, ...args] = command.split(' ')
    const receiver = start(program, args, folder)
    const exited = once(receiver, 'exit')
    receiver.stdout.pipe(socket, { end: false })
    let passed = 0
    socket.on('data', (bytes) => {
      if (noisy && passed <= 5000 && 5000 < passed + bytes.length) bytes[5000 - passed] ^= 0x10
      passed += bytes.length
      receiver.stdin.write(bytes)
    })

    const { written, retries } = await write({ file: 'app.bin', protocol })
    expect([written, retries > 0, (await exited)[0]]).toEqual([FILE.length, noisy, 0])
    const padding = Buffer.alloc(protocol === 'xmodem' ? 128 - (FILE.length % 128) : 0, 0x1a)
    expect(readFileSync(join(folder, 'app.bin')).equals(Buffer.concat([FILE, padding]))).toBe(true)
  },
)

test("one call finds the errors in a kernel's boot log, in under 1,000 characters", async () => {
  // With no root file system, the kernel boots all the way and then panics.
  const kernel = ['-kernel', join(process.env.RIG_CACHE, 'vmlinux'), '-m', '256M']
  const options = ['-append', 'console=ttyS0 no_timer_check cryptomgr.notests']
  const url = await startQemu('qemu-system-x86_64', [...kernel, ...options])
  const { call, cwd } = await connect(url, 'open = "start"\nlog = "boot.log"')
  const log = join(cwd, 'boot.log')
  await expect
    .poll(() => readFileSync(log, 'utf8'), { timeout: 240_000 })
    .toMatch(/end Kernel panic.*\r\n/)

  const pattern = 'error|fail|panic'
  const { matches, output } = await call('serial_read', { grep: `(?i)${pattern}` })
  const expected = String(execFileSync('grep', ['-abiE', pattern, log]))
    .trim()
    .split('\r\n')
  expect(matches.map(({ cursor, line }) => `${cursor}:${line}`)).toEqual(expected)
  expect(output).toContain('Unable to mount root fs')
  expect(output.length).toBeLessThan(1000)
  expect(readFileSync(log).length).toBeGreaterThan(15_000)
})
