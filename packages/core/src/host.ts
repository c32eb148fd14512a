import type { Reach } from './capability-definition.js'
import type { CallOptions } from './claw.js'
import type { AnyCommand } from './commands.js'
import type { BenchEvent, EventFilter } from './events.js'
import type { CallOrigin, PlannedCall, ToolCall } from './grant.js'
import type { ToolResult } from './result.js'
import type { Bench, Tool, ToolContext } from './tool.js'

/** A call that has its device now: before its tool starts, and again before each Command. */
export interface DeviceUse extends CallOrigin, Reach {
  readonly tool: string
  readonly device: string
  readonly passive: boolean
  /** Absent before the tool starts. */
  readonly command?: AnyCommand
  /** The Command turns an output on: it has a hold with a `release`. */
  readonly turnsOn: boolean
}

/** A call that waits for a person's yes. */
export interface Question extends CallOrigin {
  /** The device and the exact bytes or level. */
  readonly text: string
  /** Aborts when the call is cancelled or stopped. */
  readonly signal: AbortSignal
}

/**
 * The bench, for a plugin that runs as long as the bench does. Each method that takes a function
 * returns the function that removes it again.
 */
export interface Host<Options = unknown> {
  /** False in a one-shot command. */
  readonly longLived: boolean
  /** The process is a server, which outlives its clients, as `claw serve` does. */
  readonly served: boolean
  readonly options: Options
  /** claw's own folder, `~/.claw`. */
  readonly home: string
  readonly bench: Bench
  /** A call of the plugin's own, through policy and the log like any other. Never rejects. */
  call(
    tool: string,
    args?: object,
    options?: Pick<CallOptions, 'signal' | 'quiet' | 'onProgress'> & {
      /**
       * For reads only. It goes ahead of the queue, and runs inside another call's turn: between
       * a batch's steps, after a tool reports progress, or when the two reach different things.
       */
      urgent?: boolean
    },
  ): Promise<ToolResult>
  /** Checks a call's arguments and picks its device, with no I/O. Rejects if the call would fail. */
  plan(tool: string, args?: object): Promise<PlannedCall>
  /** Rejects with `denied` unless policy lets callers write to some part of the device. */
  checkWritable(device: string): Promise<void>
  /**
   * Does what `device_stop` does, to these devices or to all. With `latch`, writes are then refused
   * until an operator resumes. Rejects if a device is not known to be safe.
   */
  stop(options: { devices?: readonly string[]; reason: string; latch?: boolean }): Promise<void>
  events(filter?: EventFilter): AsyncIterable<BenchEvent>
  emit(type: string, details: Record<string, unknown>): void
  /** Adds a sentence to the next result of every client that uses the device. */
  notify(device: string, message: string): void
  /**
   * Adds a tool that can share the plugin's state. It opens no device, takes no turn and needs no
   * `confirm`, only a rule that names it applies to it, and a stop does not cancel it. It yields to
   * any plugin's tool of its name. A name that starts with `operator/` is unlisted, for operators.
   */
  addTool(tool: Tool): void
  /** Runs when a call is admitted. It may throw to refuse, or return `'ask'`. It sees no stop. */
  admit(check: (call: PlannedCall) => 'ask' | undefined | Promise<'ask' | undefined>): () => void
  /** Runs when a call has its device, and before each Command. It may throw to refuse. */
  guard(check: (use: DeviceUse) => void | Promise<void>): () => void
  /** Is asked before the caller's own person is. `undefined` passes the question on. */
  onApproval(ask: (question: Question) => Promise<boolean | undefined>): () => void
  /** Takes over each call with `background: true`. `call` no longer has that argument. */
  onBackground(
    start: (call: Required<ToolCall>, context: ToolContext) => Promise<ToolResult>,
  ): () => void
  /** Adds members to the result of `operator/who`, such as `jobs`. */
  report(describe: () => Record<string, unknown>): () => void
  /** Adds members to a device's `device_status`, such as `locked_by`. */
  addStatus(describe: (device: string) => Record<string, unknown> | undefined): () => void
}
