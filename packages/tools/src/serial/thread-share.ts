import { setImmediate as nextTurn } from 'node:timers/promises'

/** How long all searches together may run in one turn of the event loop. */
const TURN_MS = 4

let turnStartedAt: number | undefined

/** Call it before each slice of a long search, so that timers that turn outputs off run on time. */
export async function shareThread(): Promise<void> {
  while (turnStartedAt !== undefined && performance.now() - turnStartedAt > TURN_MS) {
    await nextTurn()
  }
  if (turnStartedAt !== undefined) return
  turnStartedAt = performance.now()
  setImmediate(() => {
    turnStartedAt = undefined
  })
}

/** When a search must give up. */
export interface SearchLimit {
  /** A time of `performance.now()`. */
  deadline: number
  signal?: AbortSignal
}

export class SearchTooSlow extends Error {}

/** Comes before each slice. Rejects if the search was cancelled or is out of time. */
export async function nextSlice({ deadline, signal }: SearchLimit): Promise<void> {
  await shareThread()
  signal?.throwIfAborted()
  if (performance.now() > deadline) throw new SearchTooSlow()
}
