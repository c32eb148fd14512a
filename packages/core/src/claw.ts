import type { Caller } from './caller.js'
import type { BenchEvent, EventFilter } from './events.js'
import type { ToolResult } from './result.js'
import type { JsonSchema } from './schema.js'
import type { StandardTools } from './standard-tools.js'
import type { Files, ToolHints } from './tool.js'

export interface ToolInfo {
  name: string
  description: string
  parameters: JsonSchema
  /** Some call of it needs `confirm`, or stops a device. */
  canWrite: boolean
  hints?: ToolHints
}

export interface PluginReport {
  name: string
  /** As the config names it, where that differs: a file's path, say. */
  source?: string
  status: 'loaded' | 'skipped' | 'failed'
  /** Why it was skipped or failed, with the fix. */
  reason?: string
  devices: string[]
}

export interface CallOptions {
  signal?: AbortSignal
  /**
   * Abort it if the result was thrown away unseen, as when a cancel crossed it on the wire. The
   * serial bytes in it are then unread again.
   */
  discarded?: AbortSignal
  /** Names the caller in the audit log. Each name has its own read position in a serial buffer. */
  client?: string
  onProgress?(done: number, total?: number): void
  /**
   * Puts the question to a person, where policy says `ask`. It runs at most once, before the call
   * is queued. Without it, such a call is denied.
   */
  approve?(question: string): Promise<boolean>
  /**
   * The folder in which a person typed this call. Its paths are then that person's own choice:
   * they start there, and `policy.files` does not apply to them. Never set it for a model.
   */
  typedIn?: string
  caller?: Caller
  /** The token from `device_lock`. */
  lock?: string
  /** Replaces this machine's files, for a caller whose paths are on another. */
  files?: Files
  /**
   * For polling. A read then makes no events and takes no notices, and is logged only if it fails,
   * at most once a minute. Never set it for a model.
   */
  quiet?: boolean
}

type Member<Name, Key extends 'args' | 'data', Otherwise> = Name extends keyof StandardTools
  ? StandardTools[Name][Key]
  : Otherwise

/** What `boot()` gives, and all that a front end sees. */
export interface Claw {
  tools(): ToolInfo[]
  plugins(): PluginReport[]
  /** The list only grows. Returns the function that removes the listener. */
  onToolsChanged(listener: () => void): () => void
  /** Never rejects: a failure is a result too. */
  call<Name extends keyof StandardTools | (string & {})>(
    tool: Name,
    args?: Member<Name, 'args', object>,
    options?: CallOptions,
  ): Promise<ToolResult<Member<Name, 'data', Record<string, unknown>>>>
  /** What happens on the bench, in order. What is `sensitive` is left out. */
  events?(filter?: EventFilter): AsyncIterable<BenchEvent>
  /** The outside of a simulated device, through which a test sets a temperature or presses a button. */
  twin?<Simulation = unknown>(device: string): Simulation
  close(): Promise<void>
}
