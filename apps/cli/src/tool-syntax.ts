import { ClawError, type JsonSchema, type ToolInfo } from '@claw/core'
import { type Command, Option } from 'commander'
import { inMilliseconds } from './duration.js'
import { toCommandName } from './tool-names.js'

interface Parameter {
  name: string
  schema: JsonSchema
  required: boolean
}

/** The words that were given for each parameter. */
type Typed = Map<Parameter, string[]>

const BYTES = ['data', 'bytes']
const SPELLINGS = [['addr', 'address'], ['len', 'count', 'length'], BYTES]

const toKebab = (name: string) =>
  name.replace(/(?<=[a-z\d])[A-Z]/g, (capital) => `-${capital.toLowerCase()}`).replaceAll('_', '-')

const isBytes = ({ name }: Parameter) => BYTES.includes(name)
const isSwitch = ({ schema, required }: Parameter) => schema.type === 'boolean' && !required
const takesMany = (parameter: Parameter) => isBytes(parameter) || parameter.schema.type === 'array'

/** `confirm` is left out, because it is `--yes`. */
const parametersOf = ({ parameters: { properties = {}, required = [] } }: ToolInfo): Parameter[] =>
  Object.entries(properties)
    .filter(([name]) => name !== 'confirm')
    .map(([name, schema]) => ({ name, schema, required: required.includes(name) }))

/** The required arguments or, where there are none, a first one that is text: `serial write AT`. */
function positionalsOf(parameters: Parameter[]): Parameter[] {
  const required = parameters.filter((parameter) => parameter.required)
  if (required.length > 0) return required
  return parameters.slice(0, 1).filter(({ schema }) => schema.type === 'string')
}

/** `i2c write <addr> <data...>` */
export function usageOf(tool: ToolInfo): string {
  const terms = positionalsOf(parametersOf(tool)).map((parameter, index, all) => {
    const term = parameter.name + (takesMany(parameter) && index === all.length - 1 ? '...' : '')
    return parameter.required ? `<${term}>` : `[${term}]`
  })
  return [toCommandName(tool.name), ...terms].join(' ')
}

/** Every flag that sets a parameter, the one that help shows first. */
function spellingsOf({ name }: Parameter, all: Parameter[]): string[] {
  const others = SPELLINGS.find((group) => group.includes(name)) ?? []
  const free = others.filter((other) => !all.some((parameter) => parameter.name === other))
  return [toKebab(name), name, ...free]
}

/** The flags that set a tool's arguments, without their dashes. */
export const flagsOf = (tool: ToolInfo): string[] =>
  parametersOf(tool).flatMap((parameter, _, all) => spellingsOf(parameter, all))

function placeholderOf(parameter: Parameter): string {
  const { type = 'value', enum: choices } = parameter.schema
  if (isSwitch(parameter)) return '[true|false]'
  if (isBytes(parameter)) return '<bytes...>'
  if (choices) return '<choice>'
  if (parameter.schema.items?.type === 'object') return '<json>'
  return `<${{ integer: 'n', number: 'n', object: 'json' }[type] ?? 'value'}>`
}

function describe({ schema }: Parameter): string {
  const choices = schema.enum && `One of ${schema.enum.join(', ')}`
  const repeats = schema.type === 'array' && 'May be repeated'
  return [schema.description?.replace(/\.$/, ''), choices, repeats].filter(Boolean).join('. ')
}

function misuse(message: string): never {
  throw new ClawError('invalid_argument', message)
}

export function parseJson(text: string, name: string): unknown {
  try {
    return JSON.parse(text)
  } catch (error) {
    return misuse(`${name} must be JSON, in single quotes: ${(error as Error).message}.`)
  }
}

/** Values stay the strings that were typed, since the runtime reads every spelling of them. */
function toValue(parameter: Parameter, words: string[]): unknown {
  const { name, schema } = parameter
  if (schema.type === 'array') {
    return words.flatMap((word) => {
      const isText = schema.items?.type === 'string' && !isBytes(parameter)
      if (isText) return word
      if (/^\s*[[{]/.test(word) || schema.items?.type === 'object') return parseJson(word, name)
      return word.split(/[\s,]+/).filter(Boolean)
    })
  }
  if (words.length > 1 && !isBytes(parameter)) misuse(`${name} is given twice. Give it once.`)
  const text = words.join(' ')
  if (name.endsWith('_ms') && /integer|number/.test(String(schema.type)))
    return inMilliseconds(text)
  return schema.type === 'object' ? parseJson(text, name) : text
}

/** Gives `command` a flag for each parameter. The map fills with their words as it parses. */
function addFlags(command: Command, parameters: Parameter[], reserved: string[]): Typed {
  const typed: Typed = new Map(parameters.map((parameter) => [parameter, []]))
  const taken = new Set(reserved)
  for (const parameter of parameters) {
    const add = (flag: string, placeholder: string, hidden: boolean, implied: string) => {
      if (taken.has(flag)) return
      taken.add(flag)
      const option = new Option(`--${flag} ${placeholder}`.trim(), describe(parameter))
      command.addOption(option.hideHelp(hidden))
      command.on(`option:${flag}`, (word) => typed.get(parameter)?.push(word ?? implied))
    }
    for (const [index, flag] of spellingsOf(parameter, parameters).entries()) {
      add(flag, placeholderOf(parameter), index > 0, 'true')
      if (isSwitch(parameter)) add(`no-${flag}`, '', true, 'false')
    }
  }
  return typed
}

/** Keeps a switch from taking the next word, unless that is plainly its value. */
function closeSwitches(command: Command, words: string[]): string[] {
  const switches = command.options.filter(({ optional }) => optional).map(({ long }) => long)
  const end = words.includes('--') ? words.indexOf('--') : words.length
  return words.map((word, index) => {
    const hasValue = /^(true|false)$/i.test(words[index + 1] ?? '')
    return index < end && switches.includes(word) && !hasValue ? `${word}=true` : word
  })
}

/** Hands the words that follow no flag to the positional parameters that no flag has set. */
function assignOperands(typed: Typed, positionals: Parameter[], words: string[], usage: string) {
  const operands = [...words]
  const open = positionals.filter((parameter) => !typed.get(parameter)?.length)
  for (const parameter of open) {
    const takesRest = takesMany(parameter) && parameter === open.at(-1)
    const taken = operands.splice(0, takesRest ? operands.length : 1)
    if (taken.length === 0 && parameter.required) misuse(`${parameter.name} is missing. ${usage}`)
    typed.set(parameter, taken)
  }
  if (operands.length > 0) misuse(`"${operands[0]}" is one argument too many. ${usage}`)
}

/** Makes `command` the parser of a tool's arguments, and returns the function that runs it. */
export function defineArguments(command: Command, tool: ToolInfo, reservedFlags: string[]) {
  const parameters = parametersOf(tool)
  const positionals = positionalsOf(parameters)
  const typed = addFlags(command, parameters, reservedFlags)
  command.allowExcessArguments()
  return (words: string[]): Record<string, unknown> => {
    command.parse(positionals.length > 0 ? closeSwitches(command, words) : words, { from: 'user' })
    assignOperands(typed, positionals, command.args, `Usage: claw ${usageOf(tool)} [options]`)
    const given = [...typed].filter(([, values]) => values.length > 0)
    return Object.fromEntries(given.map(([key, values]) => [key.name, toValue(key, values)]))
  }
}
