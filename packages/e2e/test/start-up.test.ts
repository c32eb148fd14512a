import { spawnSync } from 'node:child_process'
import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { CLAW, createFolder, runClaw, startMcp } from '@claw/fixtures'
import { describe, expect, test } from 'vitest'

test('a scan loads none of the slow parts of Node that it does not use', async () => {
  const cwd = createFolder({
    'list.cjs': `process.on('exit', () => console.error(process.moduleLoadList.join('\\n')))`,
  })
  const env = { NODE_OPTIONS: '--require ./list.cjs' }
  const { stderr } = await runClaw(['i2c', 'scan', '--sim'], { cwd, env })
  const loaded = stderr.split('\n').map((line) => line.replace('NativeModule ', ''))
  expect(loaded).toContain('fs')
  for (const slow of ['crypto', 'child_process', 'http']) expect(loaded).not.toContain(slow)
})

test("the simulated bench's tool list is at most 20 KB", async () => {
  const { client } = await startMcp(['--sim'])
  const list = await client.listTools()
  await client.close()
  expect(Buffer.byteLength(JSON.stringify(list))).toBeLessThanOrEqual(20_000)
})

describe('the code cache', () => {
  const bundleOf = (word) =>
    `require('../bin/import.js')('node:os').then(() => process.stdout.write('${word}'))`

  /** claw's launcher, with a small bundle in place of the real one. */
  function install(files = {}) {
    const folder = createFolder({ 'dist/main.cjs': bundleOf('first'), ...files })
    cpSync(dirname(CLAW), join(folder, 'bin'), { recursive: true })
    const caches = join(folder, 'node_modules/.cache/claw')
    return {
      folder,
      caches,
      cache: () => join(caches, readdirSync(caches)[0]),
      run(flags = []) {
        const words = [...flags, join(folder, 'bin/claw.js'), 'scan']
        const { stdout, stderr } = spawnSync(process.execPath, words, { env: {} })
        return `${stdout}${stderr}`
      },
    }
  }

  test('is written once, and its code can still import', () => {
    const { run, cache } = install()
    expect(run()).toBe('first')
    const { ino } = statSync(cache())
    expect(run()).toBe('first')
    expect(statSync(cache()).ino).toBe(ino)
  })

  test('is not used for another build of the same length', () => {
    const { run, folder } = install()
    run()
    writeFileSync(join(folder, 'dist/main.cjs'), bundleOf('other'))
    expect(run()).toBe('other')
  })

  test('is not used if it is damaged or empty', () => {
    const { run, cache } = install()
    run()
    writeFileSync(cache(), readFileSync(cache(), 'latin1').replace('first', 'wrong'), 'latin1')
    expect(run()).toBe('first')
    writeFileSync(cache(), '')
    expect(run()).toBe('first')
  })

  test('need not be writable', () => {
    expect(install({ node_modules: 'a file' }).run()).toBe('first')
  })

  test("is not written under V8's flags", () => {
    const { run, caches } = install()
    expect(run(['--no-opt'])).toBe('first')
    expect(existsSync(caches)).toBe(false)
  })
})
