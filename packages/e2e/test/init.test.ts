import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder, runClaw } from '@claw/fixtures'
import { describe, expect, it } from 'vitest'

const listDevices = async (cwd) =>
  JSON.parse((await runClaw(['device', 'list', '--json'], { cwd })).stdout).data.devices

describe('claw init', () => {
  it('writes a config that works, and never overwrites it', async () => {
    const cwd = createFolder()
    expect((await runClaw(['init', '--sim'], { cwd })).status).toBe(0)
    const written = readFileSync(join(cwd, 'claw.toml'), 'utf8')
    expect(await listDevices(cwd)).toMatchObject([{ name: 'sim0' }])

    const again = await runClaw(['init'], { cwd })
    expect(again).toMatchObject({ status: 2, stderr: expect.stringContaining('left as it is') })
    expect(readFileSync(join(cwd, 'claw.toml'), 'utf8')).toBe(written)
  })

  it('finds an installed board that declares its hardware, and runs no other package', async () => {
    const board = (name, claw, code) => ({
      [`node_modules/${name}/package.json`]: JSON.stringify({
        name,
        type: 'module',
        exports: { import: './index.js' },
        claw,
      }),
      [`node_modules/${name}/index.js`]: code,
    })
    const plugin = (
      name,
      rest = '',
    ) => `export default { name: '${name}', apiVersion: 1, ${rest} boards: [{
      type: '${name}', settings: { type: 'object', additionalProperties: true },
      discover: async () => [{ id: 'A1', settings: { serial_number: 'A1' } }],
      create: ({ name }) => ({ name, boardType: '${name}', tools: () => [],
        connect: async () => {}, disconnect: async () => {}, healthCheck: async () => true }),
    }] }`
    const hardware = [{ name: 'Probe', usb: ['12ab:0001'] }]
    const cwd = createFolder({
      ...board('@acme/probe', { hardware }, plugin('probe')),
      ...board(
        'needy',
        { hardware },
        plugin('needy', "options: { type: 'object', required: ['key'] },"),
      ),
      ...board('claw-plugin-silent', undefined, 'process.exit(9)'),
    })
    const { status, stdout } = await runClaw(['init'], { cwd })
    expect([status, stdout]).toEqual([
      0,
      expect.stringMatching(/Found probe0.*needy was left out/s),
    ])
    expect(readFileSync(join(cwd, 'claw.toml'), 'utf8')).toContain('"@acme/probe"')
    expect(await listDevices(cwd)).toContainEqual(
      expect.objectContaining({ name: 'probe0', board_type: 'probe' }),
    )
  })

  it("converts ZeroClaw's boards to devices that claw accepts", async () => {
    const board = (name) => `[[peripherals.boards]]\nboard = "${name}"\npath = "./${name}"\n`
    const cwd = createFolder({ 'config.toml': board('nucleo-f401re') + board('esp32') })
    await runClaw(['init', '--from', 'config.toml'], { cwd })
    const devices = await listDevices(cwd)
    expect(devices.filter(({ settings }) => !settings)).toMatchObject([
      { name: 'nucleo-f401re-0', board_type: 'nucleo-f401re', state: 'offline' },
      { name: 'esp32-0', board_type: 'line-protocol', state: 'offline' },
    ])
  })

  it("converts PicoClaw's switches, and a false one removes no tool", async () => {
    const tools = { i2c: { enabled: true }, spi: { enabled: false } }
    const cwd = createFolder({ 'config.json': JSON.stringify({ tools }) })
    await runClaw(['init', '--from', 'config.json'], { cwd })
    const { stdout } = await runClaw(['tools', '--sim', '--json'], { cwd })
    const names = JSON.parse(stdout).data.tools.map(({ name }) => name)
    expect(names).toEqual(expect.arrayContaining(['i2c', 'spi_transfer']))
    expect(names).not.toContain('spi')
  })

  it('writes nothing when it cannot convert', async () => {
    const cwd = createFolder()
    const { status, stderr } = await runClaw(['init', '--from', 'absent.json'], { cwd })
    expect([status, stderr]).toEqual([2, 'error: absent.json: there is no such file.\n'])
    expect(existsSync(join(cwd, 'claw.toml'))).toBe(false)
  })
})
