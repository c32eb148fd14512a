import { type BenchEvent, printable } from '@claw/core'
import type { Entry } from './bench-state.js'
import { hexAddress } from './sources.js'

/** The name under which the page reads a serial port. Those reads are not worth a line. */
export const CONSOLE_CLIENT = 'ui-console'

const LONGEST_TEXT = 2000

/** Any other outcome is a failure. */
const KINDS: Record<string, Entry['kind']> = {
  ok: 'ok',
  denied: 'refused',
  busy: 'refused',
  cancelled: 'cancelled',
  confirmation_required: 'unconfirmed',
}

function text(value: unknown): string | undefined {
  if (value === undefined || value === null) return undefined
  const whole = typeof value === 'string' ? value : JSON.stringify(value)
  return printable(whole.length > LONGEST_TEXT ? `${whole.slice(0, LONGEST_TEXT)}…` : whole)
}

const describeArgs = (args: unknown) =>
  Object.entries(Object(args))
    .map(
      ([name, value]) =>
        `${name}=${name === 'addr' && Number.isInteger(value) ? hexAddress(Number(value)) : JSON.stringify(value)}`,
    )
    .join(' ')

function describeCommands({ commands, command_count: count }: BenchEvent): string | undefined {
  if (!Array.isArray(commands) || commands.length === 0) return undefined
  const lines = commands.map(
    ({ device, name, params, refused }) =>
      `${device}  ${name}  ${describeArgs(params)}${refused ? `  (${refused})` : ''}`,
  )
  const more = Number(count) - lines.length
  return text([...lines, ...(more > 0 ? [`and ${more} more`] : [])].join('\n'))
}

function describeCall(event: BenchEvent): Entry {
  const { id, time, tool, client, user, device, args, outcome, error, output } = event
  const durationMs = event.duration_ms as number | undefined
  return {
    id: String(id),
    time: Math.round(time - (durationMs ?? 0)),
    kind: outcome === undefined ? 'running' : (KINDS[String(outcome)] ?? 'failed'),
    title: text(tool) ?? '',
    client: text(user ? `${client} (${user})` : client),
    device: text(device),
    code: outcome === 'ok' ? undefined : text(outcome),
    args: text(describeArgs(args)),
    result: text([error, output].filter(Boolean).join('\n')),
    commands: describeCommands(event),
    durationMs,
  }
}

const HAPPENINGS = new Map<string, (event: BenchEvent) => [title: string, detail: unknown]>([
  ['stop', ({ devices, reason }) => ['Stopped', `${[devices].flat().join(', ')}, by ${reason}`]],
  ['notice', ({ message }) => ['Notice', message]],
  ['device', ({ device, state, error }) => [`${device} is ${state}`, error]],
  ['policy', () => ['The policy changed', undefined]],
])

/** Returns undefined for an event that gets no line in the list. */
export function toEntry(event: BenchEvent): Entry | undefined {
  const { type, time, seq, device, client } = event
  if (type === 'call_started' || type === 'call_ended')
    return client === CONSOLE_CLIENT ? undefined : describeCall(event)
  const [title, detail] = HAPPENINGS.get(type)?.(event) ?? []
  if (title === undefined) return undefined
  const id = `${time}-${seq}`
  return {
    id,
    time,
    kind: 'event',
    title: printable(title),
    device: text(device),
    result: text(detail),
  }
}
