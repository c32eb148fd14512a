import { once } from 'node:events'
import { existsSync, rmSync } from 'node:fs'
import type { Socket } from 'node:net'
import { type Claw, ClawError } from '@claw/core'
import { type Config, identifyBench, locateBench } from '@claw/runtime'
import {
  inheritedLock,
  type JoinEachOptions,
  type JoinOptions,
  onLockedBench,
} from './join-options.js'
import { findOperatorSockets, hasSockets, socketPath, withShortPath } from './socket-path.js'
import { joinStream } from './stream.js'

/**
 * The bench of a running `claw serve`. Closing it leaves the bench as it is.
 *
 * Given what `boot` takes, it returns undefined if that config has no server, and rejects with
 * `invalid_config` if the policy on disk is not the server's. Given a URL, or with `CLAW_SERVER`
 * set, it joins `claw serve --http` there, and rejects if it cannot connect. With `CLAW_NATS`
 * set, it joins that fleet, or its bench `CLAW_BENCH`, as `joinFleet` in `@claw/fleet` does.
 * Under `claw lock`, it joins the locked bench, also a twin or the simulator.
 */
export async function join(
  config?: string | URL | Config,
  options: JoinOptions = {},
): Promise<Claw | undefined> {
  for (const skipIdle of options.operator ? [true, false] : [false]) {
    for await (const claw of joinEach(config, { ...options, skipIdle })) return claw
  }
  return undefined
}

/** Joins each process that has this bench open: its server, and for an operator every lone `claw mcp`. */
export async function* joinEach(
  config?: string | URL | Config,
  options: JoinEachOptions = {},
): AsyncGenerator<Claw, void, void> {
  const { joined, onFailure } = options
  for (const [address, connect] of findProcesses(config, options)) {
    if (joined?.has(address)) continue
    const claw = await connect().catch((error) => {
      if (!onFailure) throw error
      onFailure(ClawError.from(error))
    })
    if (!claw) continue
    joined?.set(address, claw)
    yield claw
  }
}

const TWO_PLACES = 'CLAW_SERVER and CLAW_NATS are both set. Unset one.'

type Process = [address: string, connect: () => Promise<Claw | undefined>]

function findProcesses(config: Parameters<typeof join>[0], given: JoinEachOptions): Process[] {
  if (config instanceof URL || (typeof config === 'string' && /^\s*https?:\/\//i.test(config))) {
    return [[String(config), () => joinUrl(config, undefined, given)]]
  }
  // A server is known by its config's file. An object would pass for "no config".
  if (typeof config === 'object') return []
  const options = onLockedBench(given)
  const { env = process.env, only, twin, operator, skipIdle } = options
  const [url, nats] = [env.CLAW_SERVER?.trim(), env.CLAW_NATS?.trim()]
  // `only` is how the simulator is chosen. Neither it nor a twin may ever reach a real bench.
  if (!only && !twin) {
    if (url && nats) throw new ClawError('invalid_config', TWO_PLACES)
    if (url) return [[url, () => joinUrl(url, config, options)]]
    if (nats)
      return [[nats, async () => (await import('./fleet-loader.js')).joinFleet(config, options)]]
  }

  const bench = locateBench(config, options)
  if (!hasSockets(bench)) return []
  const joinLone = async (path: string) => {
    const claw = await joinSocket(path, config, options)
    if (!claw) rmSync(path, { force: true })
    if (!(skipIdle && claw?.wasIdle)) return claw
    await claw.close()
  }
  const server = socketPath(bench)
  const lone = operator ? findOperatorSockets(bench) : []
  return [
    [server, () => joinSocket(server, config, options)],
    ...lone.map((path): Process => [path, () => joinLone(path)]),
  ]
}

async function joinSocket(path: string, config: string | undefined, options: JoinEachOptions) {
  const socket = await dial(path)
  if (!socket) return undefined
  const { JoinedClaw } = await import('./remote/joined-claw.js')
  const { operator, allowStale = operator } = options
  // A caller that keeps `joined` finds each new process for itself.
  const follows = operator && !options.joined
  return new JoinedClaw({
    server: "this bench's server",
    dial: async () => (await dial(path)) ?? (follows ? dialSuccessor(config, options) : undefined),
    operator,
    lock: inheritedLock(options),
    readDigests: () => identifyBench(config, options),
  }).start(socket, allowStale)
}

/** A host that restarts its `claw mcp` gives it a new socket, and an operator follows it there. */
async function dialSuccessor(config: string | undefined, options: JoinOptions) {
  const bench = locateBench(config, options)
  if (!hasSockets(bench)) return undefined
  for (const path of [socketPath(bench), ...findOperatorSockets(bench)]) {
    const socket = await dial(path)
    if (socket) return socket
  }
  return undefined
}

async function joinUrl(given: string | URL, config: string | undefined, options: JoinOptions) {
  const { dialHttp, parseServerUrl } = await import('./http-dial.js')
  const url = parseServerUrl(given)
  const { CLAW_TOKEN, CLAW_OPERATOR_TOKEN } = options.env ?? process.env
  const token = [
    options.token,
    options.operator && CLAW_OPERATOR_TOKEN,
    CLAW_TOKEN,
    CLAW_OPERATOR_TOKEN,
  ]
    .map((each) => (each || '').trim())
    .find(Boolean)
  if (!token || !/^[!-~]+$/.test(token)) {
    const fix = "Set CLAW_TOKEN to the contents of the server's ~/.claw/token."
    const cause = token ? 'a token of printable ASCII' : 'a token, and none is set'
    throw new ClawError('invalid_config', `${url} needs ${cause}. ${fix}`)
  }
  return joinStream(`the server at ${url}`, () => dialHttp(url, token), { ...options, config })
}

async function dial(path: string): Promise<Socket | undefined> {
  if (!existsSync(path)) return undefined
  const { connect } = await import('node:net')
  try {
    return await withShortPath(path, async (short) => {
      // An error is followed by `close`, which is what the link goes by.
      const socket = connect(short).on('error', () => {})
      await once(socket, 'connect')
      return socket.unref()
    })
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    if (code === 'ECONNREFUSED' || code === 'ENOENT') return undefined
    throw new ClawError(
      code === 'EACCES' ? 'permission' : 'busy',
      `cannot join the server at ${path} (${code}). Check that it runs as this user, or restart it.`,
    )
  }
}
