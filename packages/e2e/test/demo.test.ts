import { readdirSync } from 'node:fs'
import { createFolder, runClaw } from '@claw/fixtures'
import { expect, test } from 'vitest'

const SCREEN = { rows: 24, columns: 80 }

test('the demo shows a bring-up, a refusal and a trip in under a screen and a half', async () => {
  const { status, stdout } = await runClaw(['demo'])
  expect(status).toBe(0)
  expect(stdout).toMatch(
    /Found: 0x48.*bme280.*0x50 is denied.*set high.*reads 0.*interlock "overheat".*claw ui --sim/s,
  )
  const rows = stdout
    .trimEnd()
    .split('\n')
    .reduce((sum, { length }) => sum + (Math.ceil(length / SCREEN.columns) || 1), 0)
  expect(rows).toBeLessThan(1.5 * SCREEN.rows)
})

test("it ignores the user's config, policy and switches, and leaves no latch or file", async () => {
  const home = createFolder({ 'policy.toml': '[policy]\naccess = "none"' })
  const [cwd, TMPDIR] = [createFolder({ 'claw.toml': 'not toml' }), createFolder()]
  const env = { CLAW_HOME: home, CLAW_TOOLS_I2C_ENABLED: 'false', TMPDIR }
  const { stdout } = await runClaw(['demo', '--json'], { cwd, env })
  const outcomes = JSON.parse(stdout).data.steps.map(({ result }) => result.code ?? 'ok')
  expect(outcomes).toEqual(['ok', 'ok', 'denied', 'ok', 'ok', 'denied'])
  expect([readdirSync(home), readdirSync(TMPDIR)]).toEqual([['policy.toml'], []])
})
