import { appendFileSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { CLAW, runClaw } from '@claw/fixtures'
import { describe, expect, it, vi } from 'vitest'
import { startClaw } from './cli-process.js'
import { createPumpBench, runJson, startServer } from './mcp-process.js'

const claw = `"${process.execPath}" "${CLAW}"`
const PUMP_ON = 'gpio write pump on --yes'

/** Holds a lock with the pump on, until its standard input ends. */
async function startHolder(bench) {
  writeFileSync(join(bench.cwd, 'hold.sh'), `${claw} ${PUMP_ON}\necho "have $CLAW_LOCK;"\nexec cat`)
  const holder = startClaw('lock -- sh hold.sh', bench)
  await holder.shows(/have .*;/)
  return { ...holder, token: /have (.*);/.exec(holder.screen())[1] }
}

describe('claw lock', { timeout: 120_000 }, () => {
  it('serves the bench for its command, makes it safe, and exits with its status', async () => {
    const bench = createPumpBench()
    const script = `cd / && ${claw} ${PUMP_ON} && exit 7`
    expect(await runClaw(['lock', '--', 'sh', '-c', script], bench)).toMatchObject({ status: 7 })
    expect(bench.levels().slice(-2)).toEqual(['high', 'low'])
    const missing = await runClaw(['lock', '--', 'no such program'], bench)
    expect(missing).toMatchObject({ status: 2, stderr: expect.stringContaining('cannot run') })
  })

  it('runs commands that start together one at a time, with no server', async () => {
    const bench = createPumpBench()
    const script = 'echo in >> turns; sleep 0.3; echo out >> turns'
    const line = ['lock', '--wait', '2m', '--', 'sh', '-c', script]
    const runs = await Promise.all([1, 2, 3].map(() => runClaw(line, bench)))
    expect(runs).toMatchObject(Array(3).fill({ status: 0 }))
    expect(readFileSync(join(bench.cwd, 'turns'), 'utf8')).toBe('in\nout\n'.repeat(3))
  })

  it('keeps others out until its command ends or it is killed, and the bench then goes safe', async () => {
    const bench = createPumpBench()
    await startServer('', bench)
    const first = await startHolder(bench)
    const holder = `lock#${first.child.pid}`
    expect(await runJson(PUMP_ON, bench)).toMatchObject({ code: 'busy', data: { holder } })
    expect((await runClaw(['lock', '--', 'true'], bench)).stderr).toContain('add --wait')
    first.child.stdin.end()
    expect([await first.status, bench.levels().at(-1)]).toEqual([0, 'low'])

    const second = await startHolder(bench)
    expect(bench.levels().at(-1)).toBe('high')
    second.child.kill('SIGKILL')
    second.child.stdin.end()
    await vi.waitFor(() => expect(bench.levels().at(-1)).toBe('low'), 20_000)
    const late = await runJson(PUMP_ON, { ...bench, env: { CLAW_LOCK: second.token } })
    expect(late).toMatchObject({ code: 'denied', data: { lock_ended: true } })
  })

  it('fails if an operator broke its lock, even though its command succeeded', async () => {
    const bench = createPumpBench()
    const holder = await startHolder(bench)
    appendFileSync(join(bench.cwd, 'claw.toml'), 'not toml')
    expect((await runJson('unlock', bench)).error).toContain('--force')
    expect((await runJson('unlock relay0 --force', bench)).data.broken).toHaveLength(1)
    expect(bench.levels().at(-1)).toBe('low')
    holder.child.stdin.end()
    expect(await holder.status).not.toBe(0)
    expect(holder.screen()).toContain('your lock has ended')
  })

  it('never leaves its command to take the hardware with no lock', async () => {
    const bench = { ...createPumpBench(), env: { CLAW_LOCK: 'lock-gone' } }
    expect((await runJson(`${PUMP_ON} --for-ms 1`, bench)).error).toContain('CLAW_LOCK is set')
    expect(bench.levels()).toEqual([])
    expect(await runJson('stop', bench)).toMatchObject({ success: true })
  })
})

describe.each([
  ['--twin', 'pump', 'relay0'],
  ['--sim', '13', 'sim0'],
])('claw lock %s', { timeout: 120_000 }, (flag, pin, device) => {
  it('gives its bench to claw commands and to join(), which need no flag', async () => {
    const bench = createPumpBench()
    const mcp = new URL('../../mcp/dist/index.js', import.meta.url)
    const read = `const claw = await (await import('${mcp}')).join()
      const { data } = await claw.call('gpio_read', { device: '${device}', pin: '${pin}' })
      console.log('joined, and read', data.value)`
    writeFileSync(join(bench.cwd, 'read.mjs'), read)
    const script = `${claw} gpio write ${pin} high --yes && "${process.execPath}" read.mjs`
    const run = await runClaw(['lock', flag, '--', 'sh', '-c', script], bench)
    expect(run).toMatchObject({ status: 0, stdout: expect.stringContaining('joined, and read 1') })
    expect(bench.levels()).toEqual([])
  })

  it('refuses a command that outlives the lock, and leaves the real bench alone', async () => {
    const bench = createPumpBench()
    const print = [process.execPath, '-p', 'JSON.stringify(process.env)']
    const env = JSON.parse((await runClaw(['lock', flag, '--', ...print], bench)).stdout)
    const late = await runJson(`gpio write ${pin} high --for-ms 1 --yes`, { ...bench, env })
    expect(late.error).toContain('CLAW_LOCK is set')
    expect(bench.levels()).toEqual([])
  })
})

it("a command's own --sim beats the --twin of its lock", async () => {
  const line = ['lock', '--twin', '--', process.execPath, CLAW, 'device', 'list', '--sim']
  expect((await runClaw(line, createPumpBench())).stdout).toContain('sim0')
}, 120_000)

it('`claw device lock` is refused beside a server, where its end would stop the bench', async () => {
  const bench = createPumpBench()
  await startServer('', bench)
  await runJson(PUMP_ON, bench)
  expect((await runJson('device lock', bench)).error).toContain('claw lock -- COMMAND')
  expect(bench.levels()).toEqual(['low', 'high'])
}, 120_000)
