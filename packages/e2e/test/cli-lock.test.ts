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

it('`claw device lock` is refused beside a server, where its end would stop the bench', async () => {
  const bench = createPumpBench()
  await startServer('', bench)
  await runJson(PUMP_ON, bench)
  expect((await runJson('device lock', bench)).error).toContain('claw lock -- COMMAND')
  expect(bench.levels()).toEqual(['low', 'high'])
}, 120_000)
