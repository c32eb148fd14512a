import { setMaxListeners } from 'node:events'

/** For the end of a connection, which any number of its calls may be waiting on. */
export function createLeaving(): AbortController {
  const leaving = new AbortController()
  setMaxListeners(0, leaving.signal)
  return leaving
}
