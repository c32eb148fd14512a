import { readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { publicPackages, root } from '../../../scripts/public-packages.js'

const rootManifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))

test.each(['dependencies', 'optionalDependencies'])(
  "the root's package.json repeats the packages' third-party %s, for an install from git",
  (field) => {
    const wanted = publicPackages
      .flatMap(({ manifest }) => Object.entries(manifest[field] ?? {}))
      .filter(([name]) => !name.startsWith('@claw/'))
    const lines = (entries) => new Set(entries.map((entry) => entry.join(' ')))
    expect(lines(Object.entries(rootManifest[field]))).toEqual(lines(wanted))
  },
)

test('add.mjs pins @hono/node-server to the range of the manifests', () => {
  const script = readFileSync(join(root, 'scripts/add.js'), 'utf8')
  const [, range] = /'@hono\/node-server': '(.+?)'/.exec(script)
  expect(range).toBe(rootManifest.dependencies['@hono/node-server'])
})

test.each(publicPackages)('$manifest.name is fit to be released', ({ folder, manifest }) => {
  const { license, engines } = rootManifest
  expect(manifest).toMatchObject({ name: `@claw/${basename(folder)}`, license, engines })
  expect(manifest.version).toBe(publicPackages[0].manifest.version)
  if (basename(dirname(folder)) === 'boards') expect(manifest.keywords).toContain('claw-plugin')
  // A caret would put each minor release out of range, and changesets would answer with a major one.
  for (const range of Object.values(manifest.peerDependencies ?? {})) {
    expect(range).toMatch(/^workspace:>=\S+ <\d+\.0\.0$/)
  }
})

test('the CLI depends on each library that the packages in its bundle load', () => {
  const dependenciesOf = (name) =>
    publicPackages.find(({ manifest }) => manifest.name === name).manifest.dependencies ?? {}
  const librariesOf = (name) =>
    Object.entries(dependenciesOf(name)).flatMap((entry) =>
      entry[0].startsWith('@claw/') ? librariesOf(entry[0]) : [entry],
    )
  expect(Object.entries(dependenciesOf('@claw/cli'))).toEqual(
    expect.arrayContaining(librariesOf('@claw/cli')),
  )
})
