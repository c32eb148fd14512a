/** Waits for the promise, the time or the signal, whichever is first. It leaves no timer behind. */
export function waitAtMost<T>(
  ms: number,
  signal: AbortSignal,
  promise?: Promise<T>,
): Promise<T | undefined> {
  if (signal.aborted) return Promise.resolve(undefined)
  return new Promise((resolve, reject) => {
    const end = (value?: T) => {
      clearTimeout(timer)
      signal.removeEventListener('abort', giveUp)
      resolve(value)
    }
    const giveUp = () => end()
    const timer = setTimeout(giveUp, Math.max(0, ms))
    signal.addEventListener('abort', giveUp)
    promise?.then(end, reject)
  })
}

/** Lets timers and I/O run. A loop over a simulated device would otherwise never give them a turn. */
export const yieldToEventLoop = (): Promise<void> => new Promise((resolve) => setImmediate(resolve))
