import type { ToolResult } from '@claw/core'
import type { Events } from '../events.js'
import type { Call } from './call.js'

/** The ring of events must stay small, so a longer result is cut, and its `data` left out. */
const EVENT_CHARACTERS = 2000
const QUIET_FAILURE_MS = 60_000
const MAX_QUIET_KEYS = 256

function excerptOf({ output, data }: ToolResult) {
  if (output.length <= EVENT_CHARACTERS) return { output, data }
  // A slice alone would keep the whole text alive.
  return { output: structuredClone(output.slice(0, EVENT_CHARACTERS)) }
}

/** Tells the audit log and the readers of events how calls go. */
export class CallReporter {
  /** When each poller's failure was last logged. */
  readonly #failures = new Map<string, number>()

  constructor(private readonly events: Events) {}

  started({ record, terms }: Call): void {
    if (!terms.quiet) this.events.emit('call_started', record.head)
  }

  ended(call: Call, result: ToolResult): void {
    const { record, terms } = call
    if (terms.quiet && !record.wrote && (result.success || this.#isRepeat(call))) return
    const ending = record.end(
      result.success ? undefined : { code: result.code, message: result.error },
    )
    this.events.emit('call_ended', record.head, ending, record.hidSecret ? {} : excerptOf(result))
  }

  /** Polling that keeps failing must not push the history of writes out of the log. */
  #isRepeat({ record: { head } }: Call): boolean {
    const key = `${head.client}\n${head.tool}`
    const lastMs = this.#failures.get(key)
    if (lastMs !== undefined && performance.now() - lastMs < QUIET_FAILURE_MS) return true
    if (this.#failures.size >= MAX_QUIET_KEYS) this.#failures.clear()
    this.#failures.set(key, performance.now())
    return false
  }
}
