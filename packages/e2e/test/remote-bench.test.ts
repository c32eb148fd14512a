import { randomBytes } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { CLAW, createFolder, runClaw } from '@claw/fixtures'
import { describe, expect, it } from 'vitest'
import { connectAgent, createPumpBench, runJson, startServer } from './mcp-process.js'

const COPY = `tools: [{
  name: 'copy', description: 'Copies', effect: 'read', device: false,
  parameters: { type: 'object', properties: { from: { type: 'string' }, to: { type: 'string' } } },
  execute: async ({ from, to }, { files }) =>
    ({ success: true, output: await files.write(to, await files.read(from, 2 ** 25)), data: {} }),
}]`

/** A served bench, and a folder and a home on "another machine". */
async function startRemote(files = {}) {
  const home = createFolder()
  const bench = { ...createPumpBench({ members: COPY }), env: { CLAW_HOME: home } }
  const server = await startServer('--http 0', bench)
  const url = /http:\/\/[\d.:]+/.exec(server.screen())[0]
  const token = (name) => readFileSync(join(home, name), 'utf8')
  const env = { CLAW_HOME: createFolder(), CLAW_TOKEN: token('token') }
  const caller = { cwd: createFolder(files), env }
  const operator = { ...caller, env: { ...env, CLAW_OPERATOR_TOKEN: token('operator-token') } }
  return { bench, server, url, caller, operator }
}

describe('a remote bench', { timeout: 120_000 }, () => {
  it("takes a caller's commands, and an operator's only with the operator's token", async () => {
    const { bench, url, caller, operator } = await startRemote()
    const run = (line, who = caller) => runJson(`${line} --server ${url}`, who)
    expect(await run('gpio write pump on --yes')).toMatchObject({ success: true })
    expect(await run('stop --latch')).toMatchObject({ code: 'denied', output: 'Stopped: relay0' })
    expect(bench.levels()).toEqual(['low', 'high', 'low'])
    expect(await run('stop --latch', operator)).toMatchObject({ success: true })
    const error = expect.stringContaining('Set CLAW_OPERATOR_TOKEN')
    expect(await run('resume')).toMatchObject({ code: 'denied', error })
    expect(await run('resume', operator)).toMatchObject({ data: { resumed: ['relay0'] } })

    const write = [process.execPath, CLAW, 'gpio', 'write', 'pump', 'on', '--yes']
    const locked = await runClaw(['lock', '--server', url, '--', ...write], caller)
    expect([locked.status, bench.levels().slice(-2)]).toEqual([0, ['high', 'low']])
  })

  it("uses the caller's files, and for a model only those of the caller's policy.files", async () => {
    const files = { 'claw.toml': '[policy]\nfiles = ["out"]', 'out/a.bin': 'a' }
    const { bench, url, caller } = await startRemote(files)
    const image = randomBytes(3_000_001)
    writeFileSync(join(caller.cwd, 'image.bin'), image)
    const before = readdirSync(bench.cwd)
    const copied = await runJson(`copy --from image.bin --to back.bin --server ${url}`, caller)
    expect(readFileSync(copied.output).equals(image)).toBe(true)
    expect(copied.output).toBe(join(caller.cwd, 'back.bin'))
    for (const args of [{ file: 'a' }, { compare: 'a' }, { steps: [{ args: { file: 'a' } }] }]) {
      const job = `call copy ${JSON.stringify({ ...args, background: true })} --server ${url}`
      expect((await runJson(job, caller)).error).toContain('Leave out --background')
    }

    const agent = await connectAgent(['--server', url], caller)
    const copy = (from, to) => agent.callTool({ name: 'copy', arguments: { from, to } })
    expect((await copy('image.bin', 'out/b.bin')).content[0].text).toContain('policy.files')
    expect((await copy('out/a.bin', 'out/b.bin')).isError).toBeFalsy()
    expect(existsSync(join(caller.cwd, 'out/b.bin'))).toBe(true)
    expect(readdirSync(bench.cwd)).toEqual(before)
  })

  it('is never reached by --sim or --twin, and never replaced by the local bench', async () => {
    const { bench, server, url, caller } = await startRemote()
    const local = { ...createPumpBench(), env: { ...caller.env, CLAW_SERVER: url } }
    const write = 'gpio write pump on --for-ms 1 --yes'
    expect((await runJson('i2c scan --sim', local)).output).toContain('0x48')
    await runJson(`${write} --twin --server ${url}`, local)
    expect(bench.levels()).toEqual(['low'])

    server.child.kill()
    await server.status
    expect(await runJson(write, local)).toMatchObject({ code: 'disconnected' })
    expect((await runJson(`${write} --server=`, local)).error).toContain('needs a URL')
    expect((await runJson(`log --server ${url}`, local)).error).toContain('on that machine')
    expect(local.levels()).toEqual([])
  })
})
