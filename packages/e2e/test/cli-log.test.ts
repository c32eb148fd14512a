import { createFolder, runClaw } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import sim from '@claw/sim'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { startClaw } from './cli-process.js'

const env = { CLAW_HOME: createFolder() }
const bench = await boot({ plugins: [sim] }, { env })

beforeAll(async () => {
  await bench.call('i2c_scan', {}, { client: 'agent' })
  await bench.call('gpio_write', { pin: 13, value: 1 }, { client: 'agent' })
  await bench.call('batch', { steps: [{ tool: 'i2c_read', args: { addr: 0x48 } }] })
  await bench.call('gpio_read', { pin: 12 }, { client: 'x\n2026-01-01 \x1b[2Jforged' })
})

afterAll(() => bench.close())

describe('claw log', () => {
  it('shows each call on a line that its caller cannot break', async () => {
    const { stdout } = await runClaw(['log'], { env })
    expect(stdout.match(/^\d{4}-/gm)).toHaveLength(4)
    expect(stdout).toMatch(/agent +sim0 +gpio_write pin=13 value=1 {2}confirmation_required/)
    expect(stdout).toContain('x\\n2026-01-01 \\x1b[2Jforged')
  })

  it.each([
    ['--last 3', ['gpio_write', 'batch', 'gpio_read']],
    ['--tool i2c --device SIM0 --since 1h', ['i2c_scan', 'batch']],
    ['--client agent --failed', ['gpio_write']],
    ['--outcome ok --since 2999-01-01', []],
  ])('filters by %s', async (flags, tools) => {
    const { stdout } = await runClaw(['log', '--json', ...flags.split(' ')], { env })
    expect(JSON.parse(stdout).data.entries.map(({ tool }) => tool)).toEqual(tools)
  })

  it('refuses an ambiguous date', async () => {
    const { status, stderr } = await runClaw(['log', '--since', '01/02/2026'], { env })
    expect([status, stderr]).toEqual([2, expect.stringContaining('2026-01-31')])
  })

  it('follows new calls, and shows none twice', async () => {
    const claw = startClaw('log --follow --last 1 --commands', { env })
    await claw.shows('gpio_read')
    await bench.call('i2c_write', { addr: 0x48, data: '01 60', confirm: true })
    await claw.shows(/i2c_write.*\n +i2c\.transfer addr=72/)
    claw.child.kill('SIGINT')
    expect(await claw.status).toBe(0)
    expect(claw.screen().match(/^\d{4}-/gm)).toHaveLength(2)
  })
})
