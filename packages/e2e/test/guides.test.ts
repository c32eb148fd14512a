import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder, runClaw } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import { expect, onTestFinished, test } from 'vitest'
import { blocksOf, readGuide, stepsOf } from './guide-steps.js'

const SLOW = { timeout: 120_000 }

/** Builds up claw.toml from the `toml` blocks, and checks each `console` block on the twin. */
async function follow(text: string) {
  const place = { cwd: createFolder(), env: { CLAW_HOME: createFolder() } }
  let [config, checked] = ['', 0]
  for (const { language, code } of blocksOf(text)) {
    if (language === 'toml') {
      config += `${code}\n`
      writeFileSync(join(place.cwd, 'claw.toml'), config)
    }
    for (const { words, shown, fails } of language === 'console' ? stepsOf(code) : []) {
      const twin = words.includes('--sim') ? [] : ['--twin']
      const { status, stdout, stderr } = await runClaw([...words, ...twin], place)
      expect((stderr + stdout).trim(), words.join(' ')).toMatch(shown)
      expect(status !== 0, stderr).toBe(fails)
      checked++
    }
  }
  expect(checked).toBeGreaterThan(0)
}

test.each(['first-reading-pi', 'first-reading-pico'])('%s prints what it shows', SLOW, (name) =>
  follow(readGuide(name)),
)

const recipes = readGuide('policy-recipes')
  .split(/^## /m)
  .map((text) => ({ title: text.split('\n')[0], text }))

test.each(recipes.filter(({ text }) => text.includes('```console')))(
  'the policy recipe $title allows and denies what it shows',
  SLOW,
  ({ text }) => follow(text),
)

test('the policy recipe for files keeps a tool in its folder', async () => {
  const [{ code }] = blocksOf(recipes.find(({ text }) => text.includes('files = ')).text)
  const config = `plugins = ["@claw/sim", "@claw/chips"]\n${code}`
  const cwd = createFolder({ 'claw.toml': config, 'images/README': '' })
  const claw = await boot(undefined, { cwd, install: import.meta.url })
  onTestFinished(() => claw.close())
  const save = (file) => claw.call('memory_read', { chip: '24c32', file })
  expect(await save('images/a.bin')).toMatchObject({ success: true })
  expect(await save('a.bin')).toMatchObject({ code: 'denied' })
})
