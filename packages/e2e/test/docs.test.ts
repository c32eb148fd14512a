import { execFile, execFileSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { promisify } from 'node:util'
import chips from '@claw/chips'
import { CLAW, createFolder, runClaw } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import sim from '@claw/sim'
import { expect, test } from 'vitest'
import { createProgram, takeGlobalFlags } from '../../../apps/cli/src/program.js'
import { parseToolCommand } from '../../../apps/cli/src/tool-command.js'
import { findFamily } from '../../../apps/cli/src/tool-names.js'
import { publicPackages } from '../../../scripts/public-packages.js'
import { everyTool } from './every-tool.js'

const ROOT = join(import.meta.dirname, '../../..')
const FENCED = /^ *```(\w*)\n(.*?)^ *```$/gms
const LOCAL_LINK = /\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g
/** These wait for a person, a model or a client. Their own tests run them. */
const WAITS = /^(ask|serve|ui|monitor|mcp(?! --print-config))|--hold|--watch(?!.*--readings)/
/** Their examples need a server, or each other. The tests of each page's feature run them. */
const RUN_ELSEWHERE = [
  'js in docs/reference/fleet.md',
  'js in packages/fleet/README.md',
  'js in docs/reference/agent.md',
  'js in docs/reference/plugins.md',
  'toml in docs/reference/plugins.md',
  'toml in docs/reference/registers.md',
]

const read = (page) => readFileSync(join(ROOT, page), 'utf8')
const within = (folder, options?) =>
  readdirSync(join(ROOT, folder), options).map((name) => join(folder, name))

const pages = [
  'README.md',
  'CONTRIBUTING.md',
  'examples/README.md',
  ...within('docs', { recursive: true }),
  ...['packages', 'boards', 'apps'].flatMap((group) =>
    within(group).map((folder) => join(folder, 'README.md')),
  ),
].filter((page) => page.endsWith('.md') && existsSync(join(ROOT, page)))

const blocks = (language) =>
  pages
    .filter((page) => !RUN_ELSEWHERE.includes(`${language} in ${page}`))
    .flatMap((page) =>
      [...read(page).matchAll(FENCED)]
        .filter((match) => match[1] === language)
        .map((match) => ({ page, code: match[2] })),
    )

const lines = blocks('sh').flatMap(({ code }) => [
  ...code.matchAll(/^(?:npx )?claw (.*?) *(?:$| [#|>] )/gm),
])
const commands = [...new Set(lines.map((match) => match[1]))]
const toWords = (line) =>
  String(execFileSync('sh', ['-c', `printf '%s\\n' ${line}`]))
    .trim()
    .split('\n')

const claw = await boot(everyTool)
const tools = claw.tools()
await claw.close()

test.concurrent.for(commands.filter((line) => line.includes('--sim') && !WAITS.test(line)))(
  'claw %s works',
  async (line, { expect }) => {
    const { status, stderr } = await runClaw(toWords(line))
    expect(status, stderr).toBe(0)
  },
)

test.each(commands.filter((line) => findFamily(line.split(' ')[0], tools).length > 0))(
  'claw %s names a tool and its flags',
  (line) => {
    const program = createProgram()
    expect(parseToolCommand(program, takeGlobalFlags(program, toWords(line)), tools)).toBeDefined()
  },
)

test.concurrent.for(blocks('js'))('the script in $page runs', async ({ code }, { expect }) => {
  const cwd = createFolder({ 'claw.toml': 'plugins = ["@claw/sim"]', 'script.mjs': code })
  symlinkSync(join(ROOT, 'packages/e2e/node_modules'), join(cwd, 'node_modules'))
  const { stderr } = await promisify(execFile)(process.execPath, ['script.mjs'], { cwd })
  expect(stderr).toBe('')
})

// Booting opens no device, so the ports that these name are left alone.
test.each(blocks('toml'))('a config in $page loads', async ({ code }) => {
  const only = /^plugins|board_type/m.test(code) ? undefined : [sim, chips]
  const cwd = createFolder({ 'claw.toml': code })
  const claw = await boot(undefined, { cwd, only, install: CLAW })
  await claw.close()
  expect(claw.plugins().filter(({ status }) => status === 'failed')).toEqual([])
})

/** As GitHub names a heading. */
const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )

const linksOf = (page) =>
  [...read(page).replace(FENCED, '').matchAll(LOCAL_LINK)].map(([, path, anchor]) => ({
    target: path ? join(dirname(page), path) : page,
    anchor,
  }))

test.each(pages)('the links in %s lead somewhere', (page) => {
  const broken = linksOf(page).filter(
    ({ target, anchor }) =>
      !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  )
  expect(broken).toEqual([])
})

test('the README or docs/README.md lists every page', () => {
  const listed = ['README.md', 'docs/README.md'].flatMap((page) =>
    linksOf(page).map(({ target }) => target),
  )
  expect(pages.filter((page) => page.startsWith('docs') && !listed.includes(page))).toEqual([])
})

// A tarball holds only its own package's files, so such a link would be dead once installed.
test.each(publicPackages.map(({ folder }) => relative(ROOT, folder)))(
  'the README of %s names pages outside its package, and does not link to them',
  (folder) => {
    const { files } = JSON.parse(read(join(folder, 'package.json')))
    const packed = [...files, 'README.md'].map((file) => join(folder, file))
    const dead = linksOf(join(folder, 'README.md')).filter(
      ({ target }) => !packed.some((path) => `${target}/`.startsWith(`${path}/`)),
    )
    expect(dead.map(({ target }) => target)).toEqual([])
  },
)

test('what the README shows of the demo is what it prints', async () => {
  const [{ code }] = blocks('console').filter(({ page }) => page === 'README.md')
  const { status, stdout } = await runClaw(['demo'])
  expect(status).toBe(0)
  for (const excerpt of code.split('…')) expect(stdout).toContain(excerpt.trim())
})
