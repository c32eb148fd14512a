// The JSON messages on the WebSocket between the page and its server.
import type { ToolResult } from '@claw/core'
import type { BenchState, Entry, Point } from './bench-state.js'

/** What has changed since the last update. The first has everything. */
export interface Update {
  state: Partial<BenchState>
  entries: Entry[]
  points: Record<string, Point[]>
}

export type Request =
  | { type: 'call'; tool: string; args: Record<string, unknown> }
  | { type: 'console'; device: string; cursor: number }
  | { type: 'csv'; plot: string }

export type PageMessage =
  | { type: 'hello'; token: string; bench?: string }
  /** The page has taken an update. The next one waits for this. */
  | { type: 'ack' }
  | { type: 'cancel'; id: number }
  | (Request & { id: number })

export type ServerMessage =
  | { type: 'welcome'; token: string; title: string; fleet: boolean; time: number }
  | { type: 'beat'; time: number }
  | ({ type: 'update' } & Update)
  | { type: 'result'; id: number; result: ToolResult }

export const BEAT_MS = 3000
/** Either side gives up on the other after this long without a sign of it. */
export const SILENCE_MS = 10_000

/** WebSocket close codes. */
export const CLOSE = { badMessage: 4400, wrongToken: 4401 }
