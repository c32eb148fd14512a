import { describe, expect, test } from 'vitest'
import { parts } from '../../test/flash-parts.js'
import {
  answering,
  expectBytes,
  FLASH,
  flashWith,
  hex,
  MIB,
  noise,
  startMemories,
} from '../../test/memory-bench.js'

const PATCH = { ...FLASH, offset: 0x11235, data: 'FF 00 FF 01 02' }
const [BEFORE, PATCHED] = [
  noise(0x30000),
  noise(0x30000).fill('ff00ff0102', 0x11235, 0x1123a, 'hex'),
]
const WRITE_ENABLE = 0x06

describe('a W25Q128RV, whose SFDP table gives half its size,', () => {
  test('is found to hold 16 MiB by reading', async () => {
    const { flash, spi } = parts.w25q128rv()
    flash.load(8 * MIB, noise(64, 1))
    const { read } = await startMemories({ spi })
    expect((await read(FLASH)).data.size).toBe(16 * MIB)
    expect((await read({ ...FLASH, size: 8 * MIB })).error).toContain('holds 16777216 bytes')
  })

  test.each([
    ['blank', []],
    ['like the lower', BEFORE],
  ])('needs size when its upper half is %s', async (_, upper) => {
    const { flash, spi } = parts.w25q128rv()
    flash.load(8 * MIB, Buffer.from(upper))
    const { read } = await startMemories({ spi })
    expect((await read(FLASH)).error).toMatch(/8388608 or 16777216 bytes.* as size/)
    expect((await read({ ...FLASH, size: 16 * MIB })).data.size).toBe(16 * MIB)
  })
})

test.each(['mx25l3205a', 'en25p32', 'w25q256fv', 'mx25l25635e'])(
  'a patch to an %s changes no other byte',
  async (name) => {
    const { flash, spi } = parts[name]()
    const { read, write } = await startMemories({ spi })
    expect((await write(PATCH)).data).toMatchObject({ verified: true, erased: 1 })
    expectBytes(flash.peek(0, 0x30000), PATCHED)
    expect((await read({ ...FLASH, len: 16 })).data.hex).toBe(hex(BEFORE.subarray(0, 16)))
  },
)

test('an MX25L5121E is programmed 32 bytes at a time', async () => {
  const { flash, spi } = parts.mx25l5121e()
  await (await startMemories({ spi })).write({
    ...FLASH,
    offset: 0x1000,
    len: 0x1000,
    fill: '0x5A',
  })
  expectBytes(flash.peek(0, 0x3000), noise(0x3000).fill(0x5a, 0x1000, 0x2000))
})

test.each([
  [
    'erases more than its id says',
    parts.mx25l3205a,
    /changed bytes outside/,
    { offset: 0, len: 4 * MIB },
  ],
  ['ignores the erase', parts.en25p32, /ignored the erase/, null],
])('a part that %s is not "verified", and no rerun is advised', async (_, build, why, in_doubt) => {
  const { write, sentWith } = await startMemories({ spi: build('ef4016').spi })
  const { error, data } = await write(PATCH)
  expect(error).toMatch(why)
  expect(error).not.toMatch(/run the same write again/)
  expect(data).toMatchObject({ verified: false, in_doubt })
  expect(sentWith(0x02)).toEqual([])
})

test.each(['w25q256fv', 'mx25l25635e'])(
  'past 16 MiB, an %s is refused with a way that works',
  async (name) => {
    const { flash, spi } = parts[name]()
    const { read, write, sentWith } = await startMemories({ spi })
    const high = { ...FLASH, offset: 17 * MIB }
    expect(await write({ ...high, data: '42' })).toMatchObject({
      code: 'unsupported',
      error: expect.stringContaining('four-byte mode with spi_transfer'),
    })
    expect(sentWith(WRITE_ENABLE)).toEqual([])
    expect((await read(high)).code).toBe(name === 'w25q256fv' ? undefined : 'unsupported')

    spi.transfer(Buffer.of(0xb7))
    await write({ ...high, data: '42' })
    expect([flash.peek(17 * MIB, 1)[0], flash.peek(MIB, 1)[0]]).toEqual([0x42, 0xff])
    expect((await read({ ...high, len: 1 })).data.hex).toBe('42')
  },
)

test('an unknown part is read with size, and never written', async () => {
  const spi = answering(flashWith([7], { sfdp: false }), { 159: 'a14014' })
  const { read, write, sentWith } = await startMemories({ spi })
  expect((await read(FLASH)).error).toContain('as size')
  expect((await read({ ...FLASH, size: MIB, len: 1 })).data).toMatchObject({ hex: '07', size: MIB })
  expect((await write({ ...FLASH, size: MIB, data: '00' })).error).toContain('can only read it')
  expect(sentWith(WRITE_ENABLE)).toEqual([])
})

function protectedW25q(options) {
  const flash = flashWith(BEFORE, { status: 0x021c, ...options })
  return { flash, spi: flash }
}

describe.each([
  ['a W25Q', protectedW25q, ({ flash }) => flash.status],
  ['an SST25VF016B', parts.sst25vf016b, ({ flash }) => flash.status],
  ['an SST26VF016B', parts.sst26vf016b, ({ state }) => hex(state.locks)],
  ['an AT25DF321A', parts.at25df321a, ({ state }) => state.isProtected],
])('%s that is protected', (_, build, protectionOf) => {
  test('is refused before any change, naming unlock', async () => {
    const { write, sentWith } = await startMemories({ spi: build().spi })
    const { code, error } = await write(PATCH)
    expect([code, error]).toEqual(['permission', expect.stringContaining('Set unlock')])
    expect(error).not.toContain('again')
    expect(sentWith(WRITE_ENABLE)).toEqual([])
  })

  test('is written with unlock, and then protected as before', async () => {
    const part = build()
    const before = protectionOf(part)
    const { write } = await startMemories({ spi: part.spi })
    expect((await write({ ...PATCH, unlock: true })).error).toBeUndefined()
    expectBytes(part.flash.peek(0, 0x30000), PATCHED)
    expect(protectionOf(part)).toBe(before)
  })
})

test('unlock names the /WP pin when that holds the status register', async () => {
  const { flash } = protectedW25q({ status: 0x9c, writeProtect: true })
  const { write } = await startMemories({ spi: flash })
  expect((await write({ ...PATCH, unlock: true })).error).toContain('Hold its /WP pin high')
  expect(flash.status).toBe(0x9c)
})

test('a cancelled write puts the protection back', async () => {
  const { flash } = protectedW25q()
  const { bench, write } = await startMemories({ spi: flash })
  const cancel = new AbortController()
  bench.onCommand(({ params }) => params.bytes[0] === 0x20 && cancel.abort())
  const args = { ...FLASH, fill: 0xff, len: 0x3000, unlock: true }
  expect((await write(args, { signal: cancel.signal })).code).toBe('cancelled')
  expect(flash.status).toBe(0x021c)
})
