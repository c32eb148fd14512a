import { readdirSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { createNewUser, createShell } from './shell.js'
import { listTarball, release, tarballs } from './tarballs.js'

const { sh } = createNewUser()

/** The files that a package opens by path, which no import would miss. */
const ASSETS = {
  '@claw/cli': ['template/gitignore', 'template/board/src/index.test.ts'],
  '@claw/datasheet': ['dist/extraction-process.js', 'dist/extraction-worker.js'],
  '@claw/nucleo-f401re': [expect.stringMatching(/^firmware\/.*\.(bin|hex)$/)],
  '@claw/pico': ['firmware/main.py'],
  '@claw/ui': ['dist/page/index.html', 'dist/page/third-party.md'],
}

test('release/ holds one tarball for each public package, and no older one', () => {
  const files = [...tarballs.map(({ file }) => file), 'add.mjs', 'packages.json']
  expect(readdirSync(release).sort()).toEqual(files.sort())
})

describe.each(tarballs)('$name', ({ name, file }) => {
  test('it has its licence, README and assets, and nothing stale', async () => {
    const files = await listTarball(file)
    for (const wanted of ['LICENSE', 'README.md', ...(ASSETS[name] ?? [])]) {
      expect(files).toContainEqual(wanted)
    }
    expect(files.filter((path) => /^dist\/.*(stale|\.test)\.|__pycache__/.test(path))).toEqual([])
  })

  test('publint has nothing to say', async () => {
    expect(await sh(`publint run --strict --level warning "${release}/${file}"`)).toContain(
      'All good',
    )
  })

  test('attw finds its types right for ES modules', async () => {
    const flags = '--profile esm-only --no-definitely-typed --format ascii --no-color'
    expect(await sh(`attw ${flags} "${release}/${file}"`)).toMatch(/node16 \(from ESM\)\W+🟢/u)
  })
})

test('the check of the API reports fails at a new export, until they are updated', async () => {
  const repository = createShell(String(process.env.REPOSITORY))
  await repository.sh('echo "export declare const added: 1" >> packages/posix/dist/index.d.ts')
  await expect(repository.sh('node scripts/api-reports.js')).rejects.toThrow(
    'packages/posix/posix.api.md is out of date',
  )
  await repository.sh('node scripts/api-reports.js --update && node scripts/api-reports.js')
  expect(await repository.sh('cat packages/posix/posix.api.md')).toContain('export const added: 1')
})
