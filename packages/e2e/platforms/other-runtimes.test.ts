import { spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { CLAW } from '@claw/fixtures'
import { describe, expect, test } from 'vitest'
import { createConsole } from '../test/serial-bench.js'

const env = { ...process.env, DO_NOT_TRACK: '1', DENO_NO_UPDATE_CHECK: '1', NO_COLOR: '1' }

describe.each([
  ['Bun', 'bun/bin/bun', ['--no-install']],
  ['Deno', 'deno/deno', ['run', '--allow-all', '--no-lock', '--node-modules-dir=manual']],
])('under %s', (name, program, flags) => {
  function run(line, cwd) {
    const command = [join(String(process.env.PLATFORMS_CACHE), program), ...flags, CLAW]
    const isolate = join(import.meta.dirname, 'isolate')
    return spawnSync(isolate, [...command, ...line.split(' ')], { cwd, env, encoding: 'utf8' })
  }
  const reason = `serial ports need Node.js, because their addon crashes ${name}`

  test('the serial plugin is skipped, with the reason', () => {
    const { stdout, stderr, signal } = run('device list', createConsole().cwd)
    expect(stdout + stderr).toContain(reason)
    expect(signal).toBeNull()
  })

  test('a board that is built on it fails with the same reason', () => {
    const { pty, cwd } = createConsole()
    const config = `[[peripherals.devices]]\nname = "uno"\nboard_type = "line-protocol"\nport = "${pty.path}"`
    writeFileSync(join(cwd, 'claw.toml'), config)
    const { stdout, stderr, signal } = run('gpio read 2', cwd)
    expect(stdout + stderr).toContain(reason)
    expect(signal).toBeNull()
  })
})
