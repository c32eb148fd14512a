import { join } from 'node:path'
import { defineConfig } from 'vitest/config'
import type { Reporter } from 'vitest/node'
import base from '../../../vitest.config.js'

/** Under CI, a test that did not run has not passed. */
const failOnSkip: Reporter = {
  onTestCaseResult(test) {
    if (test.result().state !== 'skipped') return
    console.error(`Skipped, which under CI is a failure: ${test.fullName}`)
    process.exitCode = 1
  },
}

export default defineConfig({
  ...base,
  root: join(import.meta.dirname, '../../..'),
  test: {
    ...base.test,
    isolate: true,
    include: ['packages/e2e/hardware/*.test.ts'],
    env: {},
    globalSetup: ['packages/e2e/rig/global-setup.ts'],
    reporters: process.env.CI ? ['default', failOnSkip] : ['default'],
    // Each file runs an emulator, which fills a core.
    maxWorkers: 2,
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 120_000, interval: 200 } },
  },
})
