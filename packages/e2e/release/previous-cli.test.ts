import { spawn } from 'node:child_process'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { beforeAll, expect, it, onTestFinished } from 'vitest'
import { root } from '../../../scripts/public-packages.js'
import { COMMIT } from '../released/index.js'
import { createShell } from './shell.js'

const CONFIG = `plugins = ["@claw/sim", "@claw/chips"]
[[peripherals.devices]]
name = "greenhouse"
board_type = "sim"
pins.pump = { pin = 7, safe = "off" }
[[policy.rules]]
pins = [5]
access = "read"`

const repositories = { '0.1.0': createFolder(), today: String(process.env.REPOSITORY) }
const commandOf = (version) => join(repositories[version], 'apps/cli/bin/claw.js')

beforeAll(() =>
  createShell(repositories['0.1.0'], { SOURCE: root }).sh(`
    git -C "$SOURCE" archive ${COMMIT} | tar -x
    npm run -s setup -- --ignore-scripts
    npm exec -- node scripts/turbo.js build --filter @claw/cli`),
)

// The second is an upgrade made while a server runs: it must still be possible to stop the bench.
it.each([
  ['0.1.0', 'today'],
  ['today', '0.1.0'],
])('the CLI of %s joins the server of %s', async (client, server) => {
  const { folder, env, sh } = createShell(createFolder({ 'claw.toml': CONFIG }), {
    CLAW_HOME: createFolder(),
    CLIENT: commandOf(client),
  })
  const serving = spawn(process.execPath, [commandOf(server), 'serve'], { cwd: folder, env })
  onTestFinished(() => void serving.kill())
  let said = ''
  for (const stream of [serving.stdout, serving.stderr]) stream.on('data', (text) => (said += text))
  await expect.poll(() => said, { timeout: 60_000 }).toContain('Serving at')
  const claw = async (line) => JSON.parse(await sh(`node "$CLIENT" ${line} --json || true`))

  // Each start of the simulator is fresh, so only the server can keep a level between commands.
  expect(await claw('gpio write pump on --yes')).toMatchObject({ success: true })
  expect(await claw('gpio read pump')).toMatchObject({ data: { value: 1 } })
  expect(await claw('stop')).toMatchObject({ data: { stopped: ['greenhouse'] } })
  expect(await claw('gpio read pump')).toMatchObject({ data: { value: 0 } })

  const scan = await claw('i2c scan')
  expect(scan.output).toContain('0x48')
  expect(scan.data).toMatchObject({ addresses: [0x48, 0x50, 0x68, 0x76], busy: [] })
  expect(await claw('gpio write 5 high --yes')).toMatchObject({ code: 'denied' })
  expect(await claw('gpio write 13 high')).toMatchObject({ code: 'confirmation_required' })
  const { tools } = (await claw('tools')).data
  expect(tools).toContainEqual(expect.objectContaining({ name: 'gpio_read', canWrite: false }))
  expect(tools).toContainEqual(expect.objectContaining({ name: 'gpio_write', canWrite: true }))

  // A typed path may be outside the folders that policy allows.
  const dump = join(createFolder(), 'dump.bin')
  const read = await claw(`memory read --chip 24c32 --addr 0x50 --len 16 --file "${dump}" --yes`)
  expect(read).toMatchObject({ data: { file: dump, len: 16 } })
})
