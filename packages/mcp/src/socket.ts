import { once } from 'node:events'
import { chmodSync, closeSync, openSync, rmSync } from 'node:fs'
import type { Socket } from 'node:net'
import { type Claw, ClawError } from '@claw/core'
import type { BenchIdentity } from '@claw/runtime'
import { notifyWatchers } from './server-watch.js'
import {
  makeSocketFolder,
  newOperatorSocketPath,
  socketPath,
  withShortPath,
} from './socket-path.js'

/**
 * Serves a bench on the private socket where `join` looks for it. `bench` is what `identifyBench`
 * returned before the bench was booted. Rejects with `busy` if it has a server already.
 * It resolves once each waiting `claw approve` has attached.
 *
 * With `operatorsOnly`, the socket is this process's own, and only an operator's `join` finds it.
 * `isIdle` tells operators whether the process has yet to touch a device.
 *
 * Close the bench first and this after it, so that no new server starts while devices are held.
 */
export async function serveSocket(
  claw: Claw,
  bench: BenchIdentity,
  { operatorsOnly = false, isIdle }: { operatorsOnly?: boolean; isIdle?(): boolean } = {},
): Promise<{ path: string; close(): Promise<void> }> {
  const [{ createServer }, { serveLocalClient }] = await Promise.all([
    import('node:net'),
    import('./local-client.js'),
  ])
  const path = operatorsOnly ? newOperatorSocketPath(bench) : socketPath(bench)
  makeFolder(path)
  const unlock = operatorsOnly ? undefined : await takeLock(path)
  const sockets = new Set<Socket>()
  let connections = 0

  const server = createServer((socket) => {
    const id = `socket${++connections}`
    sockets.add(socket)
    // An error is followed by `close`, and costs only this client.
    socket.on('error', () => {}).once('close', () => sockets.delete(socket))
    serveLocalClient(claw, socket, { id, local: bench, isIdle })
  })
  try {
    // With the lock held, a socket here can only be that of a server that was killed.
    rmSync(path, { force: true })
    await withShortPath(path, (short) => once(server.listen(short), 'listening'))
    chmodSync(path, 0o600)
  } catch (error) {
    unlock?.()
    throw cannotListen(path, error)
  }
  await notifyWatchers(bench)

  return {
    path,
    async close() {
      // Lets the answers to calls that were cut short be written.
      await new Promise(setImmediate)
      if (!server.listening) return
      server.close()
      for (const socket of sockets) socket.destroy()
      rmSync(path, { force: true })
      unlock?.()
    },
  }
}

function makeFolder(path: string): void {
  try {
    makeSocketFolder(path)
  } catch (error) {
    throw cannotListen(path, error)
  }
}

/** The lock's file is never removed: two servers could then lock two files of one name. */
async function takeLock(path: string): Promise<() => void> {
  const { tryLock } = await import('@claw/posix')
  let lock: number
  try {
    lock = openSync(`${path}.lock`, 'a', 0o600)
  } catch (error) {
    throw cannotListen(path, error)
  }
  if (tryLock(lock)) return () => closeSync(lock)
  closeSync(lock)
  throw new ClawError(
    'busy',
    'this bench has a server already, which claw commands join by themselves. To restart it, stop that one first.',
  )
}

const cannotListen = (path: string, error: unknown) =>
  new ClawError(
    'permission',
    `cannot listen at ${path}: ${ClawError.from(error).message}. Set CLAW_HOME to a local folder of your own.`,
  )
