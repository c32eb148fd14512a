import { crc32 } from 'node:zlib'
import {
  type ChipLink,
  ClawError,
  formatHex,
  formatMemory,
  type ToolContext,
  type ToolResult,
  toHex,
} from '@claw/core'
import { encodeSRecords, FORMAT_NAMES, formatOfName } from '@claw/image'
import { withLink } from '../link.js'
import { ERASED, isUniform } from './bytes.js'
import { describeDuration, dumpMs, isLong } from './duration.js'
import { formatIntelHex } from './intel-hex.js'
import { LOOSE, type Memory, read } from './memory.js'
import { openToRead } from './opening.js'
import type { ReadArgs } from './parameters.js'
import { isEeprom, type MemoryTarget } from './parts.js'
import { trackProgress } from './progress.js'
import { checkFits, formatCount, formatRange, partsOf, type Range } from './range.js'
import { succeed } from './result.js'
import { createSha256 } from './sha256.js'

const DEFAULT_INLINE_BYTES = 256

async function open(context: ToolContext, target: MemoryTarget, link: ChipLink, args: ReadArgs) {
  const memory = await openToRead(context, target, link, args)
  const { offset, file } = args
  const rest = Math.max(memory.sizeBytes - offset, 1)
  const len = args.len ?? (file === undefined ? Math.min(rest, DEFAULT_INLINE_BYTES) : rest)
  checkFits({ offset, len }, memory.sizeBytes, memory.label)
  memory.checkReadable?.({ offset, len })
  const ms = isEeprom(target) ? 0 : dumpMs(file === undefined ? memory.sizeBytes : len, args.speed)
  const subject = file === undefined ? 'A dump of all of it' : 'Such a dump'
  const advice = isLong(ms) ? [describeDuration(subject, ms, args.speed)] : []
  return { memory, range: { offset, len }, advice }
}

const describe = ({ label, sizeBytes }: Memory, range: Range) =>
  `${formatRange(range)} of ${label} (${formatCount(sizeBytes)} in all)`

/** Reads the range twice, returns the first pass, and throws at its end if the second differs. */
async function* readTwice(context: ToolContext, memory: Memory, range: Range) {
  const advance = trackProgress(context, 2 * range.len)
  const sums = new Uint32Array(Math.ceil(range.len / memory.readBytes))
  for (const pass of ['first', 'second']) {
    let index = 0
    for (const part of partsOf(range, memory.readBytes)) {
      const bytes = await memory.readPart(part)
      if (pass === 'first') {
        sums[index] = crc32(bytes)
        yield bytes
      } else if (sums[index] !== crc32(bytes)) {
        const message = `two reads of ${formatRange(part)} differ, so no file was written. ${LOOSE}`
        throw new ClawError('verify_failed', message, { differs: part })
      }
      index++
      await advance(part.len)
    }
  }
  await memory.finish?.()
}

const ENCODERS = { raw: undefined, ihex: formatIntelHex, srec: encodeSRecords }

function chooseEncoder(path: string, format = formatOfName(path)) {
  if (format !== 'elf' && format !== 'uf2') return ENCODERS[format]
  throw new ClawError(
    'invalid_argument',
    `a dump cannot be saved as ${FORMAT_NAMES[format]}. Name the file .bin, .hex or .srec.`,
  )
}

async function dumpToFile(
  context: ToolContext,
  openMemory: () => ReturnType<typeof open>,
  { file: path, offset, overwrite, format, base = 0 }: ReadArgs & { file: string },
): Promise<ToolResult> {
  const encode = chooseEncoder(path, format)
  const hash = createSha256()
  /** What each chunk is filled with, or undefined for a mixed one. */
  const fills = new Set<number | undefined>()
  let opening: ReturnType<typeof open> | undefined
  // The chip is opened by the first chunk, and so only once the path has been checked.
  const opened = () => (opening ??= openMemory())
  async function* chunks() {
    const { memory, range } = await opened()
    if (encode && base + range.offset + range.len > 2 ** 32) {
      throw new ClawError('invalid_argument', 'with that base, the addresses exceed 32 bits.')
    }
    for await (const chunk of readTwice(context, memory, range)) {
      hash.update(chunk)
      fills.add(isUniform(chunk) ? chunk[0] : undefined)
      yield chunk
    }
  }
  const content = encode?.(base + offset, chunks()) ?? chunks()
  const file = await context.files.write(path, content, { overwrite })

  const { memory, range, advice } = await opened()
  const sha256 = hash.digest('hex')
  const warnings = memory.warnings?.() ?? []
  const [fill] = fills
  if (!memory.isUniform && fills.size === 1 && (fill === 0 || fill === ERASED)) {
    warnings.push(
      `Every byte is ${formatHex(fill)}. If it should not be, check the wiring and power.`,
    )
  }
  const lines = [
    `Read ${describe(memory, range)} into ${file}`,
    `${formatCount(range.len)}, read twice alike. SHA-256 ${sha256}`,
    ...advice,
  ]
  return succeed(lines, { file, ...range, size: memory.sizeBytes, sha256 }, warnings)
}

export function readMemory(args: ReadArgs, context: ToolContext, target: MemoryTarget) {
  return withLink(context, target, async (link) => {
    const openMemory = () => open(context, target, link, args)
    const { file } = args
    if (file !== undefined) return dumpToFile(context, openMemory, { ...args, file })
    const { memory, range, advice } = await openMemory()
    const bytes = await read(memory, range)
    await memory.finish?.()
    const sha256 = createSha256().update(bytes).digest('hex')
    return succeed(
      [`${describe(memory, range)}:`, formatMemory(bytes, range.offset), ...advice],
      { hex: toHex(bytes), ...range, size: memory.sizeBytes, sha256 },
      memory.warnings?.(),
    )
  })
}
