import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { publicPackages } from '../../../scripts/public-packages.js'
import { expectFilePlugin, FOUND } from './first-run.js'
import { createNewUser } from './shell.js'

/** Stands in for the registry of the @claw scope, and has nothing. */
const asked: string[] = []
const registry = createServer((request, response) => {
  asked.push(String(request.url))
  response.writeHead(404).end()
}).listen(0, '127.0.0.1')
await once(registry, 'listening')
afterAll(() => void registry.close())

function createProject() {
  const user = createNewUser()
  const { port } = registry.address()
  writeFileSync(join(user.folder, '.npmrc'), `@claw:registry=http://127.0.0.1:${port}/\n`)
  writeFileSync(join(user.folder, 'package.json'), '{ "private": true, "type": "module" }')
  return user
}

const NO_DEVICES = 'plugins = ["@claw/pico"]\n[peripherals]\nenable = false\n'

describe.each(['npm', 'pnpm', 'yarn', 'bun'])('under %s', (manager) => {
  const user = createProject()
  // Yarn 1 has a registry of its own, and reads npm's only when told to.
  const sh = (line) => user.sh(`export YARN_REGISTRY=$(npm config get registry); ${line}`)
  beforeAll(() => sh(`${manager} add "$REPOSITORY"/release/claw-cli-*.tgz`))

  test("the CLI's tarball works by itself", async () => {
    expect(await sh('claw i2c scan --sim')).toContain(FOUND)
    await expectFilePlugin(user)
    expect(asked).toEqual([])
  })

  test('one command adds a board with all that it needs', async () => {
    await sh('node "$REPOSITORY"/release/add.mjs pico')
    writeFileSync(join(user.folder, 'claw.toml'), NO_DEVICES)
    const { plugins } = JSON.parse(await sh('claw plugins --json')).data
    expect(plugins).toMatchObject([{ name: '@claw/pico', status: 'loaded' }])
    expect(await sh('ls *lock*')).toMatch(new RegExp(`^${manager.replace(/^npm/, 'package')}\\S+$`))
    expect(asked).toEqual([])
  })
})

test("every library's types check under bundler resolution, with no skipLibCheck", async () => {
  const { folder, sh } = createProject()
  const names = publicPackages
    .filter(({ manifest }) => manifest.exports['.'])
    .map(({ manifest }) => manifest.name)
  const compilerOptions = {
    module: 'esnext',
    moduleResolution: 'bundler',
    target: 'es2023',
    strict: true,
    noEmit: true,
  }
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }))
  const imports = names.map((name, index) => `export * as p${index} from '${name}'\n`)
  writeFileSync(join(folder, 'index.ts'), imports.join(''))
  await sh(`export npm_config_ignore_scripts=true
    npm install typescript@5.9.3 @types/node@20
    node "$REPOSITORY"/release/add.mjs ${names.join(' ')}`)
  expect(await sh('tsc || true')).toBe('')
})
