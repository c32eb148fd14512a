import type { Caller } from './caller.js'
import type { Reach } from './capability-definition.js'
import type { ToolResult } from './result.js'

/** A tool's name and its arguments, as a caller writes them. */
export interface ToolCall {
  readonly tool: string
  readonly args?: object
}

/** Whose call it is. */
export interface CallOrigin {
  readonly client: string
  readonly caller?: Caller
  /** The token of a lock, from the call's `lock` argument or its options. */
  readonly lock?: string
  /** The plugin that made the call with `Host.call`. */
  readonly plugin?: string
}

/** One tool call after its arguments were checked and its device was picked. */
export interface PlannedStep extends Reach {
  readonly tool: string
  readonly device?: string
  /** It mostly waits, and takes no place in the device's queue. */
  readonly passive: boolean
  /** As its tool declares. */
  readonly keepsReadingsTrue?: boolean
}

export interface PlannedCall extends CallOrigin, Required<ToolCall> {
  /** The steps of a batch, or else the call itself. */
  readonly steps: readonly PlannedStep[]
}

/** The right to make some calls later, as the caller who asked for them. */
export interface Grant {
  readonly calls: readonly PlannedCall[]
  /** Aborts, with the reason, at a stop of any of its devices, when the bench closes, or at `end`. */
  readonly signal: AbortSignal
  /** Runs `calls[index]`, as often as needed. Policy is checked each time. Never rejects. */
  run(
    index: number,
    options?: {
      /** Cancels this run only. */
      signal?: AbortSignal
      onProgress?(done: number, total?: number): void
      /** As in `CallOptions`. */
      quiet?: boolean
    },
  ): Promise<ToolResult>
  /** Call it when the work is over. */
  end(): void
}

export interface GrantOptions {
  /** Refuses a call that writes. */
  readsOnly?: boolean
  /** Goes in front of the question to a person: "1000 times". */
  note?: string
}
