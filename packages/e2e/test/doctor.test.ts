import { createFolder, createPty, runClaw } from '@claw/fixtures'
import { describe, expect, it, onTestFinished } from 'vitest'
import { startClaw } from './cli-process.js'

const device = (type, port) =>
  `[[peripherals.devices]]\nname = "board"\nboard_type = "${type}"\nport = "${port}"\n`

async function findProblems(cwd) {
  const { status, stdout } = await runClaw(['doctor', '--json'], { cwd })
  const { findings } = JSON.parse(stdout).data
  expect(status).not.toBe(0)
  return findings.filter((finding) => finding.status === 'problem')
}

function plugIn() {
  const pty = createPty()
  onTestFinished(pty.close)
  return pty
}

describe('claw doctor', () => {
  it('passes a sound bench', async () => {
    const { status, stdout } = await runClaw(['doctor', '--sim'])
    expect(status).toBe(0)
    expect(stdout).toMatch(/✓ sim0.*No problems found/s)
  })

  it("shows a device's hints", async () => {
    const config =
      '[[peripherals.devices]]\nname = "mcu"\nboard_type = "gdb"\nserver = "sim"\ngdb = "no-such-gdb"'
    const { stdout } = await runClaw(['doctor'], { cwd: createFolder({ 'claw.toml': config }) })
    expect(stdout).toMatch(/✓ mcu.*! mcu: Set elf.*! mcu: Install gdb-multiarch/s)
  })

  it('reports a broken config', async () => {
    const cwd = createFolder({ 'claw.toml': 'plugin = []' })
    expect(await findProblems(cwd)).toMatchObject([
      { code: 'invalid_config', message: expect.stringContaining('"plugins"') },
    ])
  })

  it("gives a skipped plugin's fix", async () => {
    const cwd = createFolder({
      'claw.toml': 'plugins = ["./addon.mjs"]',
      'addon.mjs': `const check = () => Promise.reject(new Error('Run: npm rebuild addon'))
        export default { name: 'addon', apiVersion: 1, check }`,
    })
    expect(await findProblems(cwd)).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining('npm rebuild addon') }),
    )
  })

  it('reports firmware that does not answer', async () => {
    const pty = plugIn()
    const config = `${device('line-protocol', pty.path)}boot_ms = 100\ntimeout_ms = 50`
    expect(await findProblems(createFolder({ 'claw.toml': config }))).toContainEqual(
      expect.objectContaining({ subject: 'board', message: expect.stringMatching(/firmware/) }),
    )
    expect(String(pty.received())).toContain('PING')
  })

  it('names the process that holds a port', async () => {
    const cwd = createFolder({ 'claw.toml': device('serial', plugIn().path) })
    const holder = startClaw('serial write x --yes --hold', { cwd })
    await holder.shows('Holding')
    expect(await findProblems(cwd)).toContainEqual(
      expect.objectContaining({ subject: 'board', message: expect.stringMatching(/in use by/) }),
    )
  })
})
