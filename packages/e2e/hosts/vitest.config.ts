import { defineConfig } from 'vitest/config'
import hardware from '../hardware/vitest.config.js'

export default defineConfig({
  ...hardware,
  test: {
    ...hardware.test,
    include: ['packages/e2e/hosts/*.test.ts'],
    // `run` has done the set-up, while there was still a network.
    globalSetup: [],
  },
})
