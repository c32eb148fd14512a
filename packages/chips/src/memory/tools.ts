import {
  arg,
  defineTool,
  type Footprint,
  formatBytes,
  limits,
  type Parsed,
  type Tool,
  type ToolScope,
} from '@claw/core'
import { describeTarget, footprintOf, targetFields } from '../target.js'
import { isIntelHex } from './image.js'
import { findMemory } from './parts.js'
import { checkFits, formatOffset, MAX_IMAGE_BYTES } from './range.js'

const DEFAULT_SPEED_HZ = 1_000_000

const fields = {
  ...targetFields,
  chip: targetFields.chip.describe('24c01 to 24c512, or spi-nor'),
  addr: targetFields.addr.describe('Default "0x50"'),
  offset: arg.integer().default(0),
  len: arg.integer({ min: 1, max: MAX_IMAGE_BYTES }).optional(),
  file: arg
    .string()
    .map((path, refuse) => (path.trim() ? path : refuse('it is empty. Give a path.')))
    .describe('Raw binary, or Intel HEX if .hex')
    .optional(),
  speed: arg
    .integer({ min: 1, max: 125_000_000 })
    .describe(`SPI Hz. Default ${DEFAULT_SPEED_HZ}`)
    .default(DEFAULT_SPEED_HZ),
}

const readParameters = arg
  .object({ ...fields, overwrite: arg.boolean().optional() })
  .map((args, refuse) =>
    args.file === undefined && (args.len ?? 0) > limits.transferBytes
      ? refuse(`len is over the limit of ${limits.transferBytes} for a result. Give a file.`)
      : args,
  )

const writeParameters = arg
  .object({
    ...fields,
    // An empty address must not fall back to the default, where another chip may be.
    addr: arg.address().describe('Default "0x50"').optional(),
    // A read still refuses an empty path, so that no backup is thought to be made when it is not.
    file: fields.file.orEmpty(),
    data: arg.bytes().optional().orEmpty(),
  })
  .map((args, refuse) => {
    const { data, file, offset, len } = args
    if ((data === undefined) === (file === undefined)) refuse('give either data or file.')
    if (file !== undefined && isIntelHex(file) && (offset > 0 || len !== undefined)) {
      refuse('an Intel HEX file has its own addresses, so it takes no offset or len.')
    }
    if (data && len !== undefined && len !== data.length) {
      refuse(`len is ${len}, but data has ${data.length}. Leave len out.`)
    }
    return args
  })

export type ReadArgs = Parsed<typeof readParameters>
export type WriteArgs = Parsed<typeof writeParameters>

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
