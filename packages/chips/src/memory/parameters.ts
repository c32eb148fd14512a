import { arg, limits, type Parsed } from '@claw/core'
import { targetFields } from '../target.js'
import { KIB, MAX_IMAGE_BYTES } from './range.js'

const DEFAULT_SPEED_HZ = 1_000_000

const SMALLEST_FLASH_BYTES = 32 * KIB

const path = arg
  .string()
  .map((path, refuse) => (path.trim() ? path : refuse('it is empty. Give a path.')))

/** A limit that no chip comes near is checked but, to save a model's tokens, not advertised. */
const integer = (range: { min?: number; max: number }) =>
  arg.custom({ type: 'integer' }, arg.integer(range).parse)

const fields = {
  ...targetFields,
  chip: targetFields.chip.describe('24c01 to 24cm02, or spi-nor'),
  addr: targetFields.addr.describe('Default "0x50"'),
  offset: arg.integer().default(0),
  len: integer({ min: 1, max: MAX_IMAGE_BYTES }).optional(),
  file: path.describe('.bin, .hex, .srec, .elf or .uf2').optional(),
  format: arg
    .choice(['raw', 'ihex', 'srec', 'elf', 'uf2'])
    .describe('Default: by extension')
    .optional()
    .orEmpty(),
  base: integer({ max: 2 ** 32 - 1 })
    .describe("The file's address of the chip's byte 0")
    .optional()
    .orEmpty(),
  size: integer({ min: SMALLEST_FLASH_BYTES, max: MAX_IMAGE_BYTES })
    .map((size, refuse) =>
      Number.isInteger(Math.log2(size)) ? size : refuse('a flash holds a power of two of bytes.'),
    )
    .describe('Flash size, if claw cannot tell')
    .optional()
    .orEmpty(),
  speed: integer({ min: 1, max: 125_000_000 })
    .describe(`SPI Hz. Default ${DEFAULT_SPEED_HZ}`)
    .default(DEFAULT_SPEED_HZ),
}

export const readParameters = arg
  .object({
    ...fields,
    overwrite: arg.boolean().optional(),
    compare: path.describe('A file to compare with').optional().orEmpty(),
  })
  .map((args, refuse) => {
    const { file, compare, len = 0 } = args
    if (file !== undefined && compare !== undefined) refuse('give either file or compare.')
    if ((file ?? compare) === undefined && len > limits.transferBytes) {
      refuse(`len is over the limit of ${limits.transferBytes} for a result. Give a file.`)
    }
    return args
  })

export const writeParameters = arg
  .object({
    ...fields,
    // An empty address must not fall back to the default, where another chip may be.
    addr: arg.address().describe('Default "0x50"').optional(),
    // A read still refuses an empty path, so that no backup is thought to be made when it is not.
    file: fields.file.orEmpty(),
    data: arg.bytes().optional().orEmpty(),
    fill: arg
      .hex({ max: 0xff })
      .describe('One byte, over len or to the end. "FF" erases')
      .optional()
      .orEmpty(),
    unlock: arg
      .boolean()
      .describe("Lift a flash's write protection for this write")
      .optional()
      .orEmpty(),
  })
  .map((args, refuse) => {
    const { data, file, fill, base, len } = args
    if ([data, file, fill].filter((each) => each !== undefined).length !== 1) {
      refuse('give either data or file, or else fill.')
    }
    if (base && file === undefined) refuse('base moves the addresses of a file. Use offset.')
    if (data && len !== undefined && len !== data.length) {
      refuse(`len is ${len}, but data has ${data.length}. Leave len out.`)
    }
    return args
  })

export type ReadArgs = Parsed<typeof readParameters>
export type WriteArgs = Parsed<typeof writeParameters>
