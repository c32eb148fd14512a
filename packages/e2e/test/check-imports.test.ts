import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { createFolder } from '@claw/fixtures'
import { expect, test } from 'vitest'

const SCRIPT = fileURLToPath(new URL('../../../scripts/check-imports.js', import.meta.url))

test('the check of imports names each one that runs the wrong way', () => {
  const root = createFolder({
    'apps/.keep': '',
    'packages/core/package.json': '{}',
    'packages/core/src/a.ts': "import '../../tools/src/b.js'\nimport 'node:fs'\nimport 'left-pad'",
    'packages/tools/package.json': '{ "peerDependencies": { "@claw/core": "*" } }',
    'packages/tools/src/b.ts': "import '@claw/core'\nconst board = '@claw/uno'",
    'packages/tools/src/b.test.ts': "import '@claw/runtime'",
    'boards/uno/package.json': '{ "dependencies": { "@claw/mcp": "*" } }',
    'boards/uno/src/c.ts': "await import('@claw/runtime')",
  })
  const { status, stderr } = spawnSync(process.execPath, [SCRIPT, root], { encoding: 'utf8' })
  expect(stderr.trim().split('\n')).toEqual([
    'packages/core/src/a.ts reaches outside its package: ../../tools/src/b.js',
    'packages/core/src/a.ts imports left-pad, which is not a dependency in its package.json.',
    'packages/tools/src/b.ts names the board @claw/uno.',
    'boards/uno may not depend on @claw/mcp.',
    'boards/uno must have @claw/core as a peer dependency.',
    'boards/uno/src/c.ts may not import @claw/runtime.',
  ])
  expect(status).toBe(1)
})

test('the check of imports refuses a cycle, even one of types or across packages', () => {
  const board = (other) =>
    JSON.stringify({ peerDependencies: { '@claw/core': '*', [`@claw/${other}`]: '*' } })
  const root = createFolder({
    'apps/.keep': '',
    'packages/core/package.json': '{}',
    'packages/core/src/a.ts': "import './b.js'\nimport './c.js'",
    'packages/core/src/b.ts': "import type { A } from './a.js'\nimport './c.js'",
    'packages/core/src/c.ts': '',
    'boards/due/package.json': board('uno'),
    'boards/due/src/index.ts': "export * from '@claw/uno'",
    'boards/uno/package.json': board('due'),
    'boards/uno/src/index.ts': "await import('@claw/due')",
  })
  const { status, stderr } = spawnSync(process.execPath, [SCRIPT, root], { encoding: 'utf8' })
  expect(stderr.trim().split('\n')).toEqual([
    'Import cycle: packages/core/src/a.ts -> packages/core/src/b.ts -> packages/core/src/a.ts',
    'Import cycle: boards/due/src/index.ts -> boards/uno/src/index.ts -> boards/due/src/index.ts',
  ])
  expect(status).toBe(1)
})
