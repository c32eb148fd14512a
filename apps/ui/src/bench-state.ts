// What the page knows of a bench. The server keeps it up to date, and the page only draws it.
import type { ToolInfo } from '@claw/core'

export interface NamedPin {
  pin: string
  active_low?: boolean
  safe?: 0 | 1
  max_on_ms?: number
}

export interface Device {
  name: string
  board_type: string
  capabilities: string[]
  state: 'ready' | 'connected' | 'offline'
  simulated?: boolean
  error?: string
  /** Why its writes are refused. */
  latched?: string
  /** The board's pins for each capability. */
  pins: Record<string, string[]>
  /** The board's other names for each pin. */
  pin_aliases: Record<string, string[]>
  named_pins: Record<string, NamedPin>
  chips: { name: string; chip?: string; addr?: number }[]
  limits: Record<string, Record<string, unknown>>
  tools: string[]
}

/** A call that reads one thing: a pin, a sensor, a supply's channel. */
export interface Source {
  /** The same for every way to name that thing. */
  key: string
  device: string
  title: string
  tool: string
  args: Record<string, unknown>
}

/** The latest that any client has read from a source. */
export interface Reading extends Source {
  time: number
  values: Record<string, unknown>
  /** The rest of the result. */
  data: Record<string, unknown>
  error?: string
  /** The plot whose watch or interlock keeps it up to date. */
  plot?: string
}

export interface Job {
  job: string
  tool: string
  client?: string
  devices: string[]
  state: 'running' | 'done' | 'failed' | 'cancelled'
  started: string
  ended?: string
  progress?: { done: number; total?: number }
  /** The error or the output of a job that has ended. */
  outcome?: string
}

export interface Interlock {
  name: string
  state: 'idle' | 'ok' | 'tripped'
  tool: string
  args?: Record<string, unknown>
  /** The name of the value. */
  watches: string
  value?: number
  above?: number
  below?: number
  devices: string[]
  reason?: string
}

export interface Approval {
  id: string
  text: string
  client: string
  user?: string
  since: string
}

export interface Threshold {
  /** The name of the plotted value that it applies to. */
  value: string
  level: number
  label: string
}

/** The history of a watch, whose job is its `id`, or of an interlock. */
export interface Plot {
  id: string
  title: string
  interlock?: string
  /** How often a watch reads, if its start was seen. */
  everyMs?: number
  thresholds: Threshold[]
  /** Why the latest sample failed. */
  error?: string
}

export type Point = [timeMs: number, values: Record<string, number>]

/** A line of the activity list: a call, or something else that happened. */
export interface Entry {
  id: string
  time: number
  kind: 'running' | 'ok' | 'unconfirmed' | 'cancelled' | 'refused' | 'failed' | 'unknown' | 'event'
  title: string
  client?: string
  device?: string
  /** The error's code. */
  code?: string
  args?: string
  result?: string
  commands?: string
  durationMs?: number
}

export interface BenchState {
  /** Nothing else here is current unless this is `live`. */
  link: { state: 'connecting' | 'live' | 'lost'; reason?: string }
  /** When the bench's process started. A restart begins each port's read positions again. */
  started: number
  tools: ToolInfo[]
  devices: Device[]
  /** What is wrong with the plugins or the config. */
  notes: string[]
  /** The chips that `sensor_read` has a driver for. */
  sensors: string[]
  latches: { device?: string; reason: string; time: string }[]
  /** By device, then by output. */
  held_outputs: Record<string, Record<string, string>>
  locks: { devices: string[]; holder: string; user?: string; expires: string }[]
  interlocks: Interlock[]
  approvals: Approval[]
  jobs: Job[]
  readings: Reading[]
  plots: Plot[]
}

export const NO_STATE: BenchState = {
  link: { state: 'connecting' },
  started: 0,
  tools: [],
  devices: [],
  notes: [],
  sensors: [],
  latches: [],
  held_outputs: {},
  locks: [],
  interlocks: [],
  approvals: [],
  jobs: [],
  readings: [],
  plots: [],
}

/** How much history is kept, by the server and by the page. */
export const KEPT = { entries: 1000, points: 20_000, plots: 24, jobs: 50, readings: 512 }
