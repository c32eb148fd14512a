import { join } from 'node:path'
import { defineConfig } from 'vitest/config'
import base from '../../../vitest.config.js'

export default defineConfig({
  ...base,
  root: join(import.meta.dirname, '../../..'),
  test: {
    ...base.test,
    isolate: true,
    include: ['packages/e2e/release/*.test.ts'],
    globalSetup: ['packages/e2e/release/global-setup.ts'],
    maxWorkers: 2,
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
})
