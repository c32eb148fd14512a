import { arg, ClawError, defineTool, type ToolContext, type ToolScope } from '@claw/core'
import { findPoint, targetOf } from './capability.js'
import { checkSpan } from './pdu.js'
import { type Point, type PointEntry, pointFields, registerCount } from './point.js'
import { BROADCAST, TABLES } from './tables.js'
import { decode, encode, wordsPerValue } from './values.js'

const ILLEGAL_ADDRESS = 2
const VALUES_PER_LINE = 10
/** More would not fit a result's `output`. */
const MAX_SHOWN = 800

const pointName = () => arg.string().describe('A name from the config, in place of the others')

const placeOf = ({ unit, table, register }: Point) => ({ unit, table, register })

function titleOf({ name, unit, table, register, type }: Point): string {
  const who = unit === BROADCAST ? 'unit 0 (all units)' : `unit ${unit}`
  const place = `${who}, ${TABLES[table].label} ${register}${type === 'bit' ? '' : `, ${type}`}`
  return name ? `${name} (${place})` : place
}

/** One line, or lines that start with their address. */
function listValues(point: Point, values: number[]): string {
  if (values.length <= VALUES_PER_LINE) return ` ${values.join(' ')}`
  const addressOf = (index: number) => point.register + index * wordsPerValue(point)
  let text = ''
  for (let at = 0; at < Math.min(values.length, MAX_SHOWN); at += VALUES_PER_LINE)
    text += `\n${addressOf(at)}: ${values.slice(at, at + VALUES_PER_LINE).join(' ')}`
  if (values.length <= MAX_SHOWN) return text
  return `${text}\n${values.length - MAX_SHOWN} more, from ${addressOf(MAX_SHOWN)}, are only in data.values.`
}

/** Adds the other way to read the register's number to the device's refusal of it. */
const explainAddress = (point: Point) => (thrown: unknown) => {
  const { code, message, data } = ClawError.from(thrown)
  if (data?.exception !== ILLEGAL_ADDRESS) throw thrown
  const { table, register, hint = 'Some manuals count from 1, and the wire from 0.' } = point
  const sent = `The request was for ${TABLES[table].label} ${register}.`
  throw new ClawError(code, `${message} ${sent} ${hint}`, data)
}

/** Splits a long read between values, so that no value has halves from two moments. */
async function readValues(point: Point, { send, progress }: ToolContext): Promise<number[]> {
  const { max } = TABLES[point.table].read
  const step = max - (max % wordsPerValue(point))
  const total = registerCount(point)
  const items: number[] = []
  while (items.length < total) {
    if (items.length > 0) progress(items.length, total)
    const count = Math.min(step, total - items.length)
    const params = { ...placeOf(point), register: point.register + items.length, count }
    const reply = await send({ name: 'modbus.read', params }).catch(explainAddress(point))
    items.push(...reply.items)
  }
  return decode(items, point)
}

const readFields = Object.entries({ point: pointName().optional(), ...pointFields() })

export const modbusRead = defineTool({
  name: 'modbus_read',
  description: 'Read a named point, or registers, coils or inputs, from a Modbus device.',
  parameters: arg
    .object(Object.fromEntries(readFields.map(([key, field]) => [key, field.orEmpty()])))
    .map((args) => args as PointEntry & { point?: string }),
  effect: 'read',
  needs: 'modbus',
  yields: true,
  touches(args, scope) {
    const limits = scope.capability('modbus')
    const point = findPoint(limits, args)
    if (point.unit === BROADCAST && limits.framing === 'rtu')
      throw new ClawError('invalid_argument', 'unit 0 is a broadcast, which cannot be read.')
    return { targets: [targetOf({ ...point, count: registerCount(point) })] }
  },
  async execute(args, context) {
    const point = findPoint(context.capability('modbus'), args)
    const numbers = await readValues(point, context)
    // JSON has no NaN, which devices use for "no reading".
    const values = numbers.map((value) => (Number.isFinite(value) ? value : null))
    return {
      success: true,
      output: `${titleOf(point)}:${listValues(point, numbers)}`,
      data: { ...placeOf(point), values },
    }
  },
})

const BIT_WORDS = new Map([
  ['on', 1],
  ['true', 1],
  ['off', 0],
  ['false', 0],
])

const anyNumber = arg.number({ min: -Number.MAX_VALUE, max: Number.MAX_VALUE })

const valueField = arg.custom({ type: 'number' }, (value) =>
  anyNumber.parse(
    (typeof value === 'object' ? undefined : BIT_WORDS.get(String(value).toLowerCase())) ?? value,
  ),
)

type WriteArgs = PointEntry & { point?: string; values: number[] }

function planWrite({ values, ...where }: WriteArgs, scope: ToolScope) {
  const point = findPoint(scope.capability('modbus'), where)
  const len = point.len ?? (point.name ? 1 : values.length)
  if (values.length !== len) {
    const why = `${point.name ?? 'len'} is for ${len} ${len === 1 ? 'value' : 'values'}, not ${values.length}.`
    throw new ClawError('invalid_argument', why)
  }
  const params = { ...placeOf(point), items: encode(values, point) }
  const span = checkSpan(params, true)
  return { point, params, span, text: `${titleOf(point)}:${listValues(point, values)}` }
}

export const modbusWrite = defineTool({
  name: 'modbus_write',
  description:
    'Write a named point, holding registers or coils on a Modbus device. Unit 0 is a broadcast.',
  parameters: arg.object({
    point: pointName().optional().orEmpty(),
    ...pointFields(),
    values: arg.list(valueField, { max: TABLES.coil.read.max }),
  }),
  effect: 'write',
  needs: 'modbus',
  yields: true,
  touches(args, scope) {
    const { span, text } = planWrite(args, scope)
    return { targets: [targetOf(span)], summary: text }
  },
  async execute(args, context) {
    const { point, params, text } = planWrite(args, context)
    const { acknowledged } = await context
      .send({ name: 'modbus.write', params })
      .catch(explainAddress(point))
    return {
      success: true,
      output: acknowledged ? `Wrote ${text}` : `Sent ${text}\nNo unit confirms a broadcast.`,
      data: { ...placeOf(point), written: args.values.length, acknowledged },
    }
  },
})
