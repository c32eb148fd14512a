import { ClawError } from '@claw/core'
import { decodeImage, formatOfContent, formatOfFile, type Segment } from '@claw/image'
import { codeAddress } from '../cortex-m/architecture.js'
import { contains, formatAddress, rangeOf } from '../memory.js'
import {
  MAX_FILE_BYTES,
  type Program,
  parseProgram,
  readConfiguredProgram,
} from '../program/program.js'
import type { Target } from './target.js'

export interface Image {
  name: string
  segments: readonly Segment[]
  /** Only an ELF file has one. */
  program?: Program
}

const invalid = (message: string) => new ClawError('invalid_argument', message)

/** With no `base`, a binary goes at the start of flash, if its reset vector shows that it belongs there. */
async function placeBinary(target: Target, name: string, bytes: Uint8Array, base?: number) {
  if (bytes.length === 0) throw invalid(`${name} is empty.`)
  if (base !== undefined) return { address: base, bytes }
  const entry = bytes.length >= 8 ? Buffer.from(bytes.subarray(4, 8)).readUInt32LE() : 0
  const [first] = (await target.describe()).flash
  // Flash starts on a 16 MiB boundary on nearly every chip.
  const segment = { address: first?.address ?? (entry & 0xff00_0000) >>> 0, bytes }
  if (entry & 1 && contains(rangeOf(segment), codeAddress(entry))) return segment
  const why = `it does not start with a vector table for ${formatAddress(segment.address)}`
  throw invalid(`${name} is a raw binary, and ${why}. Give base, the address that it belongs at.`)
}

export async function loadImage(target: Target, file?: string, base?: number): Promise<Image> {
  const { context } = target
  const fromProgram = (program: Program) => ({ ...program, program })
  const ownAddresses = (name: string) => invalid(`${name} has its own addresses. Leave out base.`)
  if (file === undefined) {
    const { elf } = context.capability('debug')
    if (!elf)
      throw invalid("there is nothing to flash. Give file, or set elf in the device's config.")
    if (base !== undefined) throw ownAddresses('the ELF file')
    return fromProgram(await readConfiguredProgram(elf))
  }
  const content = await context.files.read(file, MAX_FILE_BYTES)
  // Build tools name ELF files in many ways, and no firmware starts as these formats do.
  const named = formatOfFile(file, content)
  const format = named === 'raw' ? formatOfContent(content) : named
  if (format === 'raw') {
    return { name: file, segments: [await placeBinary(target, file, content, base)] }
  }
  if (base !== undefined) throw ownAddresses(file)
  if (format === 'elf') return fromProgram(parseProgram(content, file))
  const { signal } = context
  return { name: file, segments: await decodeImage(content, { name: file, format, signal }) }
}
