import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder, runClaw } from '@claw/fixtures'
import { describe, expect, it } from 'vitest'

const claw = (line, place) => runClaw(line.split(' '), place)
const withConfig = (config) => ({ cwd: createFolder({ 'claw.toml': config }) })

describe('claw', () => {
  it('shows a scan as a grid, in plain text when piped', async () => {
    const { status, stdout, stderr } = await claw('i2c scan --sim')
    expect([status, stderr]).toEqual([0, ''])
    expect(stdout).toContain('\n40: -- -- -- -- -- -- -- -- 48 -- -- -- -- -- -- --\n')
    expect(stdout).toContain('Found: 0x48, 0x50, 0x68, 0x76')
  })

  it('gives the same result for a command and for its call', async () => {
    const typed = await claw('--json --sim i2c read 0x48 --register 0 --len 2')
    const called = await claw('call i2c_read {"addr":72,"register":0,"len":2} --sim --json')
    // 21.5 °C is 344 steps of 0.0625, in the top 12 bits.
    expect(JSON.parse(typed.stdout)).toMatchObject({ success: true, data: { hex: '1580' } })
    expect(called).toEqual(typed)
  })

  it('shows a long read as a hex dump, from its offset', async () => {
    const { stdout } = await claw('memory read --chip 24c32 --offset 0x100 --len 32 --sim')
    expect(stdout).toMatch(/^0110 {2}(ff ){8} (ff ){8} \|\.{16}\|$/m)
  })

  it('writes a file where the person typed, outside the folders of the policy', async () => {
    const file = join(createFolder(), 'dump.bin')
    await claw(`memory read --chip 24c32 --file ${file} --sim`)
    expect(readFileSync(file)).toHaveLength(4096)
  })

  it('reaches an action-style tool beside the tools of the same first word', async () => {
    const env = { PICOCLAW_TOOLS_I2C_ENABLED: 'true' }
    const { stdout } = await claw('i2c detect --sim --json', { env })
    expect(JSON.parse(stdout).data.buses).toHaveLength(1)
  })

  it.each([
    ['i2c read 0x11 --sim', 1, 'no_ack', '0x11'],
    ['i2c scan', 1, 'no_device', '--sim'],
    ['i2c read 0x48', 1, 'no_device', 'No device can do i2c_read'],
    ['gpio write 13 high --yes', 1, 'no_device', 'No device can do gpio_write'],
    ['i2c read 48 --sim', 2, 'invalid_argument', 'is ambiguous'],
    ['i2c read 0x48 --lne 2 --sim', 2, 'invalid_argument', 'Did you mean --len?'],
    ['gpio --sim', 2, 'invalid_argument', 'claw gpio write <pin> <value>'],
    ['call i2c_scan {oops', 2, 'invalid_argument', 'must be JSON'],
    ['i2c scna --sim', 2, 'unknown_tool', 'scan'],
    ['doctr', 2, 'unknown_tool', 'Did you mean "doctor"?'],
    ['tools --config absent.toml', 2, 'invalid_config', 'absent.toml'],
    ['i2c write 0x50 DE AD --sim', 3, 'confirmation_required', '--yes'],
  ])('fails `%s` with status %i, in the one shape', async (line, status, code, fix) => {
    const result = await claw(`${line} --json`)
    expect(result).toMatchObject({ status, stderr: '' })
    expect(JSON.parse(result.stdout)).toEqual({
      success: false,
      output: '',
      error: expect.stringContaining(fix),
      code,
      data: expect.any(Object),
    })
  })

  it('does not let --yes stand for the person whom policy asks', async () => {
    const place = withConfig('[policy]\naccess = "ask"')
    const { status, stdout } = await claw('gpio write 13 high --yes --sim', place)
    expect([status, stdout]).toEqual([3, ''])
  })
})

describe('a config', () => {
  it('works as Windows saves it', async () => {
    const place = withConfig('\uFEFF# bench\r\nplugins = ["@claw/sim"]\r\n')
    expect((await claw('device list', place)).stdout).toContain('sim0')
  })

  it.each([
    ['plugins = []\n[policy\n', /claw\.toml.*\b2\b/],
    ['[policy]\nacess = "read"', /claw\.toml.*acess.*Did you mean "access"/],
  ])('that is broken gives its file and the place, with no stack (%#)', async (config, message) => {
    const { status, stdout, stderr } = await claw('device list', withConfig(config))
    expect([status, stdout]).toEqual([2, ''])
    expect(stderr).toMatch(message)
    expect(stderr).not.toMatch(/^\s+at /m)
  })

  it.each([
    ['--help', 'claw demo'],
    ['i2c read --help', '--register-bytes'],
    ['help gpio', 'gpio toggle <pin>'],
  ])('that is broken does not stand in the way of `%s`', async (line, text) => {
    const { status, stdout } = await claw(line, withConfig('not toml'))
    expect([status, stdout]).toEqual([0, expect.stringContaining(text)])
  })
})
