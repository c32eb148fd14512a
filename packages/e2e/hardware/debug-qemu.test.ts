import { execFileSync } from 'node:child_process'
import { copyFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { parseProgram } from '../../../boards/gdb/src/program/program.js'
import { buildFirmware, createBench, FIRMWARE, lineOf } from '../debug/index.js'
import { startQemu } from '../debug/qemu.js'

const HEALTHY = buildFirmware()

async function start(settings = '') {
  const qemu = await startQemu(HEALTHY)
  const files = { 'app.elf': readFileSync(HEALTHY) }
  const bench = createBench(`server = "${qemu.server}"\nelf = "app.elf"\n${settings}`, files)
  const install = (elf) => copyFileSync(elf, join(bench.cwd, 'app.elf'))
  return { qemu, install, ...bench, ...(await bench.connect()) }
}

/** The CFSR bits are from the Armv7-M Architecture Reference Manual, B3.2.15 to B3.2.18. */
const FAULTS = [
  [1, '// undefined', 0x1_0000, /undefined instruction/],
  [2, '// bad read', 0x8200, /precise bus error.*0xCCCC0000/i],
  [3, '// bad write', 0x8200, /precise bus error.*0xCCCC0000/i],
  [4, '// division', 0x200_0000, /division by zero/],
  [5, '// unaligned', 0x100_0000, /unaligned/],
  [6, '// no Thumb bit', 0x2_0000, /Thumb bit clear.*Faulting PC: \w+ in put/s],
  [7, '// MPU', 0x82, /the MPU forbids.*0x20008010/],
  [8, '// bad jump', 0x1, /not executable.*0xE0000000, outside the program/is],
  [9, '// FPU', 0x8_0000, /FPU is disabled/],
]

test('after a flash, one call names each of nine faults, with its function and line', async () => {
  const { call, install, qemu } = await start()
  for (const [fault, comment, cfsr, words] of FAULTS) {
    install(buildFirmware(fault))
    expect(await call('debug_flash')).toMatchObject({ data: { verified: true } })
    await expect.poll(qemu.isInHandler).toBe(true)
    const { text, data } = await call('debug_status')
    expect(text).toMatch(words)
    expect(text).toMatch(
      new RegExp(`crash \\(kind=${fault}\\) at \\S*faults.c:${lineOf(comment)}\\b`),
    )
    expect(text.length).toBeLessThan(1500)
    expect(data.fault).toMatchObject({ exception: 'HardFault', cfsr, stack: 'main' })
    // Two of them fault at the target of a call.
    const frames = data.backtrace.slice([6, 8].includes(fault) ? 1 : 0)
    expect(frames.map(({ symbol }) => symbol)).toEqual(['crash', 'middle', 'main'])
  }
})

test('optimized code gives the same line, and a run that ends in the handler says so', async () => {
  const { call, install } = await start()
  install(buildFirmware(2, '-O2'))
  await call('debug_flash', { run: false })
  const { text, data } = await call('debug_run', {
    action: 'resume',
    until: 'never',
    timeout_ms: 60_000,
  })
  expect(text).toMatch(/^Did not reach never.\nCrashed with a HardFault/)
  expect(data).toMatchObject({
    reached: false,
    fault: { symbol: 'crash', line: lineOf('// bad read') },
  })
})

test('for a fault on the process stack it gives the cause, and says that QEMU has no psp', async () => {
  const { call, install, qemu } = await start()
  install(buildFirmware(10))
  await call('debug_flash')
  await expect.poll(qemu.isInHandler).toBe(true)
  const { text, data } = await call('debug_status')
  expect(text).toMatch(/precise bus error.*process stack, and this GDB server does not report psp/s)
  expect([data.fault.pc, data.backtrace]).toEqual([undefined, undefined])
})

test('it runs to a line, steps, and reads variables by their type', async () => {
  const { call, qemu } = await start()
  const line = lineOf('// count')
  const until = { until: `faults.c:${line}`, timeout_ms: 60_000 }
  const { data } = await call('debug_run', { action: 'reset', ...until })
  expect(data).toMatchObject({
    reached: true,
    backtrace: [{ symbol: 'tick', line }, { symbol: 'main' }],
  })
  expect(await qemu.isRunning()).toBe(false)
  expect((await call('debug_read', { at: 'ticks' })).data.value).toBe(0)
  await call('debug_run', { action: 'resume', ...until })
  expect((await call('debug_read', { at: 'ticks' })).data.value).toBe(1)
  expect((await call('debug_run', { action: 'step' })).data.pc).toBe(data.pc + 2)

  await call('debug_write', { at: 'config.mode', data: '07 00 00 00' })
  expect((await call('debug_read', { at: 'config' })).text).toContain(
    '{mode = 7, gain = 1.5, name = "claw',
  )
  expect((await call('debug_read', { at: 'config.gain' })).data.value).toBe(1.5)
  expect((await call('debug_read', { at: 'config.name[8]' })).text).toContain(
    'not a part of config',
  )
})

test('looking leaves the core running, and what QEMU cannot do is an error', async () => {
  const { call, qemu, close, claw } = await start('rtt = true')
  expect((await call('debug_status')).data.state).toBe('running')
  expect((await call('debug_read', { at: '0xCCCC0000' })).text).toContain('Nothing is mapped there')
  expect((await call('debug_write', { at: '0x40020014', data: '20' })).text).toContain(
    'ignores writes',
  )
  await call('serial_write', { text: 'echo this, which fills the ring\n' })
  expect((await call('serial_read', { until: 'ring', timeout_ms: 60_000 })).text).toContain(
    'echo this, which',
  )
  expect(await qemu.isRunning()).toBe(true)
  await close()
  expect((await claw('debug read ticks')).stdout).toMatch(/ticks = [1-9]/)
  expect(await qemu.isRunning()).toBe(true)
})

test.each([
  ['running', 'halt'],
  ['halted', 'resume'],
])('a killed claw leaves the core %s, if that is its safe state', async (state, action) => {
  const { call, qemu, kill } = await start(`safe_state = "${state}"`)
  await call('debug_run', { action })
  expect(await qemu.isRunning()).toBe(state !== 'running')
  kill()
  await expect.poll(qemu.isRunning).toBe(state === 'running')
})

test('the symbols and the flash image of an ELF file agree with binutils', () => {
  const elf = join(FIRMWARE, 'faults.elf')
  const { symbols, segments } = parseProgram(readFileSync(elf), elf)
  const listed = String(execFileSync('arm-none-eabi-nm', [elf]))
    .trim()
    .split('\n')
  const ours = symbols.all.map(
    ({ address, name }) => `${address.toString(16).padStart(8, '0')} ${name}`,
  )
  expect(ours.sort()).toEqual(listed.map((line) => line.replace(/ . /, ' ')).sort())
  execFileSync('arm-none-eabi-objcopy', ['-O', 'binary', HEALTHY, `${HEALTHY}.bin`])
  expect(Buffer.concat(segments.map(({ bytes }) => bytes))).toEqual(readFileSync(`${HEALTHY}.bin`))
})
