import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import {
  expectAnswer,
  expectEveryPlugin,
  expectFilePlugin,
  expectPage,
  testFirstRun,
} from './first-run.js'
import { createNewUser } from './shell.js'
import { listTarball, tarballs } from './tarballs.js'

const user = createNewUser()
beforeAll(() => user.sh('npm install "git+file://$REPOSITORY"'))

testFirstRun(user)

test('every plugin loads', () => expectEveryPlugin(user))

test('a file plugin imports @claw/core', () => expectFilePlugin(user))

test('claw ask works', () => expectAnswer(user))

test('claw ui works', () => expectPage(user))

/** npm has no lock file here, so it may build the page with newer libraries, and other hashes. */
const withoutHash = (path) => path.replace(/^(dist\/page\/assets\/.+)-[\w-]{8}(\.\w+)$/, '$1$2')

test.each(tarballs)('it has all that the tarball of $name needs to run', async ({ name, file }) => {
  const installed = join(user.folder, 'node_modules/claw-monorepo/dist/node_modules', name)
  const needed = (await listTarball(file)).filter(
    (path) => !/\.d\.ts$|^dist\/node_modules|^(README|LICENSE|CHANGELOG)/.test(path),
  )
  const present = readdirSync(installed, { recursive: true }).map(withoutHash)
  expect(needed.filter((path) => !present.includes(withoutHash(path)))).toEqual([])
})
