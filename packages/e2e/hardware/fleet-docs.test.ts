import { copyFileSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import sim from '@claw/sim'
import { expect, test } from 'vitest'
import { start, startFleet } from '../fleet/index.js'

const ROOT = join(import.meta.dirname, '../../..')

test.each(['docs/reference/fleet.md', 'packages/fleet/README.md'])(
  'the script in %s scans a bench',
  async (page) => {
    const fleet = await startFleet(['pi1'], { users: ['ci'] })
    await fleet.addBench('pi1', { labels: { board: 'nucleo' }, only: [sim] })
    const [, script] = readFileSync(join(ROOT, page), 'utf8').match(/^```js\n(.*?)^```/ms)
    const cwd = createFolder({ 'script.mjs': script.replace('nats://hub:4222', fleet.nats) })
    symlinkSync(join(ROOT, 'packages/e2e/node_modules'), join(cwd, 'node_modules'))
    copyFileSync(fleet.login('ci').creds, join(cwd, 'ci.nk'))

    const run = start([process.execPath, 'script.mjs'], { cwd, env: { CLAW_NATS_CREDS: 'ci.nk' } })
    await run.shows('0x76')
    expect(await run.status).toBe(0)
  },
)
