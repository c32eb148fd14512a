import { execFile } from 'node:child_process'
import { createHash } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import chips from '@claw/chips'
import { boot } from '@claw/runtime'
import { createBench, SpiFlash } from '@claw/sim'
import { createPlace, succeeded } from '../place.js'
import { compare, type Row } from '../row.js'
import { serveSerprog } from '../serprog.js'

const SIZE_BYTES = 4 * 2 ** 20
const CLOCKS_MHZ = [1, 8, 30]
/** The W25Q32JV's typical busy times, by instruction: a page program, and each erase. */
const BUSY_MS = new Map([
  [0x02, 0.4],
  [0x20, 45],
  [0x52, 120],
  [0xd8, 150],
  [0x60, 10_000],
  [0xc7, 10_000],
])

type Transfer = (bytes: Uint8Array) => Uint8Array

const noise = (seed: string) =>
  createHash('shake128', { outputLength: SIZE_BYTES }).update(seed).digest()

/** Has `write` replace all of a W25Q32, and returns the seconds that this takes at a clock. */
async function trace(image: Buffer, write: (transfer: Transfer) => Promise<unknown>) {
  const flash = new SpiFlash({ timeScale: 0 })
  flash.load(0, noise('old'))
  let [clockedBytes, busyMs] = [0, 0]
  await write((bytes) => {
    clockedBytes += bytes.length
    busyMs += BUSY_MS.get(bytes[0] ?? 0) ?? 0
    return flash.transfer(bytes, { mode: 0 })
  })
  if (!image.equals(flash.peek(0, SIZE_BYTES))) throw new Error('the chip does not hold the image.')
  return (mhz: number) => (clockedBytes * 8) / (mhz * 1e6) + busyMs / 1000
}

export async function reflash(): Promise<Row[]> {
  const [place, image] = [createPlace(), noise('new')]
  writeFileSync(join(place.cwd, 'image.bin'), image)
  const ours = await trace(image, async (transfer) => {
    const only = [createBench({ spi: { transfer } }).plugin, chips]
    const claw = await boot(undefined, { ...place, only })
    succeeded(
      await claw.call('memory_write', { chip: 'spi-nor', file: 'image.bin', confirm: true }),
    )
    await claw.close()
  })
  const theirs = await trace(image, async (transfer) => {
    const { programmer, close } = await serveSerprog(transfer)
    // Newer releases know several parts with this id, and must be told which.
    const { stdout: known } = await promisify(execFile)('flashrom', ['-L'])
    const chip = /W25Q32JV\b(?!-)/.exec(known)?.[0] ?? 'W25Q32.V'
    const words = ['-p', programmer, '-c', chip, '-w', 'image.bin']
    await promisify(execFile)('flashrom', words, place).finally(close)
  })
  return CLOCKS_MHZ.map((mhz) =>
    compare(
      `Rewriting a W25Q32 at ${mhz} MHz, beside flashrom`,
      { claw: [ours(mhz)], baseline: [theirs(mhz)] },
      's',
      { atMost: 1.15 },
    ),
  )
}
