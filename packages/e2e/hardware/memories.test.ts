import { beforeAll, expect, onTestFinished, test } from 'vitest'
import { hex, noise } from '../../chips/test/memory-bench.js'
import { useRig } from '../rig/index.js'

const rig = useRig()
/** Each byte on a bus is a round trip between two emulators, so these tests move few. */
const IMAGE = noise(100, 1)

let cwd: string
let mcp: Awaited<ReturnType<typeof rig.mcp>>

beforeAll(async () => {
  cwd = await rig.folder({
    'claw.toml': 'plugins = ["@claw/linux-i2c", "@claw/linux-spi", "@claw/chips"]',
    'image.bin': IMAGE,
  })
  mcp = await rig.mcp({ cwd })
})

async function call(tool, args) {
  const result = await mcp.call(tool, args)
  expect(result.isError, JSON.stringify(result.content)).toBeFalsy()
  return result.structuredContent
}

const words = (bytes) => Array.from(bytes, (byte) => `0x${hex([byte])}`).join(' ')
const hexOfFile = (file) => rig.sh(`od -An -v -tx1 ${file} | tr -d ' \\n'`, { cwd })

test.each([
  ['a plain bus', false],
  ["a Raspberry Pi's bus", true],
])('on %s, an unaligned image goes into the EEPROM, as i2ctransfer reads it', async (_, isPi) => {
  const contents = noise(256)
  // QEMU's model has no pages, so one transfer fills it.
  await rig.sh(`i2ctransfer -y 1 w258@0x50 1 0x80 ${words(contents)}`)
  await rig.setI2c('like_pi', isPi)
  await rig.setI2c('eeprom_write_cycle', true)
  onTestFinished(() => rig.setI2c('eeprom_write_cycle', false))
  const eeprom = { chip: '24c32', device: 'i2c1' }
  await call('memory_write', { ...eeprom, offset: 0x1f3, file: 'image.bin', confirm: true })
  contents.set(IMAGE, 0x1f3 - 0x180)
  expect(await rig.sh('i2ctransfer -y 1 w2@0x50 1 0x80 r256')).toBe(words(contents))
})

test("on a Raspberry Pi's bus, a dump of the EEPROM holds what i2ctransfer reads", async () => {
  await rig.setI2c('like_pi', true)
  const range = { offset: 0x180, len: 256 }
  await call('memory_read', { chip: '24c32', device: 'i2c1', ...range, file: 'eeprom.bin' })
  const expected = await rig.sh('i2ctransfer -y 1 w2@0x50 1 0x80 r256')
  expect(await hexOfFile('eeprom.bin')).toBe(expected.replace(/0x| /g, ''))
})

test('an unaligned image goes into the flash, as raw transfers read it', async () => {
  const raw = async (bytes, read_len = 0) =>
    (await call('spi_transfer', { device: 'spi0.0', bytes, read_len, confirm: true })).hex
  const contents = noise(512)
  for (const page of [0, 1]) {
    await raw('06')
    await raw(`02 01 0${page + 1} 00 ${hex(contents.subarray(page * 256, (page + 1) * 256))}`)
  }
  const flash = { chip: 'spi-nor', device: 'spi0.0' }
  const args = { ...flash, offset: 0x101cd, file: 'image.bin', confirm: true }
  expect(await call('memory_write', args)).toMatchObject({ verified: true, erased: 1 })
  contents.set(IMAGE, 0xcd)
  expect((await raw('03 01 00 FF', 514)).slice(8)).toBe(`ff${hex(contents)}ff`)

  const dump = await call('memory_read', { ...flash, offset: 0x10100, len: 512, file: 'f.bin' })
  expect(dump.size).toBe(4 * 1024 * 1024)
  expect(await hexOfFile('f.bin')).toBe(hex(contents))
})

test('flashrom verifies what claw wrote, and claw what flashrom wrote', async () => {
  const [flash, offset] = [{ chip: 'spi-nor', device: 'spi0.0' }, 0x20000]
  const [first, second] = [1, 2].map((seed) => noise(0x1000, seed).fill(0xff, 0x200))
  const place = await rig.folder({ layout: '20000:20fff part', first, second })
  // flashrom takes only an image of the whole chip.
  for (const name of ['first', 'second']) {
    await rig.sh(
      `dd if=${name} of=${name}.rom bs=4k seek=32; truncate -s 4M ${name}.rom; cp ${name} ${cwd}`,
      { cwd: place },
    )
  }
  const flashrom = (action) =>
    rig.sh(`flashrom -p linux_spi:dev=/dev/spidev0.0 -c W25Q32.V -l layout -i part -N ${action}`, {
      cwd: place,
    })
  const holds = async (compare) => (await call('memory_read', { ...flash, offset, compare })).equal

  await call('memory_write', { ...flash, offset, file: 'first', confirm: true })
  expect(await flashrom('-v first.rom')).toContain('VERIFIED')
  await expect(flashrom('-v second.rom')).rejects.toThrow('FAILED')
  await flashrom('-n -w second.rom')
  expect([await holds('second'), await holds('first')]).toEqual([true, false])
})

test('a loopback is not taken for a blank flash', async () => {
  const { structuredContent } = await mcp.call('memory_read', { chip: 'spi-nor', device: 'spi0.1' })
  expect(structuredContent.code).toBe('no_ack')
})
