import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder, runClaw } from '@claw/fixtures'
import { expect, test } from 'vitest'
import { connectAgent, runJson, startServer } from './mcp-process.js'

const GUIDE = readFileSync(join(import.meta.dirname, '../../../docs/guides/soak-test.md'), 'utf8')
const PATIENT = { timeout: 30_000 }

const blocks = (language) =>
  [...GUIDE.matchAll(/^```(\w*)\n(.*?)^```$/gms)]
    .filter((match) => match[1] === language)
    .map((match) => match[2])

test('the soak test guide works as written, on the twin', { timeout: 120_000 }, async () => {
  const cwd = createFolder({ 'claw.toml': blocks('toml')[0] })
  const place = { cwd, env: { CLAW_HOME: createFolder() } }
  const who = async () => (await runClaw(['who', '--twin'], place)).stdout
  await startServer('--twin', place)
  await expect.poll(who, PATIENT).toMatch(/overheat +ok +temperature_c/)

  const [watchArgs, batchArgs] = blocks('json').map((block) => JSON.parse(block))
  const evening = await connectAgent(['--twin'], place)
  const watch = await evening.callTool({ name: 'watch_start', arguments: watchArgs })
  const batch = await evening.callTool({ name: 'batch', arguments: batchArgs })
  await evening.close()
  await expect.poll(who, PATIENT).toMatch(/relays +GP15 +high/)
  const csv = () => readFileSync(join(cwd, 'soak.csv'), 'utf8')
  await expect.poll(csv, PATIENT).toMatch(/^time,temperature_c,error\n(.*Z,[\d.]+,\n){2}/)

  const run = (line) => runJson(`${line} --twin`, place)
  const [watching, cycling] = [watch, batch].map((result) => result.structuredContent.job)
  const progress = { total: 600 }
  expect((await run(`job status ${cycling}`)).data).toMatchObject({ state: 'running', progress })
  await run('stop relays --latch')
  const ended = await run(`job status ${cycling} --wait-ms 30s`)
  expect(ended.output).toMatch(/Round \d+ of 600/)
  expect((await run(`job cancel ${watching}`)).data.values.temperature_c.count).toBeGreaterThan(1)
  expect((await run('resume')).data.resumed).toEqual(['relays'])
})
