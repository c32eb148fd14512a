import { Field, type Parsed, refuse, within } from './field.js'
import { quote, suggest } from './text.js'

interface Range {
  min?: number
  max?: number
}

const NUMERAL = /^(?:[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|0x[\da-f]+)$/i

function toNumber(value: unknown, { min = 0, max = Number.MAX_SAFE_INTEGER }: Range): number {
  const parsed = typeof value === 'string' && NUMERAL.test(value.trim()) ? Number(value) : value
  if (typeof parsed !== 'number' || Number.isNaN(parsed)) refuse(`${quote(value)} is not a number.`)
  if (parsed < min) refuse(`${quote(value)} is below the minimum of ${min}.`)
  if (parsed > max) refuse(`${quote(value)} is over the limit of ${max}.`)
  return parsed
}

const bounds = ({ min, max }: Range) => ({
  ...(min ? { minimum: min } : {}),
  ...(max === undefined ? {} : { maximum: max }),
})

/** A number or a numeric string. It is at least 0 unless `min` says otherwise. */
export const number = (range: Range = {}): Field<number> =>
  new Field({ type: 'number', ...bounds(range) }, (value) => toNumber(value, range))

/** A whole number, also as `"9600"` or `"0x1000"`. It is at least 0 unless `min` says otherwise. */
export const integer = (range: Range = {}): Field<number> =>
  new Field({ type: 'integer', ...bounds(range) }, (value) => {
    const parsed = toNumber(value, range)
    return Number.isInteger(parsed) ? parsed : refuse(`${quote(value)} is not a whole number.`)
  })

export const boolean = (): Field<boolean> =>
  new Field({ type: 'boolean' }, (value) => {
    const word = typeof value === 'object' ? '' : String(value).trim().toLowerCase()
    if (word === 'true' || word === '1') return true
    if (word === 'false' || word === '0') return false
    return refuse(`${quote(value)} is neither true nor false.`)
  })

/** Text. A number stands for its digits, since models send a bus or a serial number as one. */
export const string = (): Field<string> =>
  new Field({ type: 'string' }, (value) => {
    if (typeof value === 'string') return value
    return Number.isSafeInteger(value) ? String(value) : refuse(`${quote(value)} is not text.`)
  })

/** One of a few words, in any case, or of a few numbers, which are advertised as a range. */
export function choice<const T extends readonly string[] | readonly number[]>(
  values: T,
): Field<T[number]> {
  const json =
    typeof values[0] === 'string'
      ? { type: 'string', enum: values }
      : { type: 'integer', minimum: values[0], maximum: values.at(-1) }
  return new Field(json, (value) => {
    const word = typeof value === 'object' ? '' : String(value).trim().toLowerCase()
    const all: readonly T[number][] = values
    const found = all.find((candidate) => String(candidate).toLowerCase() === word)
    return found ?? refuse(`${quote(value)} is not one of ${values.join(', ')}.`)
  })
}

/** Some hosts and models can only pass a list or a table as its JSON text. */
function fromJsonText(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value
  try {
    return JSON.parse(value)
  } catch {
    // The parser's message quotes the text, which may be sensitive.
    return refuse('it is text that is not valid JSON. Check its quotes and brackets.')
  }
}

/** A list. A lone value is a list of one. Unless its items can be text, it may be JSON text. */
export const list = <T>(item: Field<T>, { max }: { max?: number } = {}): Field<T[]> =>
  new Field({ type: 'array', items: item.json }, (input) => {
    const value = (item.json.type ?? 'string') === 'string' ? input : fromJsonText(input)
    if (!Array.isArray(value)) return [item.parse(value)]
    if (max !== undefined && value.length > max) {
      refuse(`${value.length} items are over the limit of ${max}.`)
    }
    return Array.from(value, (member, index) => within(index, () => item.parse(member)))
  })

function toTable(input: unknown): Record<string, unknown> {
  const value = fromJsonText(input)
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    refuse(`${quote(value)} is not a table of named values.`)
  }
  return value as Record<string, unknown>
}

/** A table with any keys. Without `member`, its values pass as they are. */
export function record(): Field<Record<string, unknown>>
export function record<T>(member: Field<T>): Field<Record<string, T>>
export function record(member?: Field<unknown>): Field<Record<string, unknown>> {
  return new Field({ type: 'object' }, (value) => {
    if (!member) return toTable(value)
    const entries = Object.entries(toTable(value))
    return Object.fromEntries(entries.map(([key, v]) => [key, within(key, () => member.parse(v))]))
  })
}

type Shape = Record<string, Field<unknown>>

type ParsedShape<S extends Shape> = {
  [K in keyof S as undefined extends Parsed<S[K]> ? never : K]: Parsed<S[K]>
} & { [K in keyof S as undefined extends Parsed<S[K]> ? K : never]?: Parsed<S[K]> }

/** A table with these keys. Null means absent, and any other key is refused. */
export function object<S extends Shape>(shape: S): Field<ParsedShape<S>> {
  const fields = Object.entries(shape)
  const required = fields.filter(([, field]) => field.required).map(([key]) => key)
  const json = {
    type: 'object',
    properties: Object.fromEntries(fields.map(([key, field]) => [key, field.json])),
    ...(required.length > 0 ? { required } : {}),
  }
  return new Field(json, (value) => {
    const input = toTable(value)
    for (const key in input) {
      if (Object.hasOwn(shape, key) || input[key] == null) continue
      refuse(`unknown key ${quote(key)}. ${suggest(key, Object.keys(shape))}`)
    }
    const output: Record<string, unknown> = {}
    for (const [key, field] of fields) {
      if (field.required && input[key] == null) refuse(`"${key}" is required.`)
      const parsed = within(key, () => field.parse(input[key]))
      if (parsed !== undefined) output[key] = parsed
    }
    return output as ParsedShape<S>
  })
}

/** A field with a parser of your own. */
export const custom = <T>(
  json: Field<T>['json'],
  parse: (value: unknown, refuse: (why: string) => never) => T,
): Field<T> => new Field(json, (value) => parse(value, refuse))
