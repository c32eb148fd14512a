import { ClawError } from '@claw/core'
import { type AuditEntry, readAuditLog } from '@claw/runtime'
import type { Command } from 'commander'
import { isRemote } from '../bench.js'
import { parseDuration } from '../duration.js'
import { interrupted } from '../lifetime.js'
import { formatEntry } from '../log-view.js'
import { note, reportView } from '../output.js'
import { type GlobalFlags, wholeNumber } from '../program.js'

interface LogFlags {
  follow?: boolean
  last: number
  tool?: string
  device?: string
  client?: string
  outcome?: string
  failed?: boolean
  since?: number
  commands?: boolean
}

/** `10m` ago, or a date and time, which is local unless it says otherwise. */
function parseSince(text: string): number {
  const agoMs = parseDuration(text.trim())
  if (agoMs !== undefined) return Date.now() - agoMs
  const [, date, time = '00:00'] = /^(\d{4}-\d\d-\d\d)(?:[T ](.+))?$/.exec(text.trim()) ?? []
  const ms = date ? Date.parse(`${date}T${time}`) : Number.NaN
  if (!Number.isNaN(ms)) return ms
  const forms = 'Write 30s, 10m, 2h, 7d, 2026-01-31 or "2026-01-31 14:00".'
  throw new ClawError('invalid_argument', `--since: "${text}" is not a time. ${forms}`)
}

const canonical = (name: unknown) => String(name).toLowerCase().replace(/[- ]/g, '_')

/** `i2c` also stands for `i2c_read`. */
const isNamed = (wanted: string | undefined, ...names: unknown[]) =>
  wanted === undefined ||
  names.some((name) => `${canonical(name)}_`.startsWith(`${canonical(wanted)}_`))

/** A batch matches the tools of its steps and the devices of its Commands. */
function matches(entry: AuditEntry, wanted: LogFlags): boolean {
  const steps = [Object(entry.args).steps ?? []].flat()
  return (
    isNamed(wanted.tool, entry.tool, ...steps.map((step) => step?.tool)) &&
    isNamed(wanted.device, entry.device, ...(entry.commands ?? []).map(({ device }) => device)) &&
    isNamed(wanted.client, entry.client) &&
    isNamed(wanted.outcome, entry.outcome) &&
    !(wanted.failed && entry.outcome === 'ok') &&
    !(wanted.since && Date.parse(entry.time) < wanted.since)
  )
}

async function showLog(wanted: LogFlags, flags: GlobalFlags): Promise<void> {
  const show = (entries: AuditEntry[]) => {
    const view = entries.map((entry) => formatEntry(entry, wanted.commands)).join('\n')
    reportView(view, { entries }, flags)
  }
  const twin = flags.twin && !flags.sim
  if (isRemote(flags)) note("This is this machine's log. A remote bench keeps its own.")
  const seen = new Set<string>()
  const latest: AuditEntry[] = []
  let count = 0
  for await (const entry of readAuditLog({ twin })) {
    if (!matches(entry, wanted)) continue
    latest[count++ % wanted.last] = entry
    if (wanted.follow) seen.add(`${entry.id} ${entry.outcome}`)
  }
  if (count > wanted.last) note(`These are the last ${wanted.last} of ${count}. --last shows more.`)
  if (count === 0 && !wanted.follow) {
    note(`No such call is in the log.${twin ? '' : " For the twin's log, add --twin."}`)
  }
  show([...latest.splice(count % wanted.last), ...latest])

  if (!wanted.follow) return
  for await (const entry of readAuditLog({ twin, follow: true, signal: interrupted })) {
    if (!seen.delete(`${entry.id} ${entry.outcome}`) && matches(entry, wanted)) show([entry])
  }
}

export function define(command: Command, flags: GlobalFlags): void {
  command
    .option('-f, --follow', 'Keep showing calls as they finish')
    .option('-n, --last <n>', 'Show this many past calls', wholeNumber('--last'), 50)
    .option('--tool <name>', 'Only this tool, or family: gpio_write, i2c')
    .option('--device <name>', 'Only this device')
    .option('--client <name>', 'Only this caller')
    .option('--outcome <code>', 'Only ok, unknown, or an error code such as denied')
    .option('--failed', 'Only calls that failed')
    .option('--since <time>', 'Only since then: 10m, 2h, 2026-01-31', parseSince)
    .option('--commands', 'Also show what each call sent to its device')
    .action((wanted: LogFlags) => showLog(wanted, flags))
}
