// What a joined client and its server say to each other. It is MCP of revision 2025-11-25, as in
// claw 0.1.0, with claw's own details in `_meta` and a few methods whose names start with `claw/`.
import type { BenchEvent, CallOptions, PluginReport } from '@claw/core'

export const REVISION = '2025-11-25'

/** The name in `initialize` of every release's joined client. */
export const JOINED_CLIENT = 'script'

/** The HTTP protocol that a joined client upgrades to. */
export const UPGRADE = 'claw'

/** In the result of `initialize`. A server of 0.1.0 sends none. */
export interface Welcome {
  /** Different in each process, since each numbers its events from 1. */
  epoch: string
  /** The server's clock. */
  now: number
}

export interface Digests {
  policyDigest?: string
  settingsDigest?: string
}

/** With the result of `tools/list`. */
export interface BenchMeta extends Digests {
  plugins: PluginReport[]
  /** A lone `claw mcp` that has had no call yet. */
  idle?: boolean
}

/** With a `tools/call`. These are requests: the server grants what the connection is entitled to. */
export interface CallMeta extends Pick<CallOptions, 'client' | 'typedIn' | 'lock' | 'quiet'> {
  /** Present if a person can be asked. It comes back with the question. */
  asks?: number
  /** Present if the call's paths are the client's. It comes back with each request for a file. */
  files?: number
  /** Tells apart the callers of a client that is itself a front end. */
  caller?: string
  operator?: boolean
  /** By the server's clock, when the client may give up. A call that arrives later is not run. */
  expires?: number
}

/** `claw/events`. Without `after`, the answer is immediate and only says where "now" is. */
export interface EventsRequest {
  after?: number
  types?: readonly string[]
}

export interface EventsAnswer {
  events: BenchEvent[]
  /** Where the next request starts. */
  after: number
}

/** After this long in silence, TCP starts to check that the other machine is still there. */
export const KEEP_ALIVE_MS = 10_000
