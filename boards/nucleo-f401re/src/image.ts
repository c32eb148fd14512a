import { readFile } from 'node:fs/promises'
import { ClawError } from '@claw/core'
import { decodeImage, flatten, formatOfContent } from '@claw/image'
import { FIRMWARE } from './model.js'

/** An ELF file is mostly debug information. */
export const MAX_FILE_BYTES = 64 * 1024 * 1024
const FLASH = { start: 0x0800_0000, bytes: 512 * 1024 }
const RAM = { start: 0x2000_0000, bytes: 96 * 1024 }
/** The stack pointer and the Cortex-M's own fifteen exceptions. */
const VECTOR_TABLE_BYTES = 64

const hex = (address: number) => `0x${address.toString(16).padStart(8, '0')}`

export const readOwnImage = () => readFile(new URL('../firmware/firmware.bin', import.meta.url))

/** The version that the image will give in its INFO, if it is a build of claw's firmware. */
export const versionOf = (image: Buffer): string | undefined =>
  new RegExp(`name=${FIRMWARE.name} version=(\\w+)`).exec(image.toString('latin1'))?.[1]

function findFault(image: Buffer): string | undefined {
  if (image.length > FLASH.bytes) return `its ${image.length} bytes do not fit in 512 KiB of flash`
  if (image.length < VECTOR_TABLE_BYTES) return `its ${image.length} bytes hold no vector table`

  const [stack, entry] = [image.readUInt32LE(0), image.readUInt32LE(4)]
  if (stack <= RAM.start || stack > RAM.start + RAM.bytes) {
    return `its stack, at ${hex(stack)}, is outside the 96 KiB of RAM. Build it for the STM32F401RE`
  }
  // An odd address marks Thumb code, which is all that a Cortex-M runs.
  if (entry % 2 === 0 || entry < FLASH.start || entry > FLASH.start + image.length) {
    return `its reset vector, ${hex(entry)}, leads to no code in it. Check that it is whole, and linked at ${hex(FLASH.start)}`
  }
  return undefined
}

const refusal = (name: string, fault: string) =>
  new ClawError('invalid_argument', `${name} is not an image for this board: ${fault}.`, {
    changed: false,
  })

async function decode(content: Uint8Array, name: string, signal?: AbortSignal): Promise<Buffer> {
  // A raw image starts with its stack pointer, which never looks like another format.
  const format = formatOfContent(content)
  if (format === 'raw') return Buffer.from(content)
  const segments = await decodeImage(content, { name, format, machine: 'Arm', signal })
  const start = segments[0]?.address ?? 0
  if (start !== FLASH.start) {
    throw refusal(name, `it starts at ${hex(start)}. Link it at ${hex(FLASH.start)}`)
  }
  const end = FLASH.start + FLASH.bytes
  const stray = segments.find(({ address, bytes }) => address + bytes.length > end)
  if (!stray) return flatten(segments)
  const at = hex(Math.max(stray.address, end))
  throw refusal(name, `it has bytes at ${at}, outside the 512 KiB of flash`)
}

/**
 * The bytes that a file puts in the flash. Refuses an image that cannot start on this chip, though
 * one that passes may still be for another.
 */
export async function toImage(content: Uint8Array, name: string, signal?: AbortSignal) {
  const image = await decode(content, name, signal)
  const fault = findFault(image)
  if (fault) throw refusal(name, fault)
  return image
}
