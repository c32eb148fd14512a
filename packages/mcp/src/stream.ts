// The two ends of a remote bench, for a transport of your own. The stream must deliver bytes in
// order and at most once, and must be destroyed when it cannot, or when the other end has gone.
import type { Duplex } from 'node:stream'
import type { Claw } from '@claw/core'
import { openCallerFiles } from '@claw/runtime'
import { inheritedLock, type JoinOptions } from './join-options.js'
import type { StreamPeer } from './remote/session.js'

/** Serves one client on another machine until the stream closes, which cancels its calls. */
export async function serveStream(claw: Claw, stream: Duplex, peer: StreamPeer): Promise<void> {
  const { id, user, operator } = peer
  stream.on('error', () => {})
  const { Session } = await import('./remote/session.js')
  if (!stream.destroyed) new Session(claw, stream, { id, user, operator })
}

/**
 * The bench at the other end of `serveStream`. `dial` runs now, and again whenever the stream has
 * closed and something is to be sent. `server` names the bench in messages. A call's paths are
 * this machine's, under the `policy.files` of `config`.
 */
export async function joinStream(
  server: string,
  dial: () => Promise<Duplex>,
  { config, ...options }: JoinOptions & { config?: string } = {},
): Promise<Claw> {
  const { operator } = options
  const { JoinedClaw } = await import('./remote/joined-claw.js')
  const openFiles = openCallerFiles(config, options)
  const lock = inheritedLock(options)
  return new JoinedClaw({ server, dial, operator, lock, openFiles }).start(await dial())
}
