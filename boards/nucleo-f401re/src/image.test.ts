import { expect, test } from 'vitest'
import { createElf } from '../../../packages/image/test/files.js'
import { createImage } from '../test/host.js'
import { readOwnImage, toImage, versionOf } from './image.js'

test('the shipped image passes, and only it has a version', async () => {
  const own = await readOwnImage()
  expect(await toImage(own, 'firmware.bin')).toEqual(own)
  expect([versionOf(own), versionOf(createImage())]).toEqual([
    expect.stringMatching(/^[\da-f]{8}$/),
    undefined,
  ])
})

const text = (address) => ({ name: '.text', address, bytes: createImage() })
const data = (loadAddress) => ({
  name: '.data',
  address: 0x2000_0000,
  loadAddress,
  bytes: Buffer.of(7),
})

test('an ELF file gives its sections at their load addresses, with gaps erased', async () => {
  const elf = createElf([text(0x0800_0000), data(0x0800_0102)])
  expect(await toImage(elf, 'app')).toEqual(Buffer.from([...createImage(), 0xff, 0xff, 7]))
})

test.each([
  ['not valid ELF', Buffer.from('\x7fELF'.padEnd(100))],
  ['no end record', Buffer.from(':020000040800F2\r\n')],
  ['starts at 0x08008000', createElf([text(0x0800_8000)])],
  ['bytes at 0x20000000', createElf([text(0x0800_0000), data(0x2000_0000)])],
  ['do not fit', Buffer.concat([createImage(), Buffer.alloc(512 * 1024)])],
  ['0 bytes hold no vector table', Buffer.alloc(0)],
  ['stack, at 0xffffffff', Buffer.alloc(1024, 0xff)],
  ['stack, at 0x20020000', createImage({ stack: 0x2002_0000 })],
  ['reset vector, 0x08000040', createImage({ entry: 0x0800_0040 })],
  ['reset vector, 0x08008041', createImage({ entry: 0x0800_8041 })],
  ['reset vector, 0x00000041', createImage({ entry: 0x41 })],
])('an image is refused with "%s"', async (why, image) => {
  await expect(toImage(image, 'app.bin')).rejects.toThrow(why)
})
