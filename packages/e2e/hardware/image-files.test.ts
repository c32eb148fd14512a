import { execSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { toImage } from '../../../boards/nucleo-f401re/src/image.js'
import {
  expectBytes,
  FLASH,
  flashWith,
  noise,
  startMemories,
} from '../../chips/test/memory-bench.js'

const FIRMWARE = join(import.meta.dirname, '../../../boards/nucleo-f401re/firmware')
/** Two runs with a gap, of which the second crosses 64 KiB. */
const files = {
  'low.bin': noise(301, 1),
  'high.bin': noise(0x1235, 2),
  'a.ld':
    'SECTIONS { .a 0x11 : { low.bin(.data) } .b 0x20000000 : AT(0xfa03) { high.bin(.data) } }',
}
const RUNS = 'low.bin -binary -offset 0x11 high.bin -binary -offset 0xfa03'
const LINK = '-b binary low.bin high.bin -T a.ld -o a.elf'
const SIZE = 0x12000
const MERGED = `srec_cat ${RUNS} -o in.hex -intel`

async function start() {
  const flash = flashWith()
  const bench = await startMemories({ spi: flash }, { files })
  return { ...bench, flash, run: (command) => execSync(command, { cwd: bench.cwd, stdio: 'pipe' }) }
}

test.each([
  ['a.hex', `srec_cat ${RUNS} -o a.hex -intel`],
  ['a.hex', `srec_cat ${RUNS} -o a.hex -intel -obs=255 -crlf`],
  ['a.hex', `srec_cat ${RUNS} -o a.hex -intel -address-length=3`],
  ['a.srec', `srec_cat ${RUNS} -o a.srec`],
  ['a.s37', `srec_cat ${RUNS} -o a.s37 -address-length=4 -execution-start-address=0x11`],
  ['a.hex', `${MERGED} && objcopy -I ihex -O ihex in.hex a.hex`],
  ['a.srec', `${MERGED} && objcopy -I ihex -O srec in.hex a.srec`],
  ['a.elf', `ld ${LINK} --oformat elf64-x86-64`],
  ['a.elf', `arm-none-eabi-ld ${LINK} --oformat elf32-bigarm`],
])('%s from `%s` is written as srec_cat lays it out', async (file, command) => {
  const { flash, run, write } = await start()
  run(command)
  expect((await write({ ...FLASH, file })).error).toBeUndefined()
  expectBytes(
    flash.peek(0, SIZE),
    run(`srec_cat '(' ${RUNS} ')' -fill 0xff 0 ${SIZE} -o - -binary`),
  )
})

test.each([
  ['a.hex', 'ihex', '-intel'],
  ['a.srec', 'srec', '-motorola'],
])('objcopy and srec_cat read a dump to %s', async (file, target, option) => {
  const { cwd, flash, read, run } = await start()
  flash.load(0, noise(SIZE))
  await read({ ...FLASH, file, offset: 3, len: SIZE - 3, base: 0x9000_0000 })
  run(`objcopy -I ${target} -O binary ${file} a.bin`)
  expectBytes(readFileSync(join(cwd, 'a.bin')), noise(SIZE).subarray(3))
  const moved = run(`srec_cat ${file} ${option} -offset -0x90000003 -o - -binary`)
  expectBytes(moved, noise(SIZE).subarray(3))
})

test("nucleo_flash takes from a linker's ELF, HEX and S-records what objcopy does", async () => {
  const { cwd, run } = await start()
  const flags = `-std=c2x -g -Os -mcpu=cortex-m4 -mthumb -ffreestanding -nostdlib -DVERSION='"1"'`
  run(`arm-none-eabi-gcc ${flags} -T ${FIRMWARE}/memory.ld ${FIRMWARE}/*.c -o a.elf`)
  run('arm-none-eabi-objcopy -O binary --gap-fill 0xff a.elf a.bin')
  run('arm-none-eabi-objcopy -O ihex a.elf a.hex && arm-none-eabi-objcopy -O srec a.elf a.srec')
  for (const name of ['a.elf', 'a.hex', 'a.srec']) {
    expectBytes(
      await toImage(readFileSync(join(cwd, name)), name),
      readFileSync(join(cwd, 'a.bin')),
    )
  }
})
