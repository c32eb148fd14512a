import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { expect, test } from 'vitest'
import { plugin, start, tool } from '../../test/bench.js'

const parameters = { type: 'object' }
const opened = []
const filer = plugin('filer', {
  tools: [
    tool('grow', {
      parameters,
      async execute({ path, overwrite }, { files }) {
        opened.push(await files.open(path, { overwrite }))
        return { success: true, output: '' }
      },
    }),
    tool('load', {
      parameters,
      execute: async ({ path }, { files }) => ({
        success: true,
        output: Buffer.from(await files.read(path, 8)).toString(),
      }),
    }),
    tool('save', {
      parameters,
      execute: async ({ path, overwrite, content = Buffer.from('new') }, { files }) => ({
        success: true,
        output: await files.write(path, content, { overwrite }),
      }),
    }),
  ],
})

const startIn = (files, policy, options) =>
  start({ plugins: [filer], policy }, { cwd: createFolder(files), ...options })

test('files are read and written within the work folder, and replaced only with overwrite', async () => {
  const { call, cwd } = await startIn({ 'a.bin': 'old' })
  expect((await call('save', { path: 'a.bin' })).error).toMatch(/exists.*overwrite: true/)
  expect((await call('load', { path: 'a.bin' })).output).toBe('old')
  expect((await call('save', { path: 'a.bin', overwrite: true })).output).toBe(join(cwd, 'a.bin'))
  expect(readFileSync(join(cwd, 'a.bin'), 'utf8')).toBe('new')
})

test('no path or symlink leads out of the allowed folders', async () => {
  const outside = createFolder({ 'secret.bin': 'secret' })
  const { call, cwd } = await startIn({ 'dumps/a': '', 'dumps2/a': '' }, { files: ['dumps'] })
  symlinkSync(outside, join(cwd, 'dumps/out'))
  symlinkSync(join(outside, 'secret.bin'), join(cwd, 'dumps/link'))
  symlinkSync(join(outside, 'new.bin'), join(cwd, 'dumps/dangling'))
  for (const path of [
    join(outside, 'secret.bin'),
    'dumps/../x',
    'dumps2/a',
    'dumps/out/secret.bin',
    'dumps/out/new.bin',
    'dumps/link',
  ]) {
    expect((await call('load', { path })).code).toBe('denied')
    expect((await call('save', { path, overwrite: true })).code).toBe('denied')
  }
  expect((await call('save', { path: 'dumps/dangling', overwrite: true })).success).toBe(false)
  expect(readdirSync(outside)).toEqual(['secret.bin'])
  expect((await call('save', { path: 'dumps/b' })).success).toBe(true)
})

test("the home's policy narrows the config's folders", async () => {
  const home = createFolder({ 'policy.toml': 'policy.files = []' })
  const { call } = await startIn({ a: 'a' }, { files: ['.'] }, { home })
  expect((await call('load', { path: 'a' })).code).toBe('denied')
})

test("a typed path is the person's choice, but claw's own files are never written", async () => {
  const typedIn = createFolder()
  const { call, home, cwd } = await startIn({ 'node_modules/x/a': '' }, { files: [] })
  expect((await call('save', { path: 'a.bin' }, { typedIn })).output).toBe(join(typedIn, 'a.bin'))
  for (const path of [
    'claw.toml',
    'board.js',
    join(cwd, 'node_modules/x/a'),
    join(home, 'policy.toml'),
    join(home, 'audit/000001.jsonl'),
  ]) {
    expect((await call('save', { path, overwrite: true }, { typedIn })).code).toBe('denied')
  }
})

test("a tool cannot read claw's home, where the token is", async () => {
  const cwd = createFolder({ '.claw/token': 'secret' })
  const { call } = await start({ plugins: [filer] }, { cwd, home: join(cwd, '.claw') })
  expect((await call('load', { path: '.claw/token' })).code).toBe('denied')
})

test('a write that fails half way leaves no file, and keeps the old one', async () => {
  const { call, cwd } = await startIn({ 'a.bin': 'old' })
  const content = (async function* () {
    yield Buffer.from('half')
    throw new Error('the clip came off')
  })()
  expect((await call('save', { path: 'a.bin', overwrite: true, content })).error).toBe(
    'the clip came off',
  )
  expect(readdirSync(cwd)).toEqual(['a.bin'])
  expect(readFileSync(join(cwd, 'a.bin'), 'utf8')).toBe('old')
})

