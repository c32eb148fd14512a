// An approver listens on a socket of its own. A server that starts connects to it, and the approver
// hangs up once it has attached. Nothing is sent, and a dead approver's socket refuses at once.
import { once } from 'node:events'
import { rmSync } from 'node:fs'
import type { BenchLocation } from '@claw/runtime'
import {
  findWatcherSockets,
  makeSocketFolder,
  newWatcherSocketPath,
  withShortPath,
} from './socket-path.js'

/** How long a suspended approver can delay a server's start. */
const WATCHER_DEADLINE_MS = 5000

/**
 * Calls `onStart` when a server or a lone `claw mcp` of this bench starts on this machine. Its
 * `serveSocket` waits up to 5 s for `onStart` to settle, so an approver can attach before the
 * first call. Resolves to the function that ends the watch.
 */
export async function watchForServers(
  bench: BenchLocation,
  onStart: () => Promise<unknown>,
): Promise<() => void> {
  const { createServer } = await import('node:net')
  const path = newWatcherSocketPath(bench)
  const watcher = createServer((socket) => {
    const hangUp = () => socket.destroy()
    socket.on('error', hangUp)
    onStart().then(hangUp, hangUp)
  })
  makeSocketFolder(path)
  await withShortPath(path, (short) => once(watcher.listen(short), 'listening'))
  return () => {
    watcher.close()
    rmSync(path, { force: true })
  }
}

/** Resolves when every watcher has dealt with this server's start. */
export async function notifyWatchers(bench: BenchLocation): Promise<void> {
  const { connect } = await import('node:net')
  const notify = (path: string) =>
    withShortPath(path, async (short) => {
      const socket = connect(short)
      socket.setTimeout(WATCHER_DEADLINE_MS, () => socket.destroy())
      await once(socket.resume(), 'close')
    }).catch(({ code }: NodeJS.ErrnoException) => {
      if (code === 'ECONNREFUSED') rmSync(path, { force: true })
    })
  await Promise.all(findWatcherSockets(bench).map(notify))
}
