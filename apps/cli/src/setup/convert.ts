import { createReadStream } from 'node:fs'
import { text } from 'node:stream/consumers'
import { arg, ClawError, type Field } from '@claw/core'
import { parse as parseToml, TomlError } from 'smol-toml'
import type { Draft } from './draft.js'

type Table = Record<string, unknown>

const MAX_BYTES = 1024 * 1024
const SWITCHES = ['i2c', 'spi', 'serial']

/** ZeroClaw's names for the boards that have a package. Any other on a serial port is generic. */
const BOARD_TYPES = new Map([
  ['nucleo-f401re', 'nucleo-f401re'],
  ['rpi-gpio', 'rpi-gpio'],
  ['raspberry-pi', 'rpi-gpio'],
])

function refuse(message: string): never {
  throw new ClawError('invalid_config', message)
}

/** The value at `key`, or a refusal that names the key. */
function take<T>(key: string, field: Field<T>, value: unknown): T {
  try {
    return field.parse(value)
  } catch (error) {
    return refuse(`${key}: ${(error as Error).message}`)
  }
}

const table = (key: string, value: unknown) => take(key, arg.record().default({}), value)
const isOn = (key: string, value: unknown) => take(key, arg.boolean().default(false), value)
const word = (key: string, value: unknown) => take(key, arg.string().default(''), value).trim()

/** Only names, since the values beside them may be secrets. */
const leftOut = (keys: string[]) => (keys.length > 0 ? [`Left out: ${keys.join(', ')}.`] : [])
const keysOf = (rest: Table, prefix = '') => Object.keys(rest).map((key) => prefix + key)

function fromPicoClaw({ tools: value, ...rest }: Table): Draft {
  const all = table('tools', value)
  const present = SWITCHES.filter((name) => name in all)
  const tools = present.filter((name) =>
    isOn(`tools.${name}.enabled`, table(`tools.${name}`, all[name]).enabled),
  )
  const off = present.filter((name) => !tools.includes(name))
  const others = keysOf(all).filter((name) => !present.includes(name))
  const notes = [
    ...tools.map((name) => `Switched on the ${name} tool.`),
    ...off.map((name) => `Dropped tools.${name}: false would remove every ${name}_ tool here.`),
    ...leftOut([...keysOf(rest), ...others.map((name) => `tools.${name}`)]),
  ]
  return { plugins: [], devices: [], tools, notes }
}

/** Adds one of ZeroClaw's boards, or says why not. Returns the keys that it did not use. */
function addBoard(draft: Draft, entry: Table, at: string): string[] {
  const { board: named, transport: link, path, baud, ...rest } = entry
  const board = word(`${at}.board`, named).toLowerCase() || refuse(`${at} has no "board".`)
  const transport = word(`${at}.transport`, link).toLowerCase() || 'serial'
  const port = word(`${at}.path`, path)
  const baud_rate = take(`${at}.baud`, arg.integer({ min: 1 }).default(115_200), baud)
  const board_type = BOARD_TYPES.get(board) ?? 'line-protocol'
  const isNative = board_type === 'rpi-gpio'
  if (!isNative && (transport !== 'serial' || !port)) {
    const why = transport === 'serial' ? 'it has no path' : `claw has no ${transport} transport`
    draft.notes.push(`Left out the board ${board}: ${why}.`)
    return []
  }
  const stem = board.replace(/[^a-z\d]+/g, '-')
  const twins = draft.devices.filter(({ name }) => String(name).replace(/-\d+$/, '') === stem)
  const name = `${stem}-${twins.length}`
  const settings = isNative ? {} : { port, baud_rate, protocol: 'zeroclaw' }
  draft.devices.push({ name, board_type, ...settings })
  draft.notes.push(`Converted the board ${board}, as ${name}.`)
  return keysOf(rest, `${at}.`)
}

function fromZeroClaw({ peripherals, ...rest }: Table): Draft {
  const { enabled, boards, ...others } = table('peripherals', peripherals)
  const draft: Draft = { plugins: [], devices: [], tools: [], notes: [] }
  const unused = take('peripherals.boards', arg.list(arg.record()).default([]), boards).flatMap(
    (entry, index) => addBoard(draft, entry, `peripherals.boards[${index}]`),
  )
  if (draft.devices.some(({ protocol }) => protocol)) {
    draft.notes.push("ZeroClaw's firmware fakes most reads and writes. Flash claw's if you can.")
  }
  if (!isOn('peripherals.enabled', enabled) && draft.devices.length > 0) {
    draft.notes.push('Dropped peripherals.enabled: these boards were off, and here they are on.')
  }
  draft.notes.push(...leftOut([...keysOf(rest), ...keysOf(others, 'peripherals.'), ...unused]))
  return draft
}

/** Converts a PicoClaw config.json or a ZeroClaw config.toml. No TOML starts with a brace. */
export function convert(source: string, file = ''): Draft {
  if (source.includes('\0')) refuse('it is not UTF-8 text. Save it as UTF-8.')
  const isJson = /\.json$/i.test(file) || source.trimStart().startsWith('{')
  const draft = isJson ? fromPicoClaw(JSON.parse(source)) : fromZeroClaw(parseToml(source))
  if (draft.tools.length + draft.devices.length > 0) return draft
  const wanted = isJson
    ? 'switches on none of i2c, spi and serial'
    : 'has no board that claw can use'
  return refuse([`it ${wanted}. Run claw init without --from.`, ...draft.notes].join('\n'))
}

function describeFault(error: unknown): string {
  const { message, code } = error as NodeJS.ErrnoException
  // Both parsers quote the file, which may hold keys.
  if (error instanceof SyntaxError) {
    const place = / at position \d+/.exec(message)?.[0] ?? ''
    return `it is not valid JSON${place}. Look for a stray comma, a comment or a missing quote.`
  }
  if (error instanceof TomlError) return `line ${error.line}: ${message.split('\n')[0]}.`
  return { ENOENT: 'there is no such file.', EISDIR: 'it is a folder.' }[code ?? ''] ?? message
}

export async function convertFile(file: string): Promise<Draft> {
  try {
    const stream = createReadStream(file, { end: MAX_BYTES })
    const source = await text(stream)
    if (stream.bytesRead > MAX_BYTES) refuse('it is over the limit of 1 MiB.')
    return convert(source, file)
  } catch (error) {
    return refuse(`${file}: ${describeFault(error)}`)
  }
}
