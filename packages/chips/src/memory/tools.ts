import {
  ClawError,
  defineTool,
  type Footprint,
  formatBytes,
  formatHex,
  type Tool,
  type ToolScope,
} from '@claw/core'
import { formatOfName } from '@claw/image'
import { describeTarget, footprintOf } from '../target.js'
import { type ReadArgs, readParameters, type WriteArgs, writeParameters } from './parameters.js'
import { findMemory } from './parts.js'
import { checkFits, formatOffset } from './range.js'

/** Every block's address, or the SPI bus. It refuses a range that no I/O is needed to check. */
function reach(args: ReadArgs | WriteArgs, scope: ToolScope, len = 1): Footprint {
  const target = findMemory(args, scope)
  const { eeprom, declared } = target
  // Any clocking can change an unknown SPI part, so policy counts its ID check as a write.
  if (!eeprom) return { bus: 'spi', adjusts: !declared }
  if ((args.size ?? eeprom.sizeBytes) !== eeprom.sizeBytes) {
    const holds = `${describeTarget(target)} holds ${eeprom.sizeBytes} bytes`
    throw new ClawError('invalid_argument', `size is ${args.size}, but ${holds}. Leave size out.`)
  }
  checkFits({ offset: args.offset, len }, eeprom.sizeBytes, describeTarget(target))
  return { addr: [...new Set([footprintOf(target).addr ?? [], eeprom.addresses].flat())] }
}

/** For the person who is asked. */
function describeWrite({ data, file, fill, offset, len, format, base }: WriteArgs): string {
  const at = `at offset ${formatOffset(offset)}`
  if (data) return `write ${formatBytes(data)} ${at}`
  if (fill !== undefined)
    return `fill ${len ? `${len} bytes` : 'all bytes'} from offset ${formatOffset(offset)} with ${formatHex(fill)}`
  const isRaw = (format ?? formatOfName(file ?? '')) === 'raw'
  const own = `at its own addresses${base ? ` less ${formatHex(base)}` : ''}`
  const where = isRaw && !base ? at : own
  return `write ${len ? `${len} bytes of ` : ''}the file ${file} ${where}`
}

// The drivers load on first use, which keeps them out of every other command's start.

const memoryRead = defineTool({
  name: 'memory_read',
  description:
    'Read an I2C EEPROM or SPI flash: 256 bytes by default and at most 4096, or all of it into ' +
    'a file, read twice and compared. Pass the exact part as chip.',
  parameters: readParameters,
  // A function, so that it takes `confirm`: an EEPROM that fails to prove its size needs that.
  effect: () => 'read',
  hints: { destructive: false, savesFiles: true },
  needs: ['i2c', 'spi'],
  background: true,
  device: (args, bench) => findMemory(args, bench).device,
  touches: (args, scope) => reach(args, scope, args.len),
  async execute({ compare, ...args }, context) {
    if (compare !== undefined) {
      const { compareMemory } = await import('./compare.js')
      return compareMemory({ ...args, compare }, context, findMemory(args, context))
    }
    const { readMemory } = await import('./dump.js')
    return readMemory(args, context, findMemory(args, context))
  },
})

const memoryWrite = defineTool({
  name: 'memory_write',
  description:
    'Write data or an image file to an I2C EEPROM or SPI flash. It erases as needed, keeps all other ' +
    'bytes, and verifies. Pass the exact part as chip.',
  parameters: writeParameters,
  effect: 'write',
  needs: ['i2c', 'spi'],
  device: (args, bench) => findMemory(args, bench).device,
  background: true,
  touches(args, scope) {
    const { data, file, len, unlock } = args
    const chip = describeTarget(findMemory(args, scope))
    const summary = `in ${chip}, ${unlock ? 'lift the write protection and ' : ''}${describeWrite(args)}`
    return { ...reach(args, scope, data?.length ?? len), summary, files: file ? [file] : [] }
  },
  async preview(args, context) {
    const { previewWrite } = await import('./preview.js')
    return previewWrite(args, context, findMemory(args, context))
  },
  async execute(args, context) {
    const { writeMemory } = await import('./program.js')
    return writeMemory(args, context, findMemory(args, context))
  },
})

export const memoryTools: Tool[] = [memoryRead, memoryWrite]
