import { ClawError, type ToolContext, type ToolResult } from '@claw/core'
import { withLink } from '../link.js'
import { same } from './bytes.js'
import { countBytes, type Image, spanOf } from './image.js'
import { checkImageFits, loadImage } from './image-file.js'
import { LOOSE, type Memory } from './memory.js'
import { openToRead } from './opening.js'
import type { ReadArgs } from './parameters.js'
import type { MemoryTarget } from './parts.js'
import { trackProgress } from './progress.js'
import { formatCount, formatRange, partsOf, type Range } from './range.js'
import { succeed } from './result.js'
import { createSha256 } from './sha256.js'

/** Keeps a result short, however much differs. */
const MAX_RANGES = 16

/** Runs of bytes that differ. Only the first few are kept, and all are counted. */
export class Differences {
  readonly ranges: Range[] = []
  bytes = 0
  #runs = 0
  #end = -1

  add(offset: number, found: Uint8Array, wanted: Uint8Array): void {
    for (let index = 0; index < wanted.length; index++) {
      if (found[index] === wanted[index]) continue
      const at = offset + index
      if (at !== this.#end && ++this.#runs <= MAX_RANGES) this.ranges.push({ offset: at, len: 0 })
      const run = this.ranges[this.#runs - 1]
      if (run) run.len++
      this.bytes++
      this.#end = at + 1
    }
  }

  /** "0x0010-0x0013, 0x0020, and 3 more ranges" */
  describe(shown = MAX_RANGES): string {
    const more = this.#runs - shown
    const listed = this.ranges.slice(0, shown).map(formatRange).join(', ')
    return more > 0 ? `${listed}, and ${formatCount(more, 'more range')}` : listed
  }
}

/** Each part of the image, with what the chip holds there. */
export async function* readAlongside(memory: Memory, image: Image) {
  for (const { offset, bytes } of image) {
    for (const part of partsOf({ offset, len: bytes.length }, memory.readBytes)) {
      const wanted = bytes.subarray(part.offset - offset).subarray(0, part.len)
      yield { part, wanted, found: await memory.readPart(part) }
    }
  }
}

export async function compareMemory(
  args: ReadArgs & { compare: string },
  context: ToolContext,
  target: MemoryTarget,
): Promise<ToolResult> {
  const loaded = await loadImage(context, args.compare, args)
  const [span, count] = [spanOf(loaded.image), countBytes(loaded.image)]
  return withLink(context, target, async (link) => {
    const memory = await openToRead(context, target, link, args)
    checkImageFits(loaded, memory.sizeBytes, memory.label)
    memory.checkReadable?.(span)
    const advance = trackProgress(context, count)
    const differences = new Differences()
    const hash = createSha256()
    for await (const { part, wanted, found } of readAlongside(memory, loaded.image)) {
      if (!same(found, wanted)) {
        if (!same(found, await memory.readPart(part))) {
          const message = `two reads of ${formatRange(part)} differ. ${LOOSE}`
          throw new ClawError('verify_failed', message, { differs: part })
        }
        differences.add(part.offset, found, wanted)
      }
      hash.update(found)
      await advance(part.len)
    }
    await memory.finish?.()

    const equal = differences.bytes === 0
    const subject = `${formatRange(span)} of ${memory.label} (${formatCount(memory.sizeBytes)} in all)`
    const line = equal
      ? `${subject} is equal to ${args.compare}: ${formatCount(count)} compared.`
      : `${subject} differs from ${args.compare} in ${differences.bytes} of ${formatCount(count)}: ${differences.describe()}.`
    const data = { equal, differences: differences.ranges, differing: differences.bytes }
    return succeed(
      [line],
      { ...data, ...span, size: memory.sizeBytes, sha256: hash.digest('hex') },
      [...loaded.warnings, ...(memory.warnings?.() ?? [])],
    )
  })
}
