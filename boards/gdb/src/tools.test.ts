import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { AT, ELF, startBench, startTarget } from '../test/bench.js'

/** From `arm-none-eabi-readelf -l faults.elf`. */
const [TEXT_OFFSET, TEXT_BYTES, DATA_BYTES] = [0x74, 0x3c0, 0x10]
const BINARY = ELF.subarray(TEXT_OFFSET, TEXT_OFFSET + TEXT_BYTES)

const patched = (offset, ...bytes) => {
  const copy = Buffer.from(ELF)
  copy.set(bytes, offset)
  return copy
}

async function start(settings = '', files = {}) {
  const target = await startTarget()
  return {
    ...target,
    target,
    ...(await startBench(`server = "${target.server}"\n${settings}`, files)),
  }
}

describe('debug_flash', () => {
  test('it programs the ELF file, verifies it, shows progress and runs', async () => {
    const { write, chip } = await start()
    chip.memory.fill({ address: 0x0800_0000, len: 4096 }, 0)
    const steps = []
    const result = await write('debug_flash', {}, { onProgress: (...step) => steps.push(step) })
    expect(result.data).toEqual({
      written: TEXT_BYTES + DATA_BYTES,
      verified: true,
      state: 'running',
    })
    expect(chip.memory.read(0x0800_0000, TEXT_BYTES)).toEqual(BINARY)
    // .data is stored after the code, and starts with config.mode.
    expect(chip.memory.readWord(0x0800_0000 + TEXT_BYTES)).toBe(3)
    expect(steps.length).toBeGreaterThan(1)
    expect(chip.isRunning).toBe(true)
  })

  test('it can run in the background', async () => {
    const { read, write, chip } = await start()
    chip.memory.fill({ address: 0x0800_0000, len: 4096 }, 0)
    const { job } = (await write('debug_flash', { background: true })).data
    const { data } = await read('job_status', { job, wait_ms: 20_000 })
    expect(data).toMatchObject({ state: 'done', result: { data: { verified: true } } })
    expect(chip.memory.read(0x0800_0000, TEXT_BYTES)).toEqual(BINARY)
  })

  test('without confirm it says what it would erase, and changes nothing', async () => {
    const { read, target } = await start()
    expect((await read('debug_flash')).error).toContain('erase 0x08000000-0x08000FFF')
    expect(target.heard).not.toContain('vFlash')
  })

  test('it takes Intel HEX, and a binary with a vector table or a base', async () => {
    const hex = ':020000040801F1\n:04000000DEADBEEFC4\n:00000001FF\n'
    const { write, chip } = await start('', { 'a.hex': hex, 'a.bin': BINARY, 'b.bin': 'data' })
    expect((await write('debug_flash', { file: 'a.hex' })).data.written).toBe(4)
    expect(chip.memory.read(0x0801_0000, 5).toString('hex')).toBe('deadbeefff')
    expect((await write('debug_flash', { file: 'a.bin' })).data.written).toBe(TEXT_BYTES)
    expect((await write('debug_flash', { file: 'b.bin' })).error).toContain('Give base')
    await write('debug_flash', { file: 'b.bin', base: '0x08020000' })
    expect(String(chip.memory.read(0x0802_0000, 4))).toBe('data')
  })

  test.each([
    ['a truncated ELF', 'x.elf', ELF.subarray(0, 3000), /cut short/],
    ['an ELF for RISC-V', 'x.elf', patched(18, 243), /built for RISC-V/],
    ['an empty file', 'x.bin', '', /empty/],
    ['OTP', 'x.hex', ':020000041FFFDC\n:017800000087\n:00000001FF\n', /OTP/],
    ['option bytes', 'x.hex', ':020000041FFFDC\n:01C00000003F\n:00000001FF\n', /option bytes/],
    ['an image for another chip', 'x.hex', ':0100000000FF\n:00000001FF\n', /outside the target/],
  ])('it refuses %s before any write', async (_, file, content, message) => {
    const { write, target } = await start('', { [file]: content })
    const result = await write('debug_flash', { file })
    expect(result).toMatchObject({
      code: 'invalid_argument',
      error: expect.stringMatching(message),
    })
    expect(target.heard).not.toMatch(/\$(?:vFlash|M)/)
    expect(target.heard).not.toContain('\x03')
  })

  test('a flash that does not verify leaves the core halted, even at exit', async () => {
    const { write, target, chip, claw } = await start()
    target.intercept = (text) => {
      if (text.includes('vFlashDone')) chip.memory.write(0x0800_0100, Uint8Array.of(0x5a))
    }
    expect(await write('debug_flash')).toMatchObject({
      code: 'verify_failed',
      data: { verified: false, address: 0x0800_0100 },
    })
    await claw.close()
    expect(chip.isRunning).toBe(false)
  })
})

