import { readFileSync } from 'node:fs'
import { createFolder } from '@claw/fixtures'
import { boot } from '@claw/runtime'
import { Eeprom } from '@claw/sim'
import { expect, onTestFinished, test } from 'vitest'
import { expectBytes, FLASH, flashWith, MIB, noise } from '../../chips/test/memory-bench.js'

const IMAGE = noise(300, 1)

/** The memory drivers' tests for any board. `configFor` wires the parts up, and returns the config. */
export function testMemories(configFor) {
  async function start(parts) {
    const cwd = createFolder({ 'image.bin': IMAGE })
    const claw = await boot(configFor(parts), { cwd, install: import.meta.url })
    onTestFinished(() => claw.close())
    return {
      write: (args) => claw.call('memory_write', { file: 'image.bin', confirm: true, ...args }),
      async dump(args) {
        const { error, data } = await claw.call('memory_read', { file: 'dump.bin', ...args })
        expect(error).toBeUndefined()
        return readFileSync(data.file)
      },
    }
  }

  test.each(['24c08', '24c32'])(
    'an unaligned image goes into a %s, and is dumped',
    async (chip) => {
      const eeprom = new Eeprom({ chip })
      const contents = noise(eeprom.memory.length)
      eeprom.memory.set(contents)
      const { write, dump } = await start({ i2c: { 80: eeprom } })
      expect((await write({ chip, offset: 0x1e3 })).error).toBeUndefined()
      contents.set(IMAGE, 0x1e3)
      expectBytes(eeprom.memory, contents)
      expectBytes(await dump({ chip }), contents)
    },
  )

  test.each([4, 32])(
    'an unaligned image goes into a flash of %i MiB, and is dumped',
    async (mib) => {
      const flash = flashWith([], { sizeBytes: mib * MIB, timeScale: 0.2 })
      const [offset, contents] = [(mib / 2) * MIB - 0x1000, noise(0x2000)]
      flash.load(offset, contents)
      const { write, dump } = await start({ spi: flash })
      expect((await write({ ...FLASH, offset: offset + 0xf7b })).error).toBeUndefined()
      contents.set(IMAGE, 0xf7b)
      expectBytes(flash.peek(offset, 0x2000), contents)
      expectBytes(await dump({ ...FLASH, offset, len: 0x2000 }), contents)
    },
  )

  test('write protection is reported, on either kind', async () => {
    const i2c = { 80: new Eeprom({ writeProtect: true }) }
    const { write } = await start({ i2c, spi: flashWith([], { status: 0x1c }) })
    expect((await write({ chip: '24c32' })).code).toBe('permission')
    expect((await write(FLASH)).code).toBe('permission')
  })
}
