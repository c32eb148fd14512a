import { ClawError, formatHex, type ToolContext } from '@claw/core'
import {
  decodeImage,
  FORMAT_NAMES,
  formatOfContent,
  formatOfFile,
  type ImageFormat,
} from '@claw/image'
import { type Image, spanOf } from './image.js'
import { checkFits, formatCount, formatRange, MAX_IMAGE_BYTES } from './range.js'

interface Placement {
  format?: ImageFormat
  offset: number
  len?: number
  base?: number
}

export interface LoadedImage {
  image: Image
  warnings: string[]
  /** The address in the file that is the chip's 0. Absent for a file with no addresses. */
  base?: number
}

const invalid = (message: string) => new ClawError('invalid_argument', message)

function placeRaw(file: string, bytes: Uint8Array, { format, offset, len, base }: Placement) {
  if (base) throw invalid(`${file} is raw binary, so it takes offset, not base.`)
  if (len !== undefined && len > bytes.length) {
    throw invalid(
      `len is ${len}, but ${file} has only ${formatCount(bytes.length)}. Leave len out.`,
    )
  }
  const seems = format ? 'raw' : formatOfContent(bytes)
  const warning = `${file} looks like ${FORMAT_NAMES[seems]}, but was used as it is, byte for byte. To decode it, set format to "${seems}".`
  return {
    image: [{ offset, bytes: bytes.subarray(0, len) }],
    warnings: seems === 'raw' ? [] : [warning],
  }
}

/** Reads a file, and decodes it if its name or `format` says to. */
export async function loadImage(
  { files, signal }: ToolContext,
  file: string,
  placement: Placement,
): Promise<LoadedImage> {
  const bytes = await files.read(file, MAX_IMAGE_BYTES)
  if (bytes.length === 0) throw invalid(`${file} is empty.`)
  const { format = formatOfFile(file, bytes), offset, len, base = 0 } = placement
  if (format === 'raw') return placeRaw(file, bytes, placement)
  if (offset > 0 || len !== undefined) {
    throw invalid(
      `${file} is ${FORMAT_NAMES[format]}, which has its own addresses, so it takes no offset or len. To move it, use base.`,
    )
  }
  const segments = await decodeImage(bytes, { name: file, format, signal }).catch((error) => {
    const seems = formatOfContent(bytes)
    if (error.code !== 'invalid_argument' || seems === format) throw error
    throw invalid(`${error.message} If it is ${FORMAT_NAMES[seems]}, set format to "${seems}".`)
  })
  const first = segments[0]?.address ?? 0
  if (first < base) throw invalid(`${file} starts at ${formatHex(first)}, below base.`)
  const image = segments.map(({ address, bytes }) => ({ offset: address - base, bytes }))
  return { image, warnings: [], base }
}

/** For a file that was linked for a processor's address map, the error says how to move it. */
export function checkImageFits({ image, base }: LoadedImage, sizeBytes: number, label: string) {
  const span = spanOf(image)
  if (base === undefined || span.offset < sizeBytes) return checkFits(span, sizeBytes, label)
  const first = base + span.offset
  throw invalid(
    `the file's addresses are ${formatRange({ ...span, offset: first })}, and ${label} holds ` +
      `${formatRange({ offset: 0, len: sizeBytes })}. Set base to the address at which the ` +
      `processor sees the chip's first byte, such as ${formatHex(first - (first % sizeBytes))}.`,
  )
}
