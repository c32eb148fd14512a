import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { copyExample, ROOT, runLine } from './project.js'
import { serveTwin } from './served-twin.js'

vi.setConfig({ testTimeout: 120_000 })

const read = (path) => readFileSync(join(ROOT, path), 'utf8')

test.each(['sensor-driver', 'serial-board', 'new-capability'])(
  '%s passes its tests',
  async (name) => {
    const { status, output } = await runLine('npm test', copyExample(name))
    expect(status, output).toBe(0)
    expect(output).toMatch(/pass [1-9]/)
  },
)

test('hardware-test passes on a twin', async () => {
  const { status, output } = await runLine('npm test', copyExample('hardware-test'))
  expect(status, output).toBe(0)
  expect(output).toContain('3 passed (3)')
})

test('under claw lock, hardware-test uses the locked bench', async () => {
  const cwd = copyExample('hardware-test')
  const line = 'claw lock --wait 10m -- npm test'
  const { status, output } = await runLine(line, cwd, await serveTwin(cwd))
  expect(status, output).toBe(0)
  expect(output).toContain('2 passed | 1 skipped (3)')
})

test('under claw lock --twin, hardware-test joins that twin', async () => {
  const { status, output } = await runLine(
    'claw lock --twin -- npm test',
    copyExample('hardware-test'),
  )
  expect(status, output).toBe(0)
  expect(output).toContain('2 passed | 1 skipped (3)')
})

test('the README lists every example', () => {
  const listed = [...read('examples/README.md').matchAll(/^\| \[`(.*?)`/gm)].map(([, name]) => name)
  expect(readdirSync(join(ROOT, 'examples')).sort()).toEqual([...listed, 'README.md'].sort())
})

test("the guide's code is taken from the examples", () => {
  const sources = {
    ts: read('examples/hardware-test/heater.test.ts'),
    python: read('examples/pytest-client/test_heater.py'),
  }
  const blocks = [...read('docs/guides/hardware-tests.md').matchAll(/```(ts|python)\n(.*?)```/gs)]
  expect(blocks).not.toEqual([])
  for (const [, language, code] of blocks) expect(sources[language]).toContain(code)
})
