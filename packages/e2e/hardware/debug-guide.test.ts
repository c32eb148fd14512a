import { copyFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder, runClaw } from '@claw/fixtures'
import { expect, test } from 'vitest'
import { buildFirmware } from '../debug/index.js'
import { startQemu } from '../debug/qemu.js'

const GUIDE = readFileSync(
  join(import.meta.dirname, '../../../docs/guides/find-a-crash.md'),
  'utf8',
)

const blocks = (language: string) =>
  [...GUIDE.matchAll(/^```(\w*)\n(.*?)^```$/gms)].flatMap(([, each, code]) =>
    each === language ? code : [],
  )

test('the commands of "Find a crash" print what the guide shows', async () => {
  const crashing = buildFirmware(2)
  const qemu = await startQemu(crashing)
  const cwd = createFolder({
    'claw.toml': blocks('toml')[0].replace(/^openocd = .*$/m, `server = "${qemu.server}"`),
    'build/app.elf': readFileSync(crashing),
  })
  async function run(line: string) {
    const { status, stdout, stderr } = await runClaw(line.split(' ').slice(1), { cwd })
    expect(status, `${line}\n${stdout}${stderr}`).toBe(0)
    return stdout
  }
  await expect.poll(qemu.isInHandler).toBe(true)

  const sessions = blocks('console').flatMap((code) => code.split(/^\$ /m).slice(1))
  expect(sessions).toHaveLength(3)
  for (const session of sessions) {
    const [line, ...shown] = session.split('\n')
    expect(await run(line)).toContain(shown.join('\n'))
  }

  const [flash, wait, ...others] = blocks('sh').flatMap((code) => code.match(/^claw .*/gm) ?? [])
  expect(others).toEqual([])
  await run(flash)
  expect(await run(wait)).toMatch(/^Crashed with a HardFault.*is halted/s)
  copyFileSync(buildFirmware(), join(cwd, 'build/app.elf'))
  expect(await run(flash)).toMatch(/^Flashed and verified.*\nRunning/)
})
