import { spawn } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { buildFirmware, createBench, FIRMWARE, listen } from '../debug/index.js'
import { startRenode } from '../nucleo/renode.js'

const IS_ROOT = process.getuid() === 0
const ISOLATED = [
  ...['unshare', '--net', ...(IS_ROOT ? [] : ['--map-root-user'])],
  ...['sh', '-c', 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"', 'sh'],
]

/** Renode's GDB server listens on every address, so it gets a network of its own, and a relay. */
async function startChip(elf: string) {
  const renode = startRenode(ISOLATED)
  onTestFinished(renode.close)
  await renode.run(
    'mach create',
    'logLevel 3',
    `machine LoadPlatformDescription @${join(import.meta.dirname, '../nucleo/nucleo-f401re.repl')}`,
    `sysbus LoadELF @${elf}`,
    'machine StartGdbServer 3333',
    'start',
  )
  const port = await listen((socket) => {
    const enter = [
      `--target=${renode.pid}`,
      '--net',
      ...(IS_ROOT ? [] : ['--user', '--preserve-credentials']),
    ]
    const relay = spawn('nsenter', [...enter, 'socat', '-', 'TCP:127.0.0.1:3333,nodelay'])
    relay.stdin.on('error', () => {})
    relay.stdout
      .pipe(socket)
      .on('error', () => {})
      .pipe(relay.stdin)
  })
  return { port, run: renode.run }
}

test('a GPIO register is read and written by its SVD name, and the LED follows', async () => {
  const elf = buildFirmware()
  const { port, run } = await startChip(elf)
  const settings = `server = "127.0.0.1:${port}"\nelf = "app.elf"\nsvd = "chip.svd"\nrtt = true`
  const files = {
    'app.elf': readFileSync(elf),
    'chip.svd': readFileSync(join(FIRMWARE, '../chip.svd')),
  }
  const { call } = await createBench(settings, files).connect()
  const write = (register, fields) => call('register_write', { device: 'mcu', register, fields })
  const read = (name) => call('register_read', { device: 'mcu', registers: [name] })

  const { text } = await read('GPIOA.MODER')
  expect(text).toMatch(/0xA8000000/i)
  await write('GPIOA.MODER', 'MODER5=output')
  expect(await run('sysbus ReadDoubleWord 0x40020000')).toEqual(['0xA8000400'])
  for (const [level, state] of [
    [1, 'True'],
    [0, 'False'],
  ]) {
    await write('GPIOA.ODR', `ODR5=${level}`)
    expect(await run('gpioPortA.ld2 State')).toEqual([state])
    expect((await read('GPIOA.ODR')).data.registers['GPIOA.ODR'].fields.ODR5).toBe(level)
  }

  expect((await call('serial_read', { until: 'rtt', timeout_ms: 60_000 })).text).toContain(
    'hello from rtt',
  )
  const flashed = await call('debug_flash', { run: false })
  expect(flashed.data, flashed.text).toMatchObject({ verified: true })
  const stop = await call('debug_run', { action: 'reset', until: 'tick', timeout_ms: 60_000 })
  expect(stop.data, stop.text).toMatchObject({
    reached: true,
    backtrace: [{ symbol: 'tick' }, { symbol: 'main' }],
  })
  await call('device_stop')
  await expect
    .poll(async () => (await call('debug_read', { at: 'ticks' })).data.value)
    .toBeGreaterThan(0)
})
