import { readdirSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import aardvark from '@claw/aardvark'
import chips from '@claw/chips'
import { createFolder, runClaw } from '@claw/fixtures'
import { createBench } from '@claw/sim'
import { describe, expect, test } from 'vitest'
import { createMockAardvark, hasCompiler } from '../../../boards/aardvark/test/mock-aardvark.js'
import { expectBytes, noise } from '../../chips/test/memory-bench.js'
import { startClaw } from './cli-process.js'
import { testMemories } from './memory-suite.js'

describe('on the simulator', () => {
  testMemories((parts) => ({ plugins: [createBench(parts).plugin, chips] }))
})

describe.runIf(hasCompiler)('on an Aardvark', () => {
  testMemories((parts) => ({
    plugins: [aardvark, chips],
    options: createMockAardvark(parts).options,
  }))
})

const SIM = pathToFileURL(createRequire(import.meta.url).resolve('@claw/sim'))

/** A slow flash that outlives its process, in a file. `DIE_AT` is an instruction that kills it. */
const FLASH_BOARD = `import { readFileSync, writeFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { createBench, SpiFlash } from '${SIM}'
const flash = new SpiFlash({ timeScale: 0, uniqueId: Buffer.from('one chip') })
const cells = readFileSync('cells')
flash.load(0, cells)
const bench = createBench({ spi: flash })
bench.onCommand(async ({ params: { bytes } }) => {
  if (bytes[0] === 0x03) await setTimeout(5)
  if (bytes[0] === 0x05) writeFileSync('cells', flash.peek(0, cells.length))
  if (bytes[0] === Number(process.env.DIE_AT)) process.kill(process.pid, 'SIGKILL')
})
export default bench.plugin
`

const createFlashBench = (config = '', files = {}) =>
  createFolder({
    'flash.mjs': FLASH_BOARD,
    'claw.toml': `plugins = ["./flash.mjs", "@claw/chips"]\n${config}`,
    cells: noise(0x3000),
    ...files,
  })

test('after SIGKILL between erase and program, a rerun brings the neighbours back', async () => {
  const [cwd, home] = [createFlashBench(), createFolder()]
  const line = 'memory write --chip spi-nor --offset 0x1234 --data 636c6177 --yes'.split(' ')
  const cells = () => readFileSync(join(cwd, 'cells'))

  const killed = await runClaw(line, { cwd, env: { CLAW_HOME: home, DIE_AT: '0x02' } })
  expect(killed).toMatchObject({ status: null, stderr: '' })
  expectBytes(cells(), noise(0x3000).fill(0xff, 0x1000, 0x2000))

  const { stdout } = await runClaw(line, { cwd, env: { CLAW_HOME: home } })
  expect(stdout).toContain('1 sector completed from the journal')
  expectBytes(cells(), noise(0x3000).fill('claw', 0x1234, 0x1238))
  expect(readdirSync(join(home, 'journal'))).toEqual([])
})

test('after SIGKILL that follows a block erase, a rerun completes the image', async () => {
  const image = noise(0x8100, 1)
  const cwd = createFlashBench('', { cells: noise(0x9000), 'a.bin': image })
  const line = 'memory write --chip spi-nor --file a.bin --yes'.split(' ')
  const cells = () => readFileSync(join(cwd, 'cells'))

  expect((await runClaw(line, { cwd, env: { DIE_AT: '0x02' } })).status).toBe(null)
  expectBytes(cells(), noise(0x9000).fill(0xff, 0, 0x8000))
  expect((await runClaw(line, { cwd })).stdout).toContain('1 sector erased')
  expectBytes(cells(), noise(0x9000).fill(image, 0, 0x8100))
})

test("on a terminal a dump shows a bar, and a typed path may be outside policy's files", async () => {
  const cwd = createFlashBench('[policy]\nfiles = []')
  const file = join(createFolder(), 'dump.bin')
  const line = `memory read --chip spi-nor --len 0x60000 --file ${file}`
  const { shows, status } = startClaw(line, { cwd, terminal: true })
  await shows(/█+░+ \d+%/)
  expect(await status).toBe(0)
  await shows('read twice')
  expectBytes(readFileSync(file), Buffer.concat([noise(0x3000), Buffer.alloc(0x5d000, 0xff)]))
})
