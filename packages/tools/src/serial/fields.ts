import type { StandardSchema, ToolContext } from '@claw/core'
import { arg, ClawError, type Field, type LineSettings, limits, type Parsed } from '@claw/core'
import { compileRegex, MATCH_BYTES } from './matcher.js'

const MAX_PATTERNS = 32

const pattern = arg.string().map((text, refuse) => {
  if (text === '') refuse('it is empty.')
  const size = Buffer.byteLength(text)
  return size <= MATCH_BYTES ? text : refuse(`${size} bytes are over the limit of ${MATCH_BYTES}.`)
})

/** The strings in the JSON text of a list, which is how some models send one. */
function listedIn(text: string): string[] {
  try {
    const list: unknown = JSON.parse(text)
    return Array.isArray(list) && list.every((item) => item && typeof item === 'string') ? list : []
  } catch {
    return []
  }
}

const patterns = arg.list(pattern, { max: MAX_PATTERNS })

/** A device may print JSON, so the text of a list is also waited for as it stands. */
const until = patterns.map((texts) =>
  texts.flatMap((text) => [...patterns.parse(listedIn(text)), text]),
)

const cursor = arg.custom({ type: 'string' }, (value) =>
  typeof value === 'string' && /^\s*now\s*$/i.test(value)
    ? Number.POSITIVE_INFINITY
    : arg.integer().parse(value),
)

/** An optional number whose range is checked but, to save a model's tokens, not advertised. */
export const terse = (field: Field<number>) =>
  arg.custom({ type: 'integer' }, field.parse).optional()

export const byteCount = arg.integer({ min: 1, max: limits.transferBytes })

export const framingFields = {
  baud: terse(arg.integer({ min: 1, max: 12_000_000 })),
  data_bits: arg.choice([5, 6, 7, 8]).optional(),
  parity: arg.choice(['none', 'even', 'odd']).optional().orEmpty(),
  stop_bits: arg.choice([1, 2]).optional(),
}

/** What the three tools share: when a read stops, where it starts, and the line settings. */
export const readFields = {
  len: byteCount.optional(),
  until: until.optional().orEmpty(),
  until_regex: pattern.optional().orEmpty(),
  idle_ms: terse(arg.milliseconds({ min: 1 })),
  timeout_ms: terse(arg.milliseconds()),
  cursor: cursor.optional().orEmpty(),
  ...framingFields,
  flow_control: arg.choice(['none', 'rtscts', 'xonxoff']).optional().orEmpty(),
}

export type ReadArgs = Parsed<ReturnType<typeof arg.object<typeof readFields>>>

/** Also refuses a bad `until_regex` before any I/O. Its engine loads only then, so that is async. */
export function checkingRegex<T extends ReadArgs>(field: Field<T>): StandardSchema<T> {
  const standard = field['~standard']
  const check = (value: T, source: string) =>
    compileRegex(source).then(
      () => ({ value }),
      (error) => ({ issues: [{ message: ClawError.from(error).message, path: ['until_regex'] }] }),
    )
  return {
    '~standard': {
      ...standard,
      validate(input) {
        const result = standard.validate(input)
        if (!('value' in result) || !result.value.until_regex) return result
        return check(result.value, result.value.until_regex)
      },
    },
  }
}

export const hasPattern = (args: ReadArgs) => Boolean(args.until?.length || args.until_regex)

/** Whether a call that writes should also read. */
export const wantsReply = (args: ReadArgs) =>
  hasPattern(args) || (args.len ?? args.idle_ms ?? args.timeout_ms ?? args.cursor) !== undefined

export function lineSettings(args: ReadArgs): Partial<LineSettings> | undefined {
  const { baud, data_bits: dataBits, parity, stop_bits: stopBits, flow_control: flowControl } = args
  if ((baud ?? dataBits ?? parity ?? stopBits ?? flowControl) === undefined) return undefined
  const settings = Object.entries({ baud, dataBits, parity, stopBits, flowControl })
  return Object.fromEntries(settings.filter(([, value]) => value !== undefined))
}

export async function applyLineSettings(args: ReadArgs, { send }: ToolContext): Promise<void> {
  const settings = lineSettings(args)
  if (settings) await send({ name: 'serial.control', params: { settings } })
}
