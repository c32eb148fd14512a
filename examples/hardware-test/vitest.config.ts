import { defineConfig } from 'vitest/config'

// There is one bench, so test files take turns.
export default defineConfig({ test: { fileParallelism: false, testTimeout: 30_000 } })
