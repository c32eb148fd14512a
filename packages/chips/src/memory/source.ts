import type { ToolContext } from '@claw/core'
import { describeTarget } from '../target.js'
import { checkImageFits, type LoadedImage, loadImage } from './image-file.js'
import type { Memory } from './memory.js'
import type { WriteArgs } from './parameters.js'
import type { MemoryTarget } from './parts.js'
import { checkFits } from './range.js'

type Extent = Pick<Memory, 'sizeBytes' | 'label'>

/**
 * Reads what a write is to store, before any I/O. The function that it returns places that on the
 * chip, whose size a `fill` needs, and refuses what does not fit.
 */
export async function loadSource(args: WriteArgs, context: ToolContext, target: MemoryTarget) {
  const { data, file, fill, offset, len } = args
  const given = file === undefined ? undefined : await loadImage(context, file, args)
  function placeOn({ sizeBytes, label }: Extent): LoadedImage {
    if (given) {
      checkImageFits(given, sizeBytes, label)
      return given
    }
    const count = data?.length ?? len ?? Math.max(sizeBytes - offset, 1)
    checkFits({ offset, len: count }, sizeBytes, label)
    return { image: [{ offset, bytes: data ?? Buffer.alloc(count, fill) }], warnings: [] }
  }
  if (target.eeprom) placeOn({ ...target.eeprom, label: describeTarget(target) })
  return placeOn
}
