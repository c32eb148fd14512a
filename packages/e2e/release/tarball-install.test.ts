import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import {
  CLI_TARBALLS,
  expectAnswer,
  expectEveryPlugin,
  expectFilePlugin,
  expectPage,
  testFirstRun,
} from './first-run.js'
import { createNewUser } from './shell.js'

describe('the CLI and @claw/serial, installed with no working compiler', () => {
  const user = createNewUser({ CC: 'false', CXX: 'false', MAKE: 'false' })
  beforeAll(() => user.sh(`npm install ${CLI_TARBALLS} "$REPOSITORY"/release/claw-serial-*.tgz`))

  testFirstRun(user)

  test('it brings no other board, no agent and no addon that has to be compiled', () => {
    const { packages } = JSON.parse(readFileSync(join(user.folder, 'package-lock.json'), 'utf8'))
    const names = Object.keys(packages).map((path) => path.split('node_modules/').at(-1))
    expect(names.filter((name) => name.startsWith('@claw/')).join(' ')).toBe(
      '@claw/chips @claw/cli @claw/core @claw/mcp @claw/posix @claw/runtime @claw/serial @claw/sim @claw/tools',
    )
    expect(names.filter((name) => ['ai', 'i2c-bus', 'spi-device'].includes(name))).toEqual([])
    const files = readdirSync(user.folder, { recursive: true })
    expect(files.filter((file) => file.includes('build/Release'))).toEqual([])
  })

  test('claw ask says how to install the agent, and then works', async () => {
    const { code, error } = JSON.parse(await user.sh('claw ask scan --sim --json || true'))
    expect(code).toBe('unsupported')
    await user.sh(`ln -s "$REPOSITORY"/release; ${/node .*/.exec(error)[0]}`)
    await expectAnswer(user)
  })

  test('claw ui says how to install the page, and then works', async () => {
    const { code, error } = JSON.parse(await user.sh('claw ui --sim --json || true'))
    expect(code).toBe('unsupported')
    await user.sh(`[ -e release ] || ln -s "$REPOSITORY"/release; ${/node .*/.exec(error)[0]}`)
    await expectPage(user)
  })
})

describe('every tarball, installed globally', () => {
  const { folder: prefix, env } = createNewUser()
  const user = createNewUser({ npm_config_prefix: prefix, PATH: `${prefix}/bin:${env.PATH}` })
  beforeAll(() => user.sh('npm install --global "$REPOSITORY"/release/*.tgz'))

  test('every plugin loads', () => expectEveryPlugin(user))

  test('a file plugin imports @claw/core', () => expectFilePlugin(user))

  test('claw ask works', () => expectAnswer(user))

  test('claw ui works', () => expectPage(user))
})
