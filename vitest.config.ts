import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { defineConfig } from 'vitest/config'

const sources = ['packages', 'boards'].flatMap((group) =>
  readdirSync(join(import.meta.dirname, group)).map((name) => ({
    find: new RegExp(`^@claw/${name}$`),
    replacement: join(import.meta.dirname, group, name, 'src/index.ts'),
  })),
)

export default defineConfig({
  // Imports reach the source, so a unit test needs no build. Spawned programs run the build.
  resolve: { alias: sources },
  test: {
    include: [
      '{packages,boards,apps}/*/{src,test}/**/*.test.ts',
      'packages/e2e/hardware/rig-or-twin.test.ts',
    ],
    env: { TEST_ON_TWIN: '1' },
    setupFiles: ['packages/fixtures/src/setup.ts'],
    maxWorkers: 3,
    // A new process for each file would add a minute. No test replaces a module.
    isolate: false,
    testTimeout: 30_000,
    hookTimeout: 60_000,
  },
})
