import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createFolder } from '@claw/fixtures'
import { expect, onTestFinished, test } from 'vitest'
import {
  expectBytes,
  FLASH,
  hex,
  MIB,
  noise,
  startMemories,
} from '../../chips/test/memory-bench.js'
import { listFlashModels, measureFlashModel, startFlashModel } from './qemu-flash.js'

const files = {
  patch: Buffer.from('ff00ff5aa5ff01', 'hex'),
  /** It takes the largest erase, and little programming. */
  block: noise(0x10000, 1).fill(0xff, 0x40),
}
const REFUSALS = ['unsupported', 'no_ack']

/** Reads and writes a model as a user would, and says how far that went. Any wrong byte throws. */
async function exercise(model: string, sizeBytes: number): Promise<string> {
  const contents = noise(sizeBytes)
  const path = join(createFolder({ cells: contents }), 'cells')
  const spi = startFlashModel(model, path)
  onTestFinished(spi.stop)
  const { read, write } = await startMemories({ spi }, { files })

  async function tryAll(): Promise<string> {
    const first = await read({ ...FLASH, len: 1 })
    const needsSize = !first.success && / as size/.test(first.error)
    const chip = { ...FLASH, ...(needsSize && { size: sizeBytes }) }
    for (const offset of [0, sizeBytes / 2 - 150, sizeBytes - 300]) {
      const { success, code, data } = await read({ ...chip, offset, len: 300 })
      if (!success && offset === 0) {
        expect(REFUSALS).toContain(code)
        return 'refused'
      }
      if (!success) expect([code, offset + 300 > 16 * MIB]).toEqual(['unsupported', true])
      else
        expect(data).toMatchObject({
          size: sizeBytes,
          hex: hex(contents.subarray(offset, offset + 300)),
        })
      if (!success) return `read below 16 MiB, ${await tryWrites(chip)}`
    }
    return `read${needsSize ? ' with size' : ''}, ${await tryWrites(chip)}`
  }

  async function tryWrites(chip): Promise<string> {
    const high = sizeBytes > 16 * MIB ? [sizeBytes - 0x1d03] : []
    for (const offset of [0x12fd, 0, ...high]) {
      const file = offset === 0 ? 'block' : 'patch'
      const result = await write({ ...chip, offset, file })
      if (result.success) contents.set(files[file], offset)
      else {
        expect(result).toMatchObject({ code: 'unsupported', data: { changed: false } })
        return offset < 16 * MIB ? 'write refused' : 'written below 16 MiB'
      }
    }
    return 'written'
  }

  const outcome = await tryAll()
  await spi.stop()
  expectBytes(readFileSync(path), contents)
  return outcome
}

// One model for each behaviour.
test.each([
  ['w25q32', 4, 'read, written'],
  ['m25p10', 0.125, 'read, written'],
  ['en25p32', 4, 'read, written'],
  ['mx25l3205d', 4, 'read, written'],
  ['s25fl129p0', 16, 'read, written'],
  ['at25df321a', 4, 'read, written'],
  ['at26f004', 0.5, 'read, written'],
  ['sst25vf016b', 2, 'read, written'],
  ['mx25l25635f', 32, 'read, written'],
  ['w25q256', 32, 'read, written below 16 MiB'],
  ['mx25l25635e', 32, 'read below 16 MiB, written below 16 MiB'],
  ['at45db081d', 1, 'refused'],
  ['at25128a-nonjedec', 0.25, 'refused'],
])("QEMU's %s, of %d MiB, is %s", async (model, mebibytes, outcome) => {
  expect(await exercise(model, mebibytes * MIB)).toBe(outcome)
})

// It takes minutes, so it runs only with ALL_FLASH_MODELS=1.
if (process.env.ALL_FLASH_MODELS) {
  test.each(listFlashModels())('%s is read and written exactly, or refused', async (model) => {
    // An SPI EEPROM has no four-byte mode to be measured in. QEMU only needs a file that is large enough.
    const sizeBytes = model.endsWith('nonjedec') ? MIB / 4 : await measureFlashModel(model)
    console.log(
      `${model}: ${sizeBytes > 32 * MIB ? 'too large' : await exercise(model, sizeBytes)}`,
    )
  })
}