test.each([
  ['load', 'absent', /no such file/],
  ['load', 'folder', /not a plain file/],
  ['load', 'folder/big', /9 bytes, over the limit of 8/],
  ['save', 'absent/a', /there is no folder .*absent\. Create it/],
])('%s of %s says what is wrong', async (name, path, error) => {
  const { call } = await startIn({ 'folder/big': '123456789' })
  expect(await call(name, { path })).toMatchObject({
    code: 'invalid_argument',
    error: expect.stringMatching(error),
  })
})

test.each(['load', 'save', 'grow'])('%s refuses a path of 20,000 parts', async (name) => {
  const { call } = await startIn({})
  expect(await call(name, { path: 'a/'.repeat(20_000) })).toMatchObject({
    code: 'invalid_argument',
    error: expect.stringContaining('over the limit of 4096'),
  })
  expect((await call(name, { path: 'a/'.repeat(2000) })).code).toBe('invalid_argument')
})

test.runIf(process.platform === 'linux')(
  'a full disk is named, and the old file stays',
  async () => {
    const { call, cwd } = await startIn({ 'a.bin': 'old' })
    const content = (async function* () {
      yield Buffer.from('half')
      writeFileSync('/dev/full', 'rest')
    })()
    expect(await call('save', { path: 'a.bin', overwrite: true, content })).toMatchObject({
      code: 'permission',
      error: expect.stringMatching(/no space left.*Free some space/),
    })
    expect(readFileSync(join(cwd, 'a.bin'), 'utf8')).toBe('old')
  },
)

test.each([0o600, 0o666])('a replaced file keeps its mode, %i', async (mode) => {
  const { call, cwd } = await startIn({ 'a.bin': 'old' })
  chmodSync(join(cwd, 'a.bin'), mode)
  expect((await call('save', { path: 'a.bin', overwrite: true })).success).toBe(true)
  expect(statSync(join(cwd, 'a.bin')).mode & 0o777).toBe(mode)
})

test('no tool writes a file that a program takes orders from', async () => {
  const paths = [
    'main.py',
    'flash.SH',
    '.mcp.json',
    '.git/hooks/pre-commit',
    'sub/.git',
    'board.cfg',
    'a.tcl',
    'Makefile',
    '.claude/settings.json',
    'latches/a',
  ]
  const cwd = createFolder({ ...Object.fromEntries(paths.map((path) => [path, 'old'])), a: 'old' })
  symlinkSync(join(cwd, 'main.py'), join(cwd, 'link.bin'))
  symlinkSync(join(cwd, 'a'), join(cwd, 'link.py'))
  const { call } = await start({ plugins: [filer] }, { cwd, home: cwd })
  for (const path of [...paths, 'link.bin', 'link.py']) {
    for (const name of ['save', 'grow'])
      expect((await call(name, { path, overwrite: true })).code, path).toBe('denied')
    expect(readFileSync(join(cwd, path), 'utf8')).toBe('old')
  }
})

test("a dump can be saved in a worktree under a host's own folder", async () => {
  const cwd = join(createFolder({ '.claude/worktrees/x/a': '' }), '.claude/worktrees/x')
  const { call } = await start({ plugins: [filer] }, { cwd })
  expect((await call('save', { path: 'dump.bin' })).success).toBe(true)
})

test('an opened file outlives its call, grows in order, and has the checks of a write', async () => {
  const { call, cwd } = await startIn({ 'a.csv': 'old' })
  expect((await call('grow', { path: 'a.csv' })).error).toMatch(/exists/)
  expect((await call('grow', { path: '../a.csv' })).code).toBe('denied')
  await call('grow', { path: 'a.csv', overwrite: true })
  const file = opened.pop()
  await file.append('t\n')
  expect([file.path, readFileSync(file.path, 'utf8')]).toEqual([join(cwd, 'a.csv'), 't\n'])
  const rows = ['x'.repeat(2_000_000), '1', '2']
  await Promise.all([...rows.map((row) => file.append(row)), file.close(), file.close()])
  expect(readFileSync(file.path, 'utf8') === `t\n${rows.join('')}`).toBe(true)
})
