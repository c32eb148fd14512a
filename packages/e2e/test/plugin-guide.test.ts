import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { CLAW, createFolder, runClaw } from '@claw/fixtures'
import { expect, test } from 'vitest'

const guide = readFileSync(new URL('../../../docs/reference/plugins.md', import.meta.url), 'utf8')
const block = (language) => new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's').exec(guide)[1]

test("the guide's board is under 60 lines, and works as the guide says", () => {
  expect(block('js').split('\n').length).toBeLessThan(60)
  const cwd = createFolder({ 'led.mjs': block('js'), 'claw.toml': block('toml') })
  const script = `claw() { "$NODE" "$CLAW" "$@"; }\n${block('sh')}`
  const env = { ...process.env, NODE: process.execPath, CLAW }
  const output = String(execFileSync('sh', ['-ec', script], { cwd, env }))
  expect(readFileSync(join(cwd, 'fake-led/brightness'), 'utf8')).toBe('1')
  expect(output.trim().split('\n').at(-1)).toMatch(/LED.*high/)
})

test('claw plugin new finds its template, and says what to do next', async () => {
  const cwd = createFolder()
  const { status, stdout } = await runClaw(['plugin', 'new', 'relay-hat'], { cwd })
  expect(status).toBe(0)
  expect(stdout).toContain('cd relay-hat\n  node CLAW/release/add.mjs')
  expect(readFileSync(join(cwd, 'relay-hat/.gitignore'), 'utf8')).toContain('dist/')
})
