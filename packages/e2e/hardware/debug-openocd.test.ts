import { execFileSync, spawn } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { buildFirmware, createBench, lineOf, startProbe } from '../debug/index.js'
import { startQemu } from '../debug/qemu.js'

const HEALTHY = buildFirmware()

/** QEMU starts with one program in its flash, and the config names another. */
async function start(running: string, elf: string, settings = '', files = {}) {
  const probe = await startProbe((await startQemu(running)).server)
  const bench = createBench(`openocd = ["probe.cfg"]\nelf = "app.elf"\n${settings}`, {
    'probe.cfg': probe.script,
    'app.elf': readFileSync(elf),
    ...files,
  })
  return { probe, ...bench, ...(await bench.connect()) }
}

test('OpenOCD, started by claw, flashes an image that then runs, and its RTT text is read', async () => {
  // OpenOCD would load this in place of its own script, if it searched the bench's folder.
  const decoy = { 'target/stm32f4x.cfg': 'error "the wrong script"' }
  const { call, probe, close } = await start(buildFirmware(1), HEALTHY, 'rtt = true', decoy)
  const before = await call('debug_status')
  expect(before.data, before.text).toMatchObject({ elf_matches: false, fault: { cfsr: 0x1_0000 } })

  const flashed = await call('debug_flash')
  expect(flashed.text).toMatch(/^Flashed and verified.*Erased 0x08000000-0x08003FFF.\nRunning/i)
  expect((await call('serial_read', { until: 'rtt', timeout_ms: 60_000 })).text).toContain(
    'hello from rtt',
  )
  expect((await call('debug_read', { at: 'ticks' })).data.value).toBeGreaterThan(0)
  expect((await call('debug_read', { at: '0xCCCC0000' })).text).toContain('Nothing is mapped there')
  expect(String(execFileSync('ss', ['-Hltnp']))).not.toContain('openocd')

  const stop = await call('debug_run', { action: 'resume', until: 'tick', timeout_ms: 60_000 })
  expect(stop.data, stop.text).toMatchObject({ reached: true, symbol: 'tick' })
  expect(probe.unit.breakpoints.size).toBe(0)
  await close()
  await expect.poll(() => [probe.isInUse, probe.unit.isRunning]).toEqual([false, true])
})

test('a fault on the process stack is named, with its function and line', async () => {
  const elf = buildFirmware(10)
  const { call } = await start(elf, elf)
  const { text, data } = await call('debug_status')
  expect(data, text).toMatchObject({
    state: 'running',
    fault: { stack: 'process', address: 0xcccc_0000, symbol: 'crash', line: lineOf('// bad read') },
  })
  expect(data.backtrace.map(({ symbol }) => symbol)).toEqual(['crash', 'middle', 'task', 'main'])
  expect(text.length).toBeLessThan(1500)
})

test('when claw is killed, OpenOCD removes its breakpoints, resumes the core and ends', async () => {
  const { call, probe, kill } = await start(HEALTHY, HEALTHY)
  call('debug_run', { action: 'resume', until: 'never', timeout_ms: 60_000 }).catch(() => {})
  await expect.poll(() => probe.unit.isRunning && probe.unit.breakpoints.size).toBe(2)
  kill()
  const { unit } = probe
  await expect
    .poll(() => [probe.isInUse, unit.isRunning, unit.breakpoints.size])
    .toEqual([false, true, 0])
})

test('a script that OpenOCD does not have is named', async () => {
  const { status, stderr } = await createBench('openocd = ["board/no_such.cfg"]').claw(
    'debug status',
  )
  expect(stderr).toMatch(/Can't find board\/no_such.cfg.*Check the names in "openocd"/)
  expect(status).not.toBe(0)
})

test("the user's own OpenOCD, which halts the core for each client, is left with it running", async () => {
  const probe = await startProbe((await startQemu(HEALTHY)).server)
  const ports = 'bindto 127.0.0.1; gdb_port 0; tcl_port disabled; telnet_port disabled'
  const openocd = spawn('openocd', ['-c', probe.script, '-c', ports])
  onTestFinished(() => void openocd.kill('SIGKILL'))
  let log = ''
  openocd.stderr.on('data', (bytes) => (log += bytes))
  const findPort = () => /port (\d+) for gdb/.exec(log)?.[1]
  await expect.poll(findPort).toBeDefined()

  const bench = createBench(`server = "127.0.0.1:${findPort()}"\nelf = "app.elf"`, {
    'app.elf': readFileSync(HEALTHY),
  })
  expect((await bench.claw('debug read ticks')).stdout, log).toMatch(/ticks = [1-9]/)
  await expect.poll(() => probe.unit.isRunning).toBe(true)
  const unmapped = await bench.claw('debug read 0xCCCC0000')
  expect(unmapped.stderr, unmapped.stdout).toContain('Nothing is mapped there')

  const { call, kill } = await bench.connect()
  expect((await call('debug_read', { at: 'task_stack' })).data.hex).toMatch(/^[0 ]{512,}$/)
  // CPUID, of a Cortex-M4.
  expect((await call('debug_read', { at: '0xE000ED00' })).text).toMatch(/0x410FC24\d/i)
  expect((await call('debug_run', { action: 'halt' })).data.state).toBe('halted')
  kill()
  await expect.poll(() => probe.unit.isRunning).toBe(true)
})
