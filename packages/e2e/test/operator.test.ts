import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { runClaw } from '@claw/fixtures'
import { join as joinBench, watchForServers } from '@claw/mcp'
import { locateBench } from '@claw/runtime'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { startClaw } from './cli-process.js'
import {
  connectAgent,
  createPumpBench,
  PUMP_ON,
  runJson,
  startBareMcp,
  startServer,
} from './mcp-process.js'

const ASK = '[policy]\naccess = "ask"\n'
const LATCHED = { code: 'denied', data: { latched: true } }

function editConfig({ cwd }, from, to) {
  const file = join(cwd, 'claw.toml')
  writeFileSync(file, readFileSync(file, 'utf8').replace(from, to))
}

describe('an operator', { timeout: 120_000 }, () => {
  it('is told when a stop cannot know what earlier commands turned on', async () => {
    const bench = createPumpBench()
    expect((await runClaw(['stop'], bench)).stderr).toContain('stays as the last command left it')
    await startServer('', bench)
    expect((await runClaw(['stop'], bench)).stderr).toBe('')
  })

  it('is told when a command waits behind a batch', async () => {
    const bench = createPumpBench()
    await startServer('', bench)
    const client = await joinBench(join(bench.cwd, 'claw.toml'))
    onTestFinished(() => client.close())
    const steps = [{ tool: 'gpio_read', args: { pin: 'pump' } }, { delay_ms: 100_000 }]
    const cancel = new AbortController()
    void client.call('batch', { steps }, { signal: cancel.signal })
    const reader = startClaw('gpio read pump', bench)
    await reader.shows('Another call is using relay0, so this one waits')
    cancel.abort()
    await reader.shows('reads')
  })

  it('latches and resumes a bench that has no server, even with device_stop hidden', async () => {
    const bench = createPumpBench({ config: '[tools]\ndevice_stop.enabled = false\n' })
    const pulse = 'gpio write pump on --for-ms 0.01s --yes'
    expect(await runJson('stop --latch', bench)).toMatchObject({ data: { latched: true } })
    expect(await runJson(pulse, bench)).toMatchObject(LATCHED)
    expect((await runClaw(['who'], bench)).stdout).toMatch(/latches\n.*\n.*a stop from cli/)
    expect(await runJson('resume', bench)).toMatchObject({ data: { resumed: ['relay0'] } })
    expect(await runJson(pulse, bench)).toMatchObject({ success: true })
  })

  it("loosens a server's policy only by a reload, which changes no other setting", async () => {
    const bench = createPumpBench({ config: '[policy]\naccess = "read"\n' })
    await startServer('', bench)
    const write = () => runJson('gpio write pump on --yes', bench)
    editConfig(bench, '"read"', '"write"')
    expect((await write()).error).toContain('claw reload')
    expect(await runJson('reload', bench)).toMatchObject({ success: true })
    expect(await write()).toMatchObject({ success: true })

    editConfig(bench, '[policy]', 'allow_target_power = false\n[policy]')
    await runJson('reload', bench)
    expect(await write()).toMatchObject({ code: 'invalid_config' })
    expect(await runJson('stop', bench)).toMatchObject({ success: true })
    expect(bench.levels()).toEqual(['low', 'high', 'low'])

    editConfig(bench, '[policy]', '[policy')
    expect((await runClaw(['who'], bench)).stdout).toContain('an edit broke a file')
  })

  it.each([
    ['in its finally', { finally: [{ tool: 'gpio_write', args: { pin: 'pump', value: 'off' } }] }],
    ['in its next round', { repeat: 1e6 }],
  ])('who tightens policy under a job leaves nothing on, when it is denied %s', async (_, more) => {
    const bench = createPumpBench({ config: '[policy]\naccess = "write"\n' })
    const agent = await connectAgent([], bench)
    const call = async (name, args) =>
      (await agent.callTool({ name, arguments: args })).structuredContent
    const on = { tool: 'gpio_write', args: { pin: 'pump', value: 'on' } }
    const steps = [on, { delay_ms: 'repeat' in more ? 20 : 500_000 }]
    const { job } = await call('batch', { steps, ...more, background: true, confirm: true })
    await expect.poll(bench.levels, { timeout: 20_000 }).toContain('high')
    editConfig(bench, '"write"', '"read"')
    if ('finally' in more) await call('job_cancel', { job })
    const { result } = await call('job_status', { job, wait_ms: 50_000 })
    expect(result.error).toMatch(/is denied.*The job stopped relay0/s)
    expect(bench.levels().at(-1)).toBe('low')
  })

  it('reaches the lone agent that has the devices, and leaves an idle one idle', async () => {
    const bench = createPumpBench()
    const agent = await connectAgent([], bench)
    await connectAgent([], bench)
    await runJson('who', bench)
    expect(bench.levels()).toEqual([])
    await agent.callTool(PUMP_ON)
    expect((await runClaw(['who'], bench)).stdout).toMatch(/test#\d+.*relay0 .* (on|high)/s)

    expect(await runJson('stop --latch', bench)).toMatchObject({ success: true })
    expect(bench.levels()).toEqual(['low', 'high', 'low'])
    expect((await agent.callTool(PUMP_ON)).structuredContent).toMatchObject({ latched: true })
    await runJson('resume', bench)
    expect((await agent.callTool(PUMP_ON)).isError).toBeFalsy()
    // Any other command still works alone.
    expect((await runJson('gpio write pump on --yes', bench)).error).toContain('--hold')
  })

  it("monitors a lone agent's port, and takes none of its bytes", async () => {
    const { cwd } = createPumpBench()
    const agent = await connectAgent(['--sim'], { cwd })
    const monitor = startClaw('monitor --sim', { cwd })
    await monitor.shows('Monitoring')
    const write = { text: 'AT', newline: 'cr', confirm: true }
    await agent.callTool({ name: 'serial_write', arguments: write })
    await monitor.shows('OK')
    const read = await agent.callTool({ name: 'serial_read', arguments: { until: ['OK'] } })
    expect(read.isError).toBeFalsy()
  })

  it('is asked about the very first call of each agent that starts', async () => {
    const bench = createPumpBench({ config: ASK })
    const approver = startClaw('approve', { ...bench, terminal: true })
    await approver.shows('Waiting for')
    for (let agents = 1; agents <= 4; agents++) {
      const agent = await startBareMcp('mcp', bench)
      const answer = agent.call(PUMP_ON)
      const question = approver.shows(new RegExp(`#${agent.child.pid}: .*Go ahead`, 's'))
      expect(await Promise.race([answer, question.then(() => 'asked')])).toBe('asked')
      await approver.type('y\r')
      expect(JSON.stringify(await answer)).toContain('set high')
      agent.child.stdin.end()
      await agent.status
    }
  })

  it('is waited for by a client that connects while its server starts', async () => {
    const bench = createPumpBench({ config: ASK })
    const config = join(bench.cwd, 'claw.toml')
    const sent = []
    const endWatch = await watchForServers(locateBench(config), async () => {
      const [client, approver] = [
        await joinBench(config),
        await joinBench(config, { operator: true }),
      ]
      onTestFinished(() => Promise.all([client.close(), approver.close()]))
      sent.push(client.call(PUMP_ON.name, PUMP_ON.arguments))
      await sleep(200)
      await approver.call('operator/attach_approver')
    })
    onTestFinished(endWatch)
    await startServer('', bench)
    await expect
      .poll(async () => (await runJson('who', bench)).data.approvals, { timeout: 20_000 })
      .toHaveLength(1)
    await runJson('stop', bench)
    expect(await sent[0]).toMatchObject({ code: 'cancelled' })
  })

  it.each(['SIGKILL', 'SIGSTOP'])('who has had %s keeps no call waiting', async (signal) => {
    const bench = createPumpBench({ config: ASK })
    const approver = startClaw('approve', { ...bench, terminal: true })
    await approver.shows('Waiting for')
    approver.child.kill(signal)
    const agent = await connectAgent([], bench)
    expect((await agent.callTool(PUMP_ON)).structuredContent.error).toContain('nobody to ask')
  })

  it('answers for an agent that starts later and has no forms, and never by typing ahead', async () => {
    const bench = createPumpBench({ config: ASK })
    const approver = startClaw('approve', { ...bench, terminal: true })
    await approver.shows('Waiting for')
    const agent = await connectAgent([], bench)
    await approver.shows('now appear here')

    const cancel = new AbortController()
    agent.callTool(PUMP_ON, { signal: cancel.signal }).catch(() => {})
    await approver.shows(/test#\d+: .*pump.*Go ahead/s)
    cancel.abort()
    await approver.shows('no longer waiting')
    await approver.type('y\n')

    const asked = async (times) => {
      const answers = () => approver.screen().split(/no longer waiting|Denied: |Allowed: /)
      await vi.waitFor(() => expect(answers()[times]).toContain('Go ahead'), 20_000)
    }
    const denied = agent.callTool(PUMP_ON)
    await asked(1)
    await approver.type('n\r')
    expect((await denied).structuredContent.code).toBe('denied')
    expect(bench.levels()).toEqual(['low'])

    const allowed = agent.callTool(PUMP_ON)
    await asked(2)
    await approver.type('y\r')
    expect((await allowed).isError).toBeFalsy()
    expect(bench.levels()).toEqual(['low', 'high'])
    expect((await runJson('approve', bench)).error).toContain('needs a terminal')
  })
})
