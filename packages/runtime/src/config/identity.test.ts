import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { expect, test } from 'vitest'
import { identifyBench } from './identity.js'

const CONFIG = `[policy]
files = ["dumps"]
rules = [
  { device = "a", addr = ["0x50", 0x51], access = "read" },
  { pins = [13, "led"], tool = "gpio_write", access = "ask" },
]
[tools.spi_transfer]
enabled = false
[[chips]]
name = "t"
chip = "tmp102"
addr = 0x48
via = { addr = 0x70, channel = 1 }
[[peripherals.devices]]
name = "a"
board_type = "aardvark"
allow_target_power = true
pins = { led = 13, pump = { pin = 12, safe = "off", max_on_ms = 500 } }
`

function identify(config) {
  const cwd = createFolder({ 'claw.toml': config })
  return identifyBench(undefined, { cwd, env: { CLAW_HOME: join(cwd, 'home') } })
}

test('the policy digest is the one that 0.1.0 computes, whose clients compare it', async () => {
  expect((await identify('')).policyDigest).toBe(
    '53202e2bfd8942d42c2620b9aca44c74c483457291c4ceba5a9e3a7d0c519c00',
  )
  expect((await identify(CONFIG)).policyDigest).toBe(
    '32f75e61e096921ab231fba15c2933b9e040257269c6457f5cf9928bde903701',
  )
})

test.each([
  ['policyDigest', 'access = "read"', 'access = "none"'],
  ['policyDigest', 'max_on_ms = 500', 'max_on_ms = 400'],
  ['policyDigest', 'safe = "off"', 'safe = "on"'],
  ['policyDigest', 'chip = "tmp102"', 'chip = "lm75"'],
  ['policyDigest', 'enabled = false', 'enabled = true'],
  ['settingsDigest', 'allow_target_power = true', 'allow_target_power = false'],
  ['settingsDigest', '[[chips]]', '[options.mine]\nlimit = 1\n[[chips]]'],
])('only the %s changes when %s becomes %j', async (digest, from, to) => {
  const [before, after] = [await identify(CONFIG), await identify(CONFIG.replace(from, to))]
  const changed = ['policyDigest', 'settingsDigest'].filter((key) => before[key] !== after[key])
  expect(changed).toEqual([digest])
})

test('the order of settings does not matter', async () => {
  const [one, other] = [
    await identify(`${CONFIG}a = 1\nb = 2`),
    await identify(`${CONFIG}b = 2\na = 1`),
  ]
  expect(one.settingsDigest).toBe(other.settingsDigest)
})

test('a reload takes the new policy, and keeps the pins and settings that were loaded', async () => {
  const loaded = await identify(CONFIG)
  const tighter = CONFIG.replace('access = "read"', 'access = "none"')
  writeFileSync(
    loaded.configFile,
    tighter.replace('500', '400').replace('power = true', 'power = false'),
  )
  const { policyDigest, settingsDigest } = await identify(tighter)
  expect(await loaded.afterReload()).toMatchObject({ policyDigest, settingsDigest })
})
