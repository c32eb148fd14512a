import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { KINDS } from './known-hardware.js'

function dependenciesOf(folder) {
  const manifest = new URL(`../../../../${folder}/package.json`, import.meta.url)
  const { dependencies = {} } = JSON.parse(readFileSync(manifest, 'utf8'))
  return Object.keys(dependencies).filter((name) => name.startsWith('@claw/'))
}

it.each(KINDS)('names every package that $plugin needs beside claw', ({ plugin, builtOn = [] }) => {
  const withClaw = [...dependenciesOf('apps/cli'), ...dependenciesOf('packages/mcp')]
  const needed = dependenciesOf(plugin.replace('@claw', 'boards'))
  expect(builtOn).toEqual(needed.filter((name) => !withClaw.includes(name)))
})

it.each(KINDS.filter(({ usb }) => usb))('agrees with what $plugin says of itself', (kind) => {
  const { plugin, builtOn, ...hardware } = kind
  const folder = plugin.replace('@claw', 'boards')
  const manifest = readFileSync(new URL(`../../../../${folder}/package.json`, import.meta.url))
  expect(JSON.parse(manifest).claw).toEqual({ hardware: [hardware] })
})
