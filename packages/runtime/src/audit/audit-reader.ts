import { createReadStream, statSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import type { ErrorCode } from '@claw/core'
import { dataHomeOf, findHome } from '../config/setup.js'
import { auditFolder, listSegments, segmentPath } from './segments.js'

const POLL_MS = 200
const LINE_START = '{"v":'

/** One call, as the audit log has it. */
export interface AuditEntry {
  id: string
  /** When the call began, in ISO 8601. */
  time: string
  client: string
  /** The account that the front end authenticated, if it has accounts. */
  user?: string
  tool: string
  args: unknown
  device?: string | null
  /** The first few of a long job. */
  commands: { device: string; name: string; params: unknown; refused?: ErrorCode }[]
  command_count?: number
  /** Of all the Commands of a long job. */
  commands_sha256?: string
  /** `unknown` is a write that began and has no recorded end. */
  outcome: 'ok' | 'unknown' | ErrorCode
  error?: string
  /** What the person said, where policy asked. */
  approved?: boolean
  duration_ms?: number
}

type Line = Omit<AuditEntry, 'outcome'> & Partial<AuditEntry> & { type: 'intent' | 'outcome' }

/** A torn line is passed over, and so is its stump where another process wrote on behind it. */
function parseLine(text: string): Line | undefined {
  for (let at = text.indexOf(LINE_START); at >= 0; at = text.indexOf(LINE_START, at + 1)) {
    try {
      const line = JSON.parse(text.slice(at))
      if (typeof line.id === 'string' && typeof line.tool === 'string') return line
    } catch {}
  }
  return undefined
}

const sizes = (folder: string) =>
  new Map(
    listSegments(folder).map((number) => {
      const path = segmentPath(folder, number)
      return [path, statSync(path, { throwIfNoEntry: false })?.size ?? 0]
    }),
  )

/** The whole lines from each file's place up to its end. It moves the places on. */
async function* readLines(
  places: Map<string, number>,
  ends: Map<string, number>,
): AsyncIterable<Line> {
  for (const [path, end] of ends) {
    const place = places.get(path) ?? 0
    let start = place > end ? 0 : place
    let rest: Buffer = Buffer.alloc(0)
    try {
      for await (const chunk of start < end
        ? createReadStream(path, { start, end: end - 1 })
        : []) {
        const bytes = Buffer.concat([rest, chunk])
        const whole = bytes.lastIndexOf('\n') + 1
        rest = bytes.subarray(whole)
        start += whole
        yield* bytes
          .toString('utf8', 0, whole)
          .split('\n')
          .flatMap((text) => parseLine(text) ?? [])
      }
    } catch (error) {
      // It was rotated away meanwhile.
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error
    }
    places.set(path, start)
  }
}

function isRunning(id: string): boolean {
  try {
    return process.kill(Number.parseInt(id, 10), 0)
  } catch {
    return false
  }
}

/** Each step of a batch that writes has an intent. Together they are one call. */
function addIntent(calls: Map<string, Line>, line: Line): void {
  const first = calls.get(line.id)
  if (first) first.commands = [first.commands, line.commands].flat()
  else calls.set(line.id, line)
}

const toEntry = ({ type: _, ...line }: Line): AuditEntry => ({ outcome: 'unknown', ...line })

/** Every call in the log, oldest first. With `follow` it goes on until `signal` aborts. */
export async function* readAuditLog({
  home = findHome(process.env),
  twin = false,
  follow = false,
  signal,
}: {
  home?: string
  /** Reads the log that twins keep. */
  twin?: boolean
  follow?: boolean
  signal?: AbortSignal
} = {}): AsyncIterable<AuditEntry> {
  const folder = auditFolder(dataHomeOf(home, twin))
  const ends = sizes(folder)
  // A first pass finds the intents with no outcome, so that each can be given in its place.
  const unanswered = new Map<string, Line>()
  for await (const line of readLines(new Map(), ends)) {
    if (line.type === 'intent') addIntent(unanswered, line)
    else unanswered.delete(line.id)
  }
  const places = new Map<string, number>()
  for await (const line of readLines(places, ends)) {
    const shown = line.type === 'outcome' ? line : unanswered.get(line.id)
    unanswered.delete(line.id)
    if (shown) yield toEntry(shown)
  }

  const running = new Map<string, Line>()
  while (follow && (await sleep(POLL_MS, true, { signal }).catch(() => false))) {
    const dead = [...running.values()].filter(({ id }) => !isRunning(id))
    for await (const line of readLines(places, sizes(folder))) {
      if (line.type === 'intent') addIntent(running, line)
      else {
        running.delete(line.id)
        yield toEntry(line)
      }
    }
    yield* dead.filter(({ id }) => running.delete(id)).map(toEntry)
  }
}
