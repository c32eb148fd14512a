import { createHash } from 'node:crypto'
import { readFile, stat } from 'node:fs/promises'
import { basename } from 'node:path'
import { ClawError } from '@claw/core'
import { type Elf, readElf, type Segment } from '@claw/image'
import { ADDRESS_SPACE, endOf, rangeOf } from '../memory.js'
import { Symbols } from './symbols.js'

export const MAX_FILE_BYTES = 256 * 1024 * 1024

const [SHT_DYNAMIC, SHT_ARM_ATTRIBUTES] = [6, 0x7000_0003]

/**
 * The attributes that toolchains write first: the format, the vendor "aeabi", the file's scope, the
 * CPU's names (tags 4 and 5), its architecture (tag 6) and its profile (tag 7).
 */
// biome-ignore lint/suspicious/noControlCharactersInRegex: the section is binary
const ARM_PROFILE = /^A.{4}aeabi\0\x01.{4}(?:[C\x04\x05][^\0]*\0)*\x06.\x07([AR])/s

/** An ELF file for a Cortex-M. */
export interface Program {
  readonly name: string
  readonly content: Uint8Array
  /** Of `segments`. */
  readonly sha256: string
  /** What flashing stores. */
  readonly segments: readonly Segment[]
  readonly symbols: Symbols
  readonly hasDebugInfo: boolean
}

/** What the file is built for, unless it could be a Cortex-M. */
function findForeignTarget({ machine, bits, littleEndian, sections }: Elf): string | undefined {
  if (machine !== 'Arm' || bits !== 32) return machine
  if (!littleEndian) return 'big-endian Arm'
  if (sections.some(({ type }) => type === SHT_DYNAMIC)) return 'an operating system'
  const attributes = sections.find(({ type }) => type === SHT_ARM_ATTRIBUTES)?.bytes ?? []
  const profile = ARM_PROFILE.exec(Buffer.from(attributes).toString('latin1', 0, 256))?.[1]
  return profile && `a Cortex-${profile}`
}

export function parseProgram(content: Uint8Array, name: string): Program {
  const elf = readElf(content, name)
  const foreign = findForeignTarget(elf)
  if (foreign) {
    throw new ClawError('invalid_argument', `${name} is built for ${foreign}, not for a Cortex-M.`)
  }
  const { segments } = elf
  if (segments.length === 0 || segments.some((each) => endOf(rangeOf(each)) > ADDRESS_SPACE)) {
    throw new ClawError('invalid_argument', `${name} holds no program that fits in memory.`)
  }
  const hash = createHash('sha256')
  for (const { address, bytes } of segments) hash.update(`${address} ${bytes.length}`).update(bytes)
  const hasDebugInfo = elf.sections.some((section) => section.name.endsWith('debug_line'))
  return {
    name,
    content,
    hasDebugInfo,
    sha256: hash.digest('hex'),
    segments,
    symbols: new Symbols(elf),
  }
}

/** Reads the config's `elf` as it is now, since it is rebuilt while claw runs. */
export async function readConfiguredProgram(path: string): Promise<Program> {
  const stats = await stat(path).catch(() => undefined)
  if (!stats?.isFile() || stats.size > MAX_FILE_BYTES) {
    const why = stats?.isFile() ? 'is over 256 MiB' : 'is not a file'
    throw new ClawError('invalid_config', `elf: ${path} ${why}. Build it, or correct the path.`)
  }
  return parseProgram(await readFile(path), basename(path))
}
