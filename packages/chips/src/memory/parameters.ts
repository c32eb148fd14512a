import { arg, limits, type Parsed } from '@claw/core'
import { targetFields } from '../target.js'
import { isIntelHex } from './image.js'
import { MAX_IMAGE_BYTES } from './range.js'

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

export const readParameters = arg
  .object({ ...fields, overwrite: arg.boolean().optional() })
  .map((args, refuse) =>
    args.file === undefined && (args.len ?? 0) > limits.transferBytes
      ? refuse(`len is over the limit of ${limits.transferBytes} for a result. Give a file.`)
      : args,
  )

export const writeParameters = arg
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
