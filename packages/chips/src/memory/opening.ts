import type { ChipLink, ToolContext } from '@claw/core'
import { openEepromToRead } from './eeprom.js'
import { openFlash } from './flash.js'
import type { Memory } from './memory.js'
import { isEeprom, type MemoryTarget } from './parts.js'

/** Opens either kind of chip with Commands that count as reads. */
export const openToRead = (
  context: ToolContext,
  target: MemoryTarget,
  link: ChipLink,
  args: { speed: number; size?: number },
): Promise<Memory> =>
  isEeprom(target)
    ? openEepromToRead(context, link, target)
    : openFlash(context, target, link, args)
