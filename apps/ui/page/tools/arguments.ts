import type { JsonSchema } from '@claw/core'

/** The page sets these itself. */
const HIDDEN = ['confirm']

export interface FormField {
  name: string
  schema: JsonSchema
  isRequired: boolean
  /** The values to choose from, if they are fixed. */
  choices?: readonly unknown[]
  isJson: boolean
}

/** A tool's arguments, with the required ones first. */
export const fieldsOf = ({ properties = {}, required = [] }: JsonSchema): FormField[] =>
  Object.entries(properties)
    .filter(([name]) => !HIDDEN.includes(name))
    .map(([name, schema]) => ({
      name,
      schema,
      isRequired: required.includes(name),
      choices: schema.type === 'boolean' ? [true, false] : schema.enum,
      isJson: schema.type === 'object' || schema.type === 'array',
    }))
    .sort((a, b) => Number(b.isRequired) - Number(a.isRequired))

/** A list of plain values is typed one to a line. */
export const isPlainList = ({ type, items }: JsonSchema) =>
  type === 'array' && items?.type !== 'object' && items?.type !== 'array'

/** What is not clearly of the schema's type stays text, for the tool to accept or to explain. */
function toScalar(text: string, { type }: JsonSchema = {}): unknown {
  if (type === 'string') return text
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

function toValue({ name, schema, choices, isJson }: FormField, text: string): unknown {
  if (choices) return choices.find((choice) => String(choice) === text)
  if (!isJson) return toScalar(text, schema)
  try {
    if (!isPlainList(schema) || /^\s*\[\s*("|\d+\s*[,\]])/.test(text)) return JSON.parse(text)
  } catch (error) {
    throw new Error(`${name} is not valid JSON: ${(error as Error).message}`)
  }
  const lines = text.split(/\r?\n/).filter(Boolean)
  return lines.map((line) => toScalar(line, schema.items))
}

/** Leaves out the empty fields. Throws if one cannot be read. */
export const toArguments = (fields: FormField[], textOf: (name: string) => string) =>
  Object.fromEntries(
    fields
      .filter(({ name }) => textOf(name) !== '')
      .map((field) => [field.name, toValue(field, textOf(field.name))]),
  )