describe('debug_run', () => {
  test('until stops at a function, and leaves no breakpoint', async () => {
    const { write, chip } = await start()
    const { data } = await write('debug_run', { action: 'reset', until: 'tick' })
    expect(data).toMatchObject({ state: 'halted', reached: true, pc: AT.tick, symbol: 'tick' })
    expect(chip.breakpoints.size).toBe(0)
  })

  test('a wait ends at once if the core has already crashed', async () => {
    const { write, chip } = await start()
    chip.crash({ cfsr: 0x1_0000, pc: AT.crash })
    chip.registers.pc += 2
    const { data } = await write('debug_run', { action: 'resume', timeout_ms: 600_000 })
    expect(data).toMatchObject({ state: 'halted', fault: { symbol: 'crash' } })
  })

  test('a cancelled wait leaves no breakpoint, and the core running', async () => {
    const { write, chip } = await start()
    const controller = new AbortController()
    const args = { action: 'resume', timeout_ms: 60_000 }
    const running = write('debug_run', args, { signal: controller.signal })
    await expect.poll(() => chip.isRunning && chip.breakpoints.size, { timeout: 20_000 }).toBe(1)
    controller.abort()
    expect((await running).code).toBe('cancelled')
    await expect
      .poll(() => [chip.breakpoints.size, chip.isRunning], { timeout: 20_000 })
      .toEqual([0, true])
  })

  test.each(['main; shell ls', 'main()', '$_shell("ls")', 'a.c:1\nshell ls', '-exec'])(
    'until = %j is refused, and reaches nothing',
    async (until) => {
      const { write, target } = await start()
      expect((await write('debug_run', { action: 'reset', until })).code).toBe('invalid_argument')
      expect(target.heard).toBe('')
    },
  )
})

describe('debug_status', () => {
  test.each(['main', 'process'])('it explains a fault on the %s stack', async (stack) => {
    const { read, claw } = await startBench()
    await claw.twin('mcu').crash({ cfsr: 0x8200, address: 0xcccc_0000, pc: AT.crash + 8, stack })
    const { output, data } = await read('debug_status')
    expect(data).toMatchObject({
      state: 'running',
      symbol: 'HardFault_Handler',
      fault: { address: 0xcccc_0000, pc: AT.crash + 8, symbol: 'crash', stack },
    })
    expect(output).toMatch(/precise bus error.*0xCCCC0000.*in crash.*Install gdb-multiarch/is)
  })

  test('after a stack overflow it does not trust the stack', async () => {
    const { read, claw } = await startBench()
    await claw.twin('mcu').crash({ cfsr: 0x1000, pc: AT.crash })
    const { fault } = (await read('debug_status')).data
    expect(fault.cause).toContain('stack has probably overflowed')
    expect(fault.pc).toBeUndefined()
  })

  test('an ELF file that was rebuilt is reported, and its symbols are not used', async () => {
    const { read, claw, cwd } = await startBench()
    await claw.twin('mcu').crash({ cfsr: 0x1_0000, pc: AT.crash })
    expect((await read('debug_status')).data.fault.symbol).toBe('crash')
    writeFileSync(join(cwd, 'app.elf'), patched(TEXT_OFFSET + 0x200, 0x5a))
    const { output, data } = await read('debug_status')
    expect(output).toContain(
      "app.elf does not match the target's flash (they differ at 0x08000200)",
    )
    expect([data.elf_matches, data.fault.symbol, data.backtrace]).toEqual([
      false,
      undefined,
      undefined,
    ])
    expect((await read('debug_read', { at: 'ticks' })).code).toBe('verify_failed')
  })
})

describe('debug_read and debug_write', () => {
  test('they take names and addresses, and never halt the core', async () => {
    const { read, write, target, chip, cwd } = await start()
    expect((await write('debug_write', { at: 'ticks', data: '2a 00 00 00' })).success).toBe(true)
    expect(chip.memory.readWord(AT.ticks)).toBe(42)
    expect((await read('debug_read', { at: 'ticks' })).data).toMatchObject({ value: 42 })
    await read('debug_read', { at: '0x08000000', len: TEXT_BYTES, file: 'dump.bin' })
    expect(readFileSync(join(cwd, 'dump.bin'))).toEqual(BINARY)
    expect((await read('debug_status')).data).toEqual({ state: 'running' })
    expect(target.heard).not.toContain('\x03')
  })

  test.each([
    ['debug_read', { at: '0xCCCC0000' }, 'bus_fault', /Nothing is mapped/],
    ['debug_read', { at: '0xFFFFFFFE' }, 'invalid_argument', /32-bit address space/],
    ['debug_read', { at: 'tiks' }, 'invalid_argument', /Did you mean "ticks?"/],
    ['debug_read', { at: 'config.mode' }, 'unsupported', /needs GDB/],
    ['debug_write', { at: 'ticks', data: '00 00 00 00 00' }, 'invalid_argument', /overwrite/],
    ['debug_write', { at: '0x08000000', data: '00' }, 'invalid_argument', /Use debug_flash/],
    ['debug_write', { at: '0x1FFF7800', data: '00' }, 'invalid_argument', /is flash/],
  ])('%s %j is %s', async (tool, args, code, message) => {
    const { write, target } = await start()
    expect(await write(tool, args)).toMatchObject({ code, error: expect.stringMatching(message) })
    expect(target.heard).not.toContain('$M')
  })
})

