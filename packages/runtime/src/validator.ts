import {
  arg,
  type JsonSchema,
  nearest,
  type Schema,
  type StandardSchema,
  suggest,
} from '@claw/core'

type Table = Record<string, unknown>
type Validation = Awaited<ReturnType<StandardSchema['~standard']['validate']>>

const SPELLINGS = [
  ['addr', 'address'],
  ['len', 'count', 'length'],
  ['data', 'bytes'],
]

/** How a string is read where a plugin's own schema wants something else. A terminal has no other. */
const FROM_TEXT: Record<string, StandardSchema> = {
  integer: arg.number({ min: Number.NEGATIVE_INFINITY }),
  number: arg.number({ min: Number.NEGATIVE_INFINITY }),
  boolean: arg.boolean(),
  object: arg.record(),
  array: arg.custom({}, (text, refuse) => {
    try {
      return JSON.parse(String(text))
    } catch {
      return refuse('it is text, where a list is needed. Give a list, or the JSON text of one.')
    }
  }),
}
const HEX_KEYS = ['addr', 'address', 'register']
/** n8n adds this to the arguments of every call. */
const HOST_KEY = 'toolCallId'
const hexNumber = arg.hex({ max: 0xffff_ffff })

const isStandard = (schema: Schema): schema is StandardSchema => '~standard' in schema

export const isTable = (value: unknown): value is Table =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** `peripherals.devices[0].port` */
function formatPath(path: readonly (PropertyKey | { key: PropertyKey })[]): string {
  const keys = path.map((step) => (typeof step === 'object' ? step.key : step))
  const steps = keys.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`))
  return steps.join('').replace(/^\./, '')
}

/** Why a table was refused. The caller knows whether that is a bad argument or a bad config. */
export class Invalid extends Error {
  constructor(
    readonly path: string,
    readonly reason: string,
  ) {
    super(path ? `${path}: ${reason}` : reason)
  }
}

function unwrap(validation: Validation, at: PropertyKey[] = []): unknown {
  if (!validation.issues) return validation.value
  const [issue] = validation.issues
  throw new Invalid(formatPath([...at, ...(issue?.path ?? [])]), issue?.message ?? 'it is wrong.')
}

async function validatePlain(schema: JsonSchema, value: Table): Promise<Validation> {
  const { Validator: Checker } = await import('@cfworker/json-schema')
  for (const [key, property] of Object.entries(schema.properties ?? {})) {
    if (property.default !== undefined) value[key] ??= structuredClone(property.default)
  }
  // The checker annotates the schema that it is given.
  const issue = new Checker(structuredClone(schema) as object, '7').validate(value).errors.at(-1)
  if (!issue) return { value }
  return { issues: [{ message: issue.error, path: issue.instanceLocation.split('/').slice(1) }] }
}

/** Gives every kind of Schema the same manners: nulls, spellings, unknown keys, numeric strings. */
export class Validator<T = unknown> {
  readonly json: JsonSchema
  readonly #validate: (value: Table) => Validation | Promise<Validation>
  readonly #readsText: boolean
  /** Each accepted spelling, and the key that it stands for. */
  readonly #keys = new Map<string, string>()

  constructor(schema: Schema<T>) {
    if (isStandard(schema)) {
      const standard = schema['~standard']
      this.json = standard.jsonSchema.input({ target: 'draft-07' })
      this.#validate = standard.validate
      this.#readsText = standard.vendor === 'claw'
    } else {
      this.json = schema
      this.#validate = (value) => validatePlain(schema, value)
      this.#readsText = false
    }
    const own = Object.keys(this.json.properties ?? {})
    for (const key of own) {
      const spellings = SPELLINGS.find((group) => group.includes(key)) ?? []
      for (const spelling of spellings) this.#keys.set(spelling, key)
    }
    for (const key of own) this.#keys.set(key, key)
  }

  declares(key: string): boolean {
    return this.#keys.has(key)
  }

  /** Whether a tool with this schema would be given the key. */
  accepts(key: string): boolean {
    return this.declares(key) || !this.json.properties || Boolean(this.json.additionalProperties)
  }

  /** `others` are keys that the caller has read already. They pass only if the schema has them. */
  async parse(input: Table, others: readonly string[] = []): Promise<T> {
    const table: Table = {}
    for (const spelling of Object.keys(input)) {
      const value = input[spelling]
      if (value == null || (others.includes(spelling) && !this.declares(spelling))) continue
      const key = this.#keys.get(spelling) ?? this.#admit(spelling, others)
      if (key === undefined) continue
      if (Object.hasOwn(table, key)) {
        const given = Object.keys(input).filter((other) => this.#keys.get(other) === key)
        throw new Invalid('', `"${given.join('" and "')}" mean the same. Give only one.`)
      }
      table[key] =
        this.#readsText || typeof value !== 'string' ? value : await this.#read(key, value)
    }
    return unwrap(await this.#validate(table)) as T
  }

  /** A key that the schema does not declare: kept, dropped (undefined) or refused. */
  #admit(key: string, others: readonly string[]): string | undefined {
    const { properties, additionalProperties } = this.json
    if (key !== '__proto__' && (additionalProperties || !properties)) return key
    if (key === HOST_KEY) return undefined
    // A slip in another spelling, such as "adress", still leads to its key.
    const meant = this.#keys.get(nearest(key, [...this.#keys.keys()], 1) ?? key) ?? key
    const hint = suggest(meant, [...new Set([...Object.keys(properties ?? {}), ...others])])
    throw new Invalid('', `unknown key ${JSON.stringify(key.slice(0, 64))}. ${hint}`)
  }

  async #read(key: string, text: string): Promise<unknown> {
    const type = this.json.properties?.[key]?.type ?? ''
    const isHex = ['integer', 'number'].includes(type) && HEX_KEYS.includes(key)
    const reader = isHex ? hexNumber : FROM_TEXT[type]
    return reader ? unwrap(await reader['~standard'].validate(text), [key]) : text
  }
}
