import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder, runClaw } from '@claw/fixtures'
import { expect, test } from 'vitest'
import { expectBytes, noise } from '../../chips/test/memory-bench.js'
import { startClaw } from './cli-process.js'
import { runJson, startServer } from './mcp-process.js'

const GUIDE = readFileSync(join(import.meta.dirname, '../../../docs/guides/reflash-a-chip.md'))
const commands = Array.from(String(GUIDE).matchAll(/^```sh\nclaw (.*)\n```/gm), ([, line]) => line)
const [probe, backUp, preview, compare, write, goBack, ...untested] = commands

const OLD = noise(0x2000)
const FIRMWARE = Buffer.from(OLD.map((byte) => ~byte).subarray(0, 0x1100))
const createBench = () =>
  createFolder({
    'claw.toml': 'plugins = ["@claw/sim", "@claw/chips"]',
    'old.bin': OLD,
    'firmware.bin': FIRMWARE,
  })

test("the guide's commands back up a flash, write it and restore it", async () => {
  expect(untested).toEqual([])
  const place = { cwd: createBench() }
  // A server keeps the simulated chip from one command to the next.
  await startServer('', place)
  const run = (line) => runClaw(line.split(' '), place)
  const holds = async (file) =>
    (await runJson(`memory read --chip spi-nor --compare ${file}`, place)).data.equal
  await run('memory write --chip spi-nor --file old.bin --yes')

  expect((await run(probe)).stdout).toContain('id ef4016 (4194304 bytes in all)')
  expect((await run(backUp)).stdout).toContain('read twice alike')
  const backup = readFileSync(join(place.cwd, 'backup.bin'))
  expectBytes(backup, Buffer.alloc(4 * 2 ** 20, 0xff).fill(OLD, 0, OLD.length))

  expect((await run(preview)).stderr).toMatch(/It would change \d+ of .*4352 bytes.* at 8 MHz/s)
  expect((await run(compare)).stdout).toContain('in 4352 of 4352 bytes: 0x0000-0x10FF')
  expect((await run(write)).stdout).toContain('Wrote and verified 4352 bytes')
  expect([await holds('firmware.bin'), await holds('old.bin')]).toEqual([true, false])

  expect((await run(goBack)).stdout).toContain('2 sectors erased')
  expect(await holds('backup.bin')).toBe(true)
}, 120_000)

test('on a terminal, the question says what the write would change', async () => {
  const { shows } = startClaw(preview, { cwd: createBench(), terminal: true })
  await shows(/would\s+change.*MHz\.\s+Go\s+ahead/s)
})