describe('policy', () => {
  const rule = (memory, access) =>
    `[[policy.rules]]\nmemory = ["${memory}"]\naccess = "${access}"\n`

  test('a memory range applies to reads and writes, by address or by name', async () => {
    const { read, write, target } = await start(rule('0x20000014-0x20000017', 'none'))
    for (const at of ['ticks', '0x20000011']) {
      expect((await read('debug_read', { at })).code).toBe('denied')
      expect((await write('debug_write', { at, data: '01 02 03 04' })).code).toBe('denied')
    }
    expect(target.heard).not.toMatch(/\$[mM]2000001/)
    expect((await read('debug_read', { at: '0x20000010' })).success).toBe(true)
  })

  test('flashing is denied if it would erase a protected byte that the image does not cover', async () => {
    const { write, target } = await start(rule('0x08000F00-0x08000FFF', 'read'))
    expect((await write('debug_flash')).code).toBe('denied')
    expect(target.heard).not.toContain('vFlash')
    expect((await write('debug_run', { action: 'halt' })).success).toBe(true)
  })

  test('halting and resetting are writes', async () => {
    const { read, write } = await start('[[policy.rules]]\ndevice = "mcu"\naccess = "read"')
    for (const action of ['halt', 'reset']) {
      expect((await write('debug_run', { action })).code).toBe('denied')
    }
    expect((await read('debug_status')).success).toBe(true)
  })

  test.each(['app.elf', 'chip.svd'])('no tool can overwrite %s', async (file) => {
    const { read } = await start('svd = "chip.svd"', { 'chip.svd': '' })
    expect((await read('debug_read', { at: 0x0800_0000, file, overwrite: true })).code).toBe(
      'denied',
    )
  })
})

describe('the safe state', () => {
  test.each(['stop', 'exit'])('a halted core resumes at %s', async (event) => {
    const { read, write, claw, chip } = await start()
    await write('debug_run', { action: 'halt' })
    expect(chip.isRunning).toBe(false)
    await (event === 'stop' ? read('device_stop') : claw.close())
    expect(chip.isRunning).toBe(true)
  })

  test.each(['stop', 'exit'])('with safe_state = "halted", it halts at %s', async (event) => {
    const { read, claw, chip } = await start('safe_state = "halted"')
    expect((await read('debug_status')).data.state).toBe('running')
    await (event === 'stop' ? read('device_stop') : claw.close())
    expect(chip.isRunning).toBe(false)
  })

  test('a core that somebody else halted stays halted', async () => {
    const { read, claw, chip } = await start()
    chip.isRunning = false
    expect((await read('debug_status')).data).toMatchObject({ state: 'halted', pc: AT.reset })
    await claw.close()
    expect(chip.isRunning).toBe(false)
  })
})

test.each([
  ['dies', 'disconnected', (socket) => socket.destroy()],
  ['stalls', 'timeout', () => true],
  ['sends noise', 'protocol', (socket) => socket.write('HTTP/1.1 400 Bad Request\r\n'.repeat(200))],
  ['sends a wrong reply', 'protocol', (socket) => socket.write('+$zz#f4')],
  ['sends bad checksums', 'protocol', (socket) => socket.write('+$00#00'.repeat(5))],
])('a server that %s gives %s, and the next call connects again', async (_, code, misbehave) => {
  const { read, target } = await start(code === 'timeout' ? 'timeout_ms = 1500' : '')
  expect((await read('debug_status')).success).toBe(true)
  target.intercept = (text, socket) => text.includes('$m20000000') && (misbehave(socket) || true)
  expect((await read('debug_read', { at: '0x20000000' })).code).toBe(code)
  target.intercept = undefined
  expect((await read('debug_read', { at: '0x08000000' })).data.hex).toMatch(/^00 ?40 ?00 ?20$/)
})

test('the twin of a real target opens no connection, and echoes over RTT', async () => {
  const target = await startTarget()
  const { read, write, claw } = await startBench(
    `server = "${target.server}"\nrtt = true`,
    {},
    { twin: true },
  )
  expect((await write('debug_flash')).data.verified).toBe(true)
  await write('serial_write', { text: 'ping\n' })
  expect((await read('serial_read', { until: '\n' })).output).toContain('ping')
  await claw.twin('mcu').print('ready\n')
  expect((await read('serial_read', { until: '\n' })).output).toContain('ready')
  expect(target.heard).toBe('')
})

test('device_status has a hint for each file that is unusable', async () => {
  const files = { 'app.elf': ELF.subarray(0, 100) }
  const { read } = await startBench('server = "sim"\nsvd = "none.svd"', files)
  expect((await read('device_status', { device: 'mcu' })).data.hints).toEqual([
    expect.stringMatching(/app.elf.*cut short/),
    expect.stringMatching(/none.svd: there is no such file/),
  ])
})
