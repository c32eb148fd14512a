/**
 * Something that happened on the bench. Plugins add types of their own, so ignore one that you do
 * not know. The runtime's are:
 *
 * - `call_started`: `id`, `client`, `tool`, `args`
 * - `call_ended`: the same, with `device`, `outcome`, `error`, `output`, `data`, `commands`, `duration_ms`
 * - `device`: `device`, `state`, `error`
 * - `output`: `device`, `output`, and `state`, which is absent when it is no longer held
 * - `notice`: `message`, and `device` if it is about one
 * - `stop`: `devices`, `reason`
 * - `latch`: `latches`, as they are now
 * - `policy`: a policy file was changed or reloaded
 * - `lost`: `count` events left the ring before this reader took them
 */
export interface BenchEvent {
  /** Counts from 1 in each process. */
  readonly seq: number
  /** Milliseconds since 1970. */
  readonly time: number
  readonly type: string
  readonly [detail: string]: unknown
}

export interface EventFilter {
  /** Resumes after this `seq`. 0 starts at the oldest event kept. The default is from now on. */
  after?: number
  types?: readonly string[]
  /** In a fleet, only this bench's. Each event of a fleet has its `bench`. */
  bench?: string
  /** False makes a joined bench throw `disconnected` when its server goes, instead of waiting. */
  reconnect?: boolean
  /** Ends the iteration, as closing the bench does. */
  signal?: AbortSignal
}
