import { Readable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { type BenchEvent, ClawError } from '@claw/core'

const RETRY_MS = 1000

interface Sources {
  names(): Iterable<string>
  follow(bench: string, signal: AbortSignal): AsyncIterable<BenchEvent>
  /** Returns the function that removes the listener. */
  onChange(listener: () => void): () => void
}

/** The events of every bench, and of each that comes later. A slow reader holds them back. */
export async function* mergeEvents(
  sources: Sources,
  until: AbortSignal,
): AsyncIterable<BenchEvent> {
  const ending = new AbortController()
  const signal = AbortSignal.any([until, ending.signal])
  const followed = new Set<string>()
  const paused: (() => void)[] = []
  const resume = () => {
    for (const wake of paused.splice(0)) wake()
  }
  const merged = new Readable({ objectMode: true, read: resume, signal })

  async function follow(bench: string): Promise<void> {
    followed.add(bench)
    try {
      for await (const event of sources.follow(bench, signal)) {
        if (!merged.push(event) && !signal.aborted) await new Promise<void>((go) => paused.push(go))
      }
    } catch (thrown) {
      const error = ClawError.from(thrown)
      if (error.code !== 'disconnected') merged.destroy(error)
    }
    await sleep(RETRY_MS, undefined, { signal }).catch(() => {})
    followed.delete(bench)
    followAll()
  }

  function followAll(): void {
    if (signal.aborted) return
    for (const bench of sources.names()) if (!followed.has(bench)) void follow(bench)
  }

  const unlisten = sources.onChange(followAll)
  followAll()
  try {
    yield* merged
  } catch (error) {
    if (!signal.aborted) throw error
  } finally {
    unlisten()
    ending.abort()
    resume()
  }
}
