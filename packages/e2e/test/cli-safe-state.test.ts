import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { join as joinBench } from '@claw/mcp'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { startClaw } from './cli-process.js'
import { createPumpBench, runJson, startServer } from './mcp-process.js'

const CTRL_S = '\x13'
const CTRL_Q = '\x11'

const reaches = (bench, levels) =>
  vi.waitFor(() => expect(bench.levels().join()).toMatch(levels), { timeout: 30_000, interval: 5 })

describe('a timed output ends', { timeout: 60_000 }, () => {
  it('in spite of Ctrl-Z', async () => {
    const bench = createPumpBench()
    const claw = startClaw('gpio write pump on --for-ms 3s --yes', bench)
    await claw.shows('Waiting for the time')
    claw.child.kill('SIGTSTP')
    await reaches(bench, /high,low$/)
    await claw.shows('keeps running')
  })

  it('in spite of Ctrl-S', async () => {
    const bench = createPumpBench()
    const claw = startClaw('gpio write pump on --for-ms 200 --yes', { ...bench, terminal: 'xon' })
    await claw.type(CTRL_S)
    await reaches(bench, /high,low$/)
    expect(claw.screen()).toBe('')
    await claw.type(CTRL_Q)
    expect(await claw.status).toBe(0)
    await claw.shows('pump')
  })
})

it.each(['gpio write pump on --hold --yes', 'serve'])(
  'claw %s fails, and says why, if its exit cannot make an output safe',
  async (line) => {
    const bench = createPumpBench()
    const claw = startClaw(line, bench)
    await claw.shows(/Holding|Serving/)
    if (line === 'serve') await runJson('gpio write pump on --yes', bench)
    // The relay can no longer be written.
    rmSync(join(bench.cwd, 'levels'))
    mkdirSync(join(bench.cwd, 'levels'))
    claw.child.kill('SIGTERM')
    expect(await claw.status).toBe(1)
    expect(claw.screen()).toContain('relay0 is not known to be safe')
  },
)

it('a server that was suspended drops the writes that their callers have given up', async () => {
  const bench = createPumpBench()
  const server = await startServer('', bench)
  const [leaves, cancels] = [await joinBench(undefined, bench), await joinBench(undefined, bench)]
  onTestFinished(() => cancels.close())
  server.child.kill('SIGSTOP')
  const on = { pin: 'pump', value: 'on', confirm: true }
  const abandoned = leaves.call('gpio_write', on)
  const cancelled = await cancels.call('gpio_write', on, { signal: AbortSignal.timeout(200) })
  await leaves.close()
  expect([cancelled, await abandoned]).toMatchObject(Array(2).fill({ code: 'cancelled' }))
  server.child.kill('SIGCONT')
  expect(await cancels.call('gpio_write', { ...on, value: 'off' })).toMatchObject({ success: true })
  expect(bench.levels()).toEqual(['low', 'low'])
})

it('--yes confirms a write that a reading tool sends', async () => {
  const bench = createPumpBench({
    members: `tools: [{
      name: 'probe', description: 'Probes', effect: 'read', needs: 'gpio',
      parameters: { type: 'object', properties: {}, additionalProperties: false },
      async execute(_, { send }) {
        await send({ name: 'gpio.write', params: { pins: [{ pin: 'K1', state: 'low' }] } })
        return { success: true, output: 'probed', data: {} }
      },
    }]`,
  })
  expect((await runJson('probe', bench)).error).toContain('Add --yes')
  expect((await runJson('probe --yes', bench)).output).toMatch(/^probed/)
})
