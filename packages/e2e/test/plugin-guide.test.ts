import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { createFolder, runClaw } from '@claw/fixtures'
import { createHarness } from '@claw/testkit'
import { expect, onTestFinished, test, vi } from 'vitest'
import { linkPackages, ROOT, runLine } from './project.js'

vi.setConfig({ testTimeout: 120_000 })

const read = (...path) => readFileSync(join(...path), 'utf8')
const page = read(ROOT, 'docs/reference/plugins.md')
const sectionOf = (title) => page.split(/^## /m).find((text) => text.startsWith(`${title}\n`)) ?? ''

/** Each block of code, by the file name in its first line. */
const filesIn = (text): Record<string, string> =>
  Object.fromEntries(
    [...text.matchAll(/^```(?:js|toml)\n((?:\/\/|#) (\S+)\n.*?)^```/gms)].map(([, code, name]) => [
      name,
      code,
    ]),
  )

/** Types each `$` line of a section, and expects what follows it there. */
async function follow(title: string, cwd: string) {
  const sessions = [...sectionOf(title).matchAll(/^```console\n(.*?)^```/gms)]
  const steps = sessions.flatMap(([, session]) => session.split(/^\$ /m).slice(1))
  expect(steps).not.toEqual([])
  for (const step of steps) {
    const [line, ...shown] = step.trimEnd().split('\n')
    const { status, output } = await runLine(line, cwd)
    expect(output).toContain(shown.join('\n').replace(/…$/, ''))
    expect(status === 0, output).toBe(!shown[0]?.startsWith('error:'))
  }
}

const createProject = (title) => linkPackages(createFolder(filesIn(sectionOf(title))))

test.each(['A board in one file', 'A chip driver', 'A new capability'])(
  '"%s" works as shown',
  (title) => follow(title, createProject(title)),
)

test('"A board on a serial port" works as shown', async () => {
  const title = 'A board on a serial port'
  const cwd = createProject(title)
  const meter = spawn(process.execPath, ['fake-meter.mjs'], { cwd })
  onTestFinished(() => void meter.kill())
  const [port] = /tcp:\S+/.exec(await once(meter.stdout, 'data').then(String)) ?? []
  writeFileSync(join(cwd, 'claw.toml'), read(cwd, 'claw.toml').replace(/tcp:[^"]+/, port))
  await follow(title, cwd)
})

test('plugin files import claw packages in a folder where none is installed', async () => {
  const cwd = createFolder(filesIn(sectionOf('A chip driver')))
  const { stdout, stderr } = await runClaw(['sensor', 'read', '--name', 'probe'], { cwd })
  expect([stdout, stderr]).toEqual([expect.stringContaining('temperature_c: 25'), ''])
})

test("the pump's safe state is sent by a later stop, and does not fail a twin", async () => {
  const cwd = createProject('A new capability')
  const place = { cwd, env: { CLAW_HOME: createFolder() } }
  expect((await runClaw(['stop'], place)).status).toBe(0)
  const log = (await runClaw(['log', '--json'], place)).stdout
  expect(log.match(/"pump.set"/g)).toHaveLength(2)
  expect((await runClaw(['stop', '--twin'], place)).stdout).toContain('Stopped: tank')
})

test("a Command of one's own can be declared a read", async () => {
  const cwd = createProject('A new capability')
  const load = async (file) => (await import(pathToFileURL(join(cwd, file)).href)).default
  const { boards } = await load('pump.mjs')
  const harness = await createHarness({ ...(await load('reads-only.mjs')), boards })
  const { inspect } = await harness.create()
  expect(inspect('voltmeter/version', {}).effect).toBe('read')
  expect(inspect('voltmeter/average', {}).effect).toBe('write')
})

test('every block of code has a file name, and so is run', () => {
  const named = page.split(/^## /m).flatMap((section) => Object.keys(filesIn(section)))
  expect(page.match(/^```(js|ts|toml)$/gm)).toHaveLength(named.length)
})

test.each([
  ['A board on a serial port', 'serial-board'],
  ['A chip driver', 'sensor-driver'],
  ['A new capability', 'new-capability'],
])('"%s" has the same code as examples/%s', (title, example) => {
  const [main] = sectionOf(title).split('### Commands of your own')
  for (const [name, code] of Object.entries(filesIn(main))) {
    expect(code).toBe(read(ROOT, 'examples', example, name))
  }
})

test.each([
  ['board', /OUT0.*high/],
  ['driver', /temperature_c: 21.5/],
  ['capability', /Channel 1 set to 50 %/],
])('a new %s compiles, passes its tests and runs', async (kind, answer) => {
  const parent = createFolder()
  const { stdout } = await runClaw(['plugin', 'new', 'my-part', '--kind', kind], { cwd: parent })
  const [enter, install, ...steps] = stdout.match(/(?<=^ {2}).+/gm) ?? []
  expect([enter, install]).toEqual(['cd my-part', expect.stringContaining('add.mjs" --dev core')])
  const cwd = linkPackages(join(parent, 'my-part'))
  const { status, output } = await runLine(steps.join(' && '), cwd)
  expect(status, output).toBe(0)
  expect(output).toMatch(/pass [1-9]/)
  expect(output).toMatch(answer)
})

test('an unknown kind is refused with the choices', async () => {
  const { status, stderr } = await runClaw(['plugin', 'new', 'x', '--kind', 'sensor'])
  expect([status, stderr]).toEqual([2, expect.stringContaining('board, driver, capability')])
})
