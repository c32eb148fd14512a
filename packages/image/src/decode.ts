import { ClawError } from '@claw/core'
import { readElf } from './elf.js'
import { type ImageFormat, refuserFor } from './format.js'
import { decodeIntelHex } from './intel-hex.js'
import { decodeSRecords } from './s-record.js'
import { joinSegments, type Segment } from './segment.js'
import { decodeUf2 } from './uf2.js'

export interface DecodeOptions {
  /** What errors call the file. */
  name: string
  format: Exclude<ImageFormat, 'raw'>
  /** The processor that an ELF file must be for, such as "Arm". */
  machine?: string
  signal?: AbortSignal
}

const invalid = (message: string) => new ClawError('invalid_argument', message, { changed: false })

async function readSegments(content: Uint8Array, options: DecodeOptions): Promise<Segment[]> {
  const { name, format, machine, signal } = options
  if (format === 'elf') {
    const elf = readElf(content, name)
    if (!machine || elf.machine === machine) return elf.segments
    throw invalid(`${name} is built for ${elf.machine}, not for ${machine}.`)
  }
  const refuse = refuserFor(name, format)
  if (format === 'uf2') return joinSegments(decodeUf2(content, name), refuse)
  const decode = format === 'ihex' ? decodeIntelHex : decodeSRecords
  return joinSegments(await decode(content, { refuse, signal }), refuse)
}

/** A file's bytes at their load addresses: in ascending order, none empty, and none touching. */
export async function decodeImage(content: Uint8Array, options: DecodeOptions): Promise<Segment[]> {
  const segments = await readSegments(content, options)
  if (segments.length > 0) return segments
  throw invalid(`${options.name} has no data records, so there is nothing to write.`)
}
