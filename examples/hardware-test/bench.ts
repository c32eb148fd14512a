import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join as joinPath } from 'node:path'
import { join } from '@claw/mcp'
import { boot } from '@claw/runtime'
import { onTestFinished } from 'vitest'

/** `claw lock` sets CLAW_LOCK. Without it, no test touches hardware. */
export const isLocked = Boolean(process.env.CLAW_LOCK)

/** The bench for one test. The test's outputs are turned off when it ends, even if it fails. */
export function openBench() {
  return isLocked ? joinLockedBench() : bootTwin()
}

async function joinLockedBench() {
  const claw = await join()
  if (!claw) throw new Error('CLAW_LOCK is set, but that lock has ended.')
  onTestFinished(async () => {
    const stop = await claw.call('device_stop')
    await claw.close()
    if (!stop.success) throw new Error(stop.error)
  })
  return claw
}

async function bootTwin() {
  // A tripped interlock is remembered in claw's home, so each test gets a new one.
  const CLAW_HOME = mkdtempSync(joinPath(tmpdir(), 'twin-'))
  const claw = await boot('claw.toml', { twin: true, env: { CLAW_HOME } })
  onTestFinished(() => claw.close().finally(() => rmSync(CLAW_HOME, { recursive: true })))
  return claw
}
