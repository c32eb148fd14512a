import { defineConfig } from 'vitest/config'
import root from '../../../vitest.config.js'

export default defineConfig({
  ...root,
  test: {
    ...root.test,
    isolate: true,
    include: ['packages/e2e/ui/*.test.ts'],
    maxWorkers: 2,
    testTimeout: 120_000,
    expect: { poll: { timeout: 30_000 } },
  },
})
