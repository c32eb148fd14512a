import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { expect, test } from 'vitest'
import { KINDS, writePlugin } from './plugin-template.js'

const read = (...path) => readFileSync(join(...path), 'utf8')

test.each(['relay-hat', 'claw-plugin-relay-hat'])('%s gives claw-plugin-relay-hat', (name) => {
  const parent = createFolder()
  const { folder } = writePlugin(name, parent)
  expect(folder).toBe(join(parent, name))
  expect(JSON.parse(read(folder, 'package.json'))).toMatchObject({
    name: 'claw-plugin-relay-hat',
    peerDependenciesMeta: { '@claw/core': { optional: true } },
  })
  expect(read(folder, 'src/index.ts')).toContain("name: 'relay_hat_all_low'")
})

test.each(Object.keys(KINDS))('every file of the %s template is written, and filled in', (kind) => {
  const { folder, files } = writePlugin('relay-hat', createFolder(), kind)
  const sources = readdirSync(new URL(`../template/${kind}/src`, import.meta.url))
  expect(readdirSync(join(folder, 'src'))).toEqual(sources)
  for (const file of files) expect(read(folder, file)).not.toMatch(/my.board|CLAW_VERSION/)
})

test('a name that holds a placeholder is written once', () => {
  const { folder } = writePlugin('my-board-2', createFolder())
  expect(read(folder, 'claw.toml')).toContain('board_type = "my-board-2"')
})

test.each([
  '',
  '.',
  '../up',
  'a/b',
  '@me/x',
  'Relay',
  'a b',
  '2x',
  'a-',
  "a'",
  'a\n',
  'x'.repeat(33),
  'claw-plugin-',
])('the name %j is refused, and nothing is written', (name) => {
  const parent = createFolder()
  expect(() => writePlugin(name, parent)).toThrow(/cannot name a plugin. Use up to 32/)
  expect(readdirSync(parent)).toEqual([])
})

test.each(['relay/README.md', 'relay'])('an existing %s is left as it is', (file) => {
  const parent = createFolder({ [file]: 'mine' })
  expect(() => writePlugin('relay', parent)).toThrow(/relay exists, and was left as it is/)
  expect(read(parent, file)).toBe('mine')
  expect(readdirSync(parent, { recursive: true })).toHaveLength(file.split('/').length)
})
