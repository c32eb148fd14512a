import type { StandardSchema, ToolContext, ToolScope } from '@claw/core'
import { arg, ClawError, type Field, type LineSettings, limits, type Parsed } from '@claw/core'
import { withoutRange } from '../without-range.js'
import { compileRegex, MATCH_BYTES } from './regex.js'

const MAX_PATTERNS = 32

export const pattern = arg.string().map((text, refuse) => {
  if (text === '') refuse('it is empty.')
  const size = Buffer.byteLength(text)
  return size <= MATCH_BYTES ? text : refuse(`${size} bytes are over the limit of ${MATCH_BYTES}.`)
})

/** The strings in the JSON text of a list, which is how some models send one. */
function listedIn(text: string): string[] {
  if (!text.trimStart().startsWith('[')) return []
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

export const terse = (field: Field<number>) => withoutRange(field).optional()

export const byteCount = arg.integer({ min: 1, max: limits.transferBytes })

export const framingFields = {
  baud: terse(arg.integer({ min: 1, max: 12_000_000 })).describe('Rate'),
  data_bits: arg.choice([5, 6, 7, 8]).optional().describe('Per byte'),
  parity: arg.choice(['none', 'even', 'odd']).optional().orEmpty().describe('Parity bit'),
  stop_bits: arg.choice([1, 2]).optional().describe('Per byte'),
}

/** What the three tools share: when a read stops, where it starts, and the line settings. */
export const readFields = {
  len: terse(arg.integer({ min: 1 })).describe('Stop after N bytes'),
  until: until.optional().orEmpty().describe('Stop at any of these'),
  until_regex: pattern.optional().orEmpty().describe('Stop at this RE2 regex'),
  until_hex: arg.bytes({ max: MATCH_BYTES }).optional().orEmpty().describe('Stop at these bytes'),
  idle_ms: terse(arg.milliseconds({ min: 1 })).describe('Stop at silence'),
  timeout_ms: terse(arg.milliseconds()).describe('Default 1000'),
  cursor: cursor.optional().orEmpty().describe('Read position, or "now"'),
  timestamps: arg.boolean().optional().describe('Time each line'),
  file: arg.string().optional().orEmpty().describe('Save bytes here'),
  overwrite: arg.boolean().optional().describe('Replace file'),
  ...framingFields,
  flow_control: arg
    .choice(['none', 'rtscts', 'xonxoff'])
    .optional()
    .orEmpty()
    .describe('Handshake'),
}

export type ReadArgs = Parsed<ReturnType<typeof arg.object<typeof readFields>>>

type Checked = ReadArgs & { grep?: string }

async function checkRegex<T extends Checked>(value: T, key: 'until_regex' | 'grep') {
  try {
    await compileRegex(value[key] ?? '', { mayBeEmpty: key === 'grep' })
    return { value }
  } catch (error) {
    return { issues: [{ message: ClawError.from(error).message, path: [key] }] }
  }
}

/** Adds the checks that span arguments. A pattern's engine loads only if needed, so that is async. */
export function checkingRead<T extends Checked>(field: Field<T>): StandardSchema<T> {
  const standard = field['~standard']
  return {
    '~standard': {
      ...standard,
      validate(input) {
        const result = standard.validate(input)
        if (!('value' in result)) return result
        const { len = 0, file, grep, until_regex: regex } = result.value
        if (len > limits.transferBytes && !file) {
          const message = `${len} is over the limit of ${limits.transferBytes}. For more, give file.`
          return { issues: [{ message, path: ['len'] }] }
        }
        return grep || regex ? checkRegex(result.value, grep ? 'grep' : 'until_regex') : result
      },
    },
  }
}

export const hasPattern = (args: ReadArgs) =>
  Boolean(args.until?.length || args.until_regex || args.until_hex)

/** Whether a call that writes should also read. */
export const wantsReply = (args: ReadArgs) =>
  hasPattern(args) ||
  Boolean(args.timestamps) ||
  (args.len ?? args.idle_ms ?? args.timeout_ms ?? args.cursor ?? args.file) !== undefined

export function lineSettings(args: ReadArgs): Partial<LineSettings> | undefined {
  const { baud, data_bits: dataBits, parity, stop_bits: stopBits, flow_control: flowControl } = args
  if ((baud ?? dataBits ?? parity ?? stopBits ?? flowControl) === undefined) return undefined
  const settings = Object.entries({ baud, dataBits, parity, stopBits, flowControl })
  return Object.fromEntries(settings.filter(([, value]) => value !== undefined))
}

/** What a change to a console reaches, since the program behind it can drive any pin. */
export const consoleTargets = (scope: ToolScope) =>
  scope.capability('serial').console ? ('device' as const) : undefined

export async function applyLineSettings(args: ReadArgs, { send }: ToolContext): Promise<void> {
  const settings = lineSettings(args)
  if (settings) await send({ name: 'serial.control', params: { settings } })
}
