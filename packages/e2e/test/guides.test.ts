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

test('the policy recipe for files names a folder that is missing', async () => {
  const claw = await boot(
    { plugins: ['@claw/sim', '@claw/chips'] },
    { cwd: createFolder(), install: import.meta.url },
  )
  onTestFinished(() => claw.close())
  const { error } = await claw.call('memory_read', { chip: '24c32', file: 'images/a.bin' })
  expect(error).toMatch(/there is no folder .*images\. Create it first/)
})

test('a read of an undeclared flash says why read-only policy denies it', async () => {
  const toml = '[policy]\naccess = "read"\n'
  const read = (config, words) =>
    runClaw(`memory read ${words} --sim`.split(' '), { cwd: createFolder({ 'claw.toml': config }) })
  expect((await read(toml, '--chip spi-nor')).stderr).toContain('declared in [[chips]]')
  const declared = `${toml}[[chips]]\nname = "flash"\nchip = "spi-nor"\n`
  expect(await read(declared, '--name flash')).toMatchObject({ status: 0 })
})

test('a tool that --sim lacks points to --twin', async () => {
  expect((await runClaw(['supply', 'set', '--sim'])).stderr).toContain('use --twin')
})
