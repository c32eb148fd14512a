import { tmpdir } from 'node:os'
import { basename } from 'node:path'
import type { JsonSchema, ToolInfo } from '@claw/core'
import type { Ran } from './tool-examples.js'

const INTRODUCTION = `# Tools

<!-- Written by \`npm run docs\` from the tools' schemas and real calls. Do not edit. -->

These are the descriptions and arguments that an agent sees. claw lists a tool only when one of your devices supports it.
\`i2c\`, \`spi\` and \`serial\` are off until you [switch them on](config.md#tool-switches).
[Calls](calls.md) has other ways to write each argument, the error codes and the limits.

Each example is a real call, on the [simulator](../boards/sim.md) unless it says otherwise. It shows the two parts of a result: \`output\` is the text
for a model or a person, and \`data\` is for programs. \`…\` replaces random ids and folders, and the clock is stopped. A call with other arguments may return more keys.

On the [command line](cli.md#tools-as-commands), \`i2c_read {"addr": "0x48", "len": 2}\` is \`claw i2c read 0x48 --len 2\`, and \`"confirm": true\` is \`--yes\`.`

const WIDTH = 120
const INDENT = ' '.repeat(8)

/** Hides random ids and temporary folders. */
const steady = (text: string) =>
  text
    .replace(/\b(job|lock)-[\da-f]{6,}/g, '$1-…')
    .replace(new RegExp(`[^\\s"]*${basename(tmpdir())}/\\w+(/dev/)?`, 'g'), (_, dev) => dev ?? '…')

/** JSON with a space after each colon and comma. */
const toLine = (value: unknown) =>
  JSON.stringify(value, null, 1).replace(/,\n */g, ', ').replace(/\n */g, '')

/** Breaks a long line of JSON between its members. */
function wrap(line: string) {
  const lines: string[] = []
  for (const part of line.split(/(?<=,) (?="\w+": |\{)/)) {
    const joined = `${lines.at(-1)} ${part}`
    if (lines.length > 0 && joined.length <= WIDTH) lines[lines.length - 1] = joined
    else lines.push(part)
  }
  return lines.join('\n')
}

function renderExample(name: string, { about, after, during, args, output, data }: Ran) {
  const call = (tool: string, given: unknown) => wrap(steady(`${tool} ${toLine(given)}`))
  const rows = [
    after && ['before', call(...after)],
    ['call', call(name, args)],
    during && ['then', call(...during)],
    ['output', steady(output)],
    ['data', wrap(steady(toLine(data)))],
  ].filter(Boolean)
  const lines = rows.map(([label, text]) =>
    `${`${label}:`.padEnd(INDENT.length)}${text.replaceAll('\n', `\n${INDENT}`)}`.replace(
      / +$/gm,
      '',
    ),
  )
  return [`Example${about ? `, ${about}` : ''}:`, '', '```text', ...lines, '```'].join('\n')
}

function describeType(schema: JsonSchema): string {
  const { type, enum: choices, items, minimum, maximum } = schema
  if (Array.isArray(choices)) return choices.map((choice) => `\`${choice}\``).join(', ')
  if (items) return `list of ${describeType(items)}`
  if (maximum !== undefined) return `${type}, ${minimum ?? 0} to ${maximum}`
  return String(type)
}

function renderTool({ name, description, parameters: { properties = {}, required } }: ToolInfo) {
  const rows = Object.entries(properties).map(([key, schema]) => {
    const label = `\`${key}\`${required?.includes(key) ? ' (required)' : ''}`
    return `| ${label} | ${describeType(schema)} | ${schema.description ?? ''} |`
  })
  const table = ['| Argument | Type | Notes |', '| --- | --- | --- |', ...rows].join('\n')
  return [`## ${name}`, description, ...(rows.length > 0 ? [table] : [])].join('\n\n')
}

export function renderToolsPage(tools: ToolInfo[], examples: Map<string, Ran>): string {
  const sorted = tools.toSorted((a, b) => (a.name < b.name ? -1 : 1))
  const links = (canWrite: boolean) =>
    sorted
      .filter((tool) => tool.canWrite === canWrite)
      .map(({ name }) => `[${name}](#${name})`)
      .join(', ')
  const index = `- **Read only:** ${links(false)}\n- **Can write:** ${links(true)}`
  const sections = sorted.flatMap((tool) => [
    renderTool(tool),
    renderExample(tool.name, examples.get(tool.name)),
  ])
  return `${[INTRODUCTION, index, ...sections].join('\n\n')}\n`
}
