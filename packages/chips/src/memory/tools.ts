import { defineTool, type Footprint, formatBytes, type Tool, type ToolScope } from '@claw/core'
import { describeTarget, footprintOf } from '../target.js'
import { isIntelHex } from './image.js'
import { type ReadArgs, readParameters, writeParameters } from './parameters.js'
import { findMemory } from './parts.js'
import { checkFits, formatOffset } from './range.js'

/** Every block's address, or the SPI bus. It refuses a range that no I/O is needed to judge. */
function reach(args: ReadArgs, scope: ToolScope, len = 1): Footprint {
  const target = findMemory(args, scope)
  const { eeprom, declared } = target
  // Any clocking can change an unknown SPI part, so policy counts its ID check as a write.
  if (!eeprom) return { bus: 'spi', adjusts: !declared }
  checkFits({ offset: args.offset, len }, eeprom.sizeBytes, describeTarget(target))
  return { addr: [...new Set([footprintOf(target).addr ?? [], eeprom.addresses].flat())] }
}

// The drivers load on first use, which keeps them out of every other command's start.

const memoryRead = defineTool({
  name: 'memory_read',
  description:
    'Read an I2C EEPROM or SPI flash: 256 bytes by default and at most 4096, or all of it into ' +
    'a file, read twice and compared. Name the exact part.',
  parameters: readParameters,
  // A function, so that it takes `confirm`: an EEPROM that fails to prove its size needs that.
  effect: () => 'read',
  hints: { destructive: false, savesFiles: true },
  needs: ['i2c', 'spi'],
  device: (args, bench) => findMemory(args, bench).device,
  touches: (args, scope) => reach(args, scope, args.len),
  async execute(args, context) {
    const { readMemory } = await import('./dump.js')
    return readMemory(args, context, findMemory(args, context))
  },
})

const memoryWrite = defineTool({
  name: 'memory_write',
  description:
    'Write data or a file to an I2C EEPROM or SPI flash. It erases as needed, keeps all other ' +
    'bytes, and verifies. Name the exact part. If it stops, run it again.',
  parameters: writeParameters,
  effect: 'write',
  needs: ['i2c', 'spi'],
  device: (args, bench) => findMemory(args, bench).device,
  touches(args, scope) {
    const { data, file = '', offset, len } = args
    const what = data ? formatBytes(data) : `${len ? `${len} bytes of ` : ''}the file ${file}`
    const where = isIntelHex(file) ? 'at its own addresses' : `at offset ${formatOffset(offset)}`
    const summary = `in ${describeTarget(findMemory(args, scope))}, write ${what} ${where}`
    return { ...reach(args, scope, data?.length ?? len), summary }
  },
  async execute(args, context) {
    const { writeMemory } = await import('./program.js')
    return writeMemory(args, context, findMemory(args, context))
  },
})

export const memoryTools: Tool[] = [memoryRead, memoryWrite]
