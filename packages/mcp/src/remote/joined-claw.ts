import type { Duplex } from 'node:stream'
import { isDeepStrictEqual } from 'node:util'
import {
  type CallOptions,
  type Claw,
  ClawError,
  type EventFilter,
  type Files,
  limits,
  type PluginReport,
  type ToolInfo,
  type ToolResult,
} from '@claw/core'
import { createLeaving } from '../leaving.js'
import { TOO_LARGE } from '../line-transport.js'
import { toFailure } from '../results.js'
import { followEvents } from './joined-events.js'
import { Link, type Listing } from './link.js'
import type { Digests } from './protocol.js'

/** Room in a request for what goes around its arguments. */
const ENVELOPE_BYTES = 8192

const STALE =
  'the policy, pins, chips, settings or tool switches are not those that `claw serve` has loaded. Run `claw reload` if only the policy changed; otherwise restart the server. `claw stop` still works.'

/** How to reach one served bench. */
export interface Route {
  /** Names it in messages. */
  server: string
  /** Returns undefined if no server is there. */
  dial(): Promise<Duplex | undefined>
  /** A call that names no `caller` of its own is an operator's. */
  operator?: boolean
  /** The token of a lock, for every call that has none of its own. */
  lock?: string
  /** For a server on this machine: what it must be enforcing. */
  readDigests?(): Promise<Digests>
  /** For a server on another machine: this machine's files. */
  openFiles?(typedIn?: string): Files
}

/**
 * A served bench, seen as a Claw. If its server goes, the next call joins whichever has taken its
 * place. It never falls back to the hardware, which would keep a restarted server out.
 */
export class JoinedClaw implements Claw {
  /** When it last listed its tools, the process was a lone `claw mcp` that had had no call. */
  wasIdle = false
  private readonly listed = new Map<string, ToolInfo>()
  private readonly listeners = new Set<() => void>()
  private readonly vetted = new WeakSet<Link>()
  private readonly closing = createLeaving()
  private reports: PluginReport[] = []
  private link?: Link
  private linking?: Promise<Link>
  /** Settles when everything sent so far is on its stream, or has failed. */
  private sent: Promise<unknown> = Promise.resolve()

  constructor(private readonly route: Route) {}

  async start(stream: Duplex | undefined, allowStale = false): Promise<this> {
    try {
      const link = await this.open(stream)
      if (!allowStale) await this.vet(link)
      return this
    } catch (error) {
      await this.close()
      throw error
    }
  }

  tools = (): ToolInfo[] => [...this.listed.values()]

  /** As they were when the server last listed its tools. */
  plugins = (): PluginReport[] => this.reports

  onToolsChanged = (listener: () => void): (() => void) => {
    this.listeners.add(listener)
    return () => this.listeners.delete(listener)
  }

  call = (async (tool: string, args?: object, given: CallOptions = {}): Promise<ToolResult> => {
    try {
      const json = toJson(args)
      const options = this.withDefaults(given)
      const { signal, caller } = options
      const send = (link: Link) => {
        if (signal?.aborted || caller?.left?.aborted) {
          throw new ClawError('cancelled', 'the call was cancelled.')
        }
        return link.call(tool, json, options).catch((error) => {
          throw this.cutShort(tool, error, link, signal)
        })
      }
      return await this.inOrder(send, tool !== 'device_stop' && !caller?.operator)
    } catch (error) {
      return toFailure(error)
    }
  }) as Claw['call']

  events = (filter: EventFilter = {}) => {
    const signal = AbortSignal.any([this.closing.signal, filter.signal ?? []].flat())
    return followEvents((use) => this.inOrder(use), { ...filter, signal })
  }

  close = async (): Promise<void> => {
    this.closing.abort()
    await this.link?.close()
  }

  private withDefaults(options: CallOptions): CallOptions {
    const { operator, lock, openFiles } = this.route
    return {
      ...options,
      caller: options.caller ?? { id: 'client', operator },
      lock: options.lock ?? lock,
      files: options.files ?? openFiles?.(options.typedIn),
      typedIn: openFiles ? undefined : options.typedIn,
    }
  }

