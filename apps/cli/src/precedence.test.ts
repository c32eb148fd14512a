import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { describe, expect, it } from 'vitest'
import { globalFlagsFor, toolsNamedBy } from './precedence.js'

const folder = createFolder({
  'claw.toml': 'plugins = ["./mine.mjs"]',
  'broken.toml': 'plugins = [',
  'mine.mjs': `const tool = (name, properties) =>
  ({ name, description: name, parameters: { properties }, effect: 'read', execute() {} })
const server = { type: 'string' }
const tools = [tool('lock_open', { server, dry_run: { type: 'boolean' } }), tool('log', { server })]
export default { name: 'mine', apiVersion: 1, tools }`,
})
const config = join(folder, 'claw.toml')

describe('a command that came after 0.1.0', () => {
  it.each([
    ['lock open', ['lock_open']],
    ['lock -- open', []],
    ['lock', []],
    ['resume', []],
  ])('claw %s gives way to the tools %j', async (line, names) => {
    const tools = await toolsNamedBy(line.split(' '), { config })
    expect(tools.map(({ name }) => name)).toEqual(names)
  })

  it('runs when the config is broken', async () => {
    expect(await toolsNamedBy(['lock', 'open'], { config: join(folder, 'broken.toml') })).toEqual(
      [],
    )
  })
})

describe('a global flag that came after 0.1.0', () => {
  const LATER = [['--server <url>'], ['--dry-run'], ['--twin']]

  it.each([
    ['lock open --server a --twin', ['--twin']],
    ['lock open --server=a', ['--twin']],
    ['lock open --dry-run', ['--twin']],
    ['--server a lock open', LATER.flat()],
    ['device list --server a', LATER.flat()],
    ['log --server a', LATER.flat()],
  ])('in claw %s, the global ones are %j', async (line, flags) => {
    const argv = ['--config', config, ...line.split(' ')]
    expect((await globalFlagsFor(argv, LATER, ['log'])).flat()).toEqual(flags)
  })
})
