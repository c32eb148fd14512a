import { printable } from '@claw/core'
import type { Command } from 'commander'
import { operate } from '../operator.js'
import { paint, report } from '../output.js'
import type { GlobalFlags } from '../program.js'
import { formatTable } from '../table.js'

type Row = Record<string, unknown>

/** The members of each known list that people see. Any other list shows all of its own. */
const COLUMNS: Record<string, string[]> = {
  clients: ['client', 'user', 'since'],
  calls: ['client', 'tool', 'devices', 'waiting_for', 'running_ms'],
  jobs: ['job', 'tool', 'client', 'devices', 'started'],
  interlocks: ['name', 'state', 'watches', 'value', 'above', 'below', 'devices', 'reason'],
  approvals: ['client', 'since', 'text'],
}

function formatCell(value: unknown): string {
  if (value == null) return ''
  if (Array.isArray(value)) return value.map(formatCell).join(', ')
  const text = typeof value === 'object' ? JSON.stringify(value) : String(value)
  if (/^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(text)) return new Date(text).toLocaleString('sv')
  return printable(text).replaceAll('\n', ' ')
}

function formatSection(title: string, rows: Row[]): string {
  const all = [...new Set(['bench', ...(COLUMNS[title] ?? rows.flatMap(Object.keys))])]
  const columns = all.filter((column) => rows.some((row) => row[column] != null))
  const table = formatTable([
    columns.map((column) => paint('dim', printable(column))),
    ...rows.map((row) => columns.map((column) => formatCell(row[column]))),
  ])
  return `${paint('bold', printable(title))}\n${table.replace(/^/gm, '  ')}`
}

function formatWho({ held_outputs: held, ...lists }: Row): string {
  const outputs = Object.entries(Object(held)).flatMap(([device, states]) =>
    Object.entries(Object(states)).map(([output, state]) => ({ device, output, state })),
  )
  const sections = Object.entries({ ...lists, outputs }).flatMap(([title, rows]) =>
    Array.isArray(rows) && rows.length > 0 ? formatSection(title, rows.map(Object)) : [],
  )
  return sections.join('\n\n') || 'Nobody is using this bench.'
}

export function define(command: Command, flags: GlobalFlags): void {
  command.action(async () => {
    const result = await operate(flags, 'operator/who', {})
    report(result, flags, result.data.clients ? formatWho(result.data) : '')
  })
}