  /** Runs `use` after all that was sent before it, however long that waits to connect. */
  private inOrder<T>(use: (link: Link) => Promise<T>, vets = false): Promise<T> {
    const turn = Promise.allSettled([this.currentLink(), this.sent]).then(async ([linked]) => {
      if (linked.status === 'rejected') throw linked.reason
      if (vets) await this.vet(linked.value)
      // In an object, so that the next call waits for the sending and not for the answer.
      return { answer: use(linked.value) }
    })
    this.sent = turn.then(ignore, ignore)
    return turn.then(({ answer }) => answer)
  }

  private async currentLink(): Promise<Link> {
    if (this.linking) return this.linking
    if (this.link && !this.link.isClosed) return this.link
    this.refuseIfClosed()
    this.linking = this.route
      .dial()
      .then((stream) => this.open(stream))
      .finally(() => {
        this.linking = undefined
      })
    return this.linking
  }

  private refuseIfClosed(stream?: Duplex): void {
    if (!this.closing.signal.aborted) return
    stream?.destroy()
    throw new ClawError('cancelled', 'this bench is closed.')
  }

  private async open(stream?: Duplex): Promise<Link> {
    this.refuseIfClosed(stream)
    const unreachable = (how: string) =>
      new ClawError(
        'disconnected',
        `${this.route.server} ${how}, and nothing was sent. Start \`claw serve\` again.`,
      )
    if (!stream) throw unreachable('has gone')
    const link = new Link(stream, (listing) => this.learn(listing))
    this.link = link
    await link.open().catch(() => {
      link.close()
      throw unreachable('does not answer')
    })
    return link
  }

  private async vet(link: Link): Promise<void> {
    if (!this.route.readDigests || this.vetted.has(link)) return
    const own = await this.route.readDigests()
    // A server of 0.1.0 has only the first digest.
    const matches = ({ policyDigest, settingsDigest = own.settingsDigest }: Digests) =>
      policyDigest === own.policyDigest && settingsDigest === own.settingsDigest
    // The server may have reloaded its policy since it last said.
    if (!matches(link.digests)) await link.list()
    if (!matches(link.digests)) throw new ClawError('invalid_config', STALE)
    this.vetted.add(link)
  }

  /** The list only grows, even if a new server has fewer devices. */
  private learn({ tools, plugins, idle = false }: Listing): void {
    this.wasIdle = idle
    this.reports = plugins
    if (tools.every((tool) => isDeepStrictEqual(tool, this.listed.get(tool.name)))) return
    const known = this.tools()
    this.listed.clear()
    for (const tool of [...tools, ...known]) {
      if (!this.listed.has(tool.name)) this.listed.set(tool.name, tool)
    }
    for (const listener of this.listeners) listener()
  }

  /** The server had the call and gave no result, so nobody knows how far it got. */
  private cutShort(tool: string, error: unknown, link: Link, signal?: AbortSignal): unknown {
    const isCancelled = signal?.aborted || this.closing.signal.aborted
    if (!isCancelled && !link.isClosed) return error
    const cause = isCancelled
      ? 'the call was cancelled.'
      : `${this.route.server} disconnected or stopped answering during the call, which will not be repeated. Check that \`claw serve\` is running.`
    const code = isCancelled ? 'cancelled' : 'disconnected'
    if (!this.listed.get(tool)?.canWrite) return new ClawError(code, cause)
    const doubt = 'A write may have happened: check the device before you try again.'
    return new ClawError(code, `${cause} ${doubt}`, { changed: true })
  }
}

/** Plain JSON would turn bytes into a table, and NaN into a null, which means "absent". */
function toJson(args?: object): Record<string, unknown> {
  const json = JSON.stringify(args ?? {}, function (this: Record<string, unknown>, key, value) {
    const original = this[key]
    if (original instanceof Uint8Array) return Array.from(original)
    const isUnwritable =
      typeof value === 'number' ? !Number.isFinite(value) : typeof value === 'bigint'
    return isUnwritable ? String(value) : value
  })
  if (!json.startsWith('{')) {
    throw new ClawError('invalid_argument', 'the arguments must be an object of names and values.')
  }
  if (Buffer.byteLength(json) > limits.requestBytes - ENVELOPE_BYTES) {
    throw new ClawError('invalid_argument', TOO_LARGE)
  }
  return JSON.parse(json)
}

function ignore(): void {}
