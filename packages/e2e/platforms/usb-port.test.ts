import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { constants } from 'node:os'
import { join } from 'node:path'
import { createFolder, runClaw } from '@claw/fixtures'
import { beforeAll, describe, expect, test } from 'vitest'
import { createConsole } from '../test/serial-bench.js'
import { runScript } from './script.js'

const LD_PRELOAD = join(createFolder(), 'usb-port.so')
beforeAll(() => {
  execFileSync('gcc', ['-shared', '-fPIC', '-o', LD_PRELOAD, 'usb-port.c'], {
    cwd: import.meta.dirname,
  })
})

async function control(flags, env, config = '') {
  const { cwd } = createConsole(config)
  const LINES_FILE = join(createFolder({ lines: '' }), 'lines')
  const args = ['serial', 'control', ...flags.split(' '), '--yes', '--json']
  const { stdout } = await runClaw(args, { cwd, env: { LD_PRELOAD, LINES_FILE, ...env } })
  return { ...JSON.parse(stdout), lines: readFileSync(LINES_FILE, 'utf8').trim().split('\n') }
}

describe.each(['EOPNOTSUPP', 'EPIPE', 'ENOTTY'])('a port whose break fails with %s', (name) => {
  const env = { BREAK_ERRNO: String(constants.errno[name]) }

  test('opens with dtr = false, and resets its target', async () => {
    expect(await control('--reset', env, 'dtr = false')).toMatchObject({
      success: true,
      lines: ['dtr=0 rts=1', 'dtr=1 rts=1', 'dtr=0 rts=1'],
    })
  })

  test('refuses a break, and is not taken for unplugged', async () => {
    const result = await control('--break-ms 5', env)
    expect(result.code).toBe('unsupported')
    expect(result.error).toContain('cannot send a break')
  })
})

test('a break that cannot be ended is a failure', async () => {
  expect(await control('--break-ms 5', {})).toMatchObject({ success: true })
  expect(await control('--break-ms 5', { STUCK_BREAK: '1' })).toMatchObject({ success: false })
})

test("new framing applies at 250000 baud, under macOS's rule for tcsetattr", async () => {
  const { pty } = createConsole()
  const script = `import { execFileSync } from 'node:child_process'
    import { openPort } from '@claw/serial'
    const port = await openPort('${pty.path}', { baud: 250000, onData() {} })
    Object.defineProperty(process, 'platform', { value: 'darwin' })
    await port.configure({ stopBits: 2 })
    console.log(String(execFileSync('stty', ['-F', '${pty.path}', '-a'])))
    await port.close()`
  const settings = await runScript(script, { LD_PRELOAD, MACOS_TERMIOS: '1' })
  expect(settings).toMatch(/ cstopb/)
  // stty has no name for a nonstandard rate. The standard one that claw passes through is gone.
  expect(settings).not.toContain('9600')
})
