import { EventEmitter, setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import {
  type BenchEvent,
  type CallOptions,
  type Claw,
  ClawError,
  type EventFilter,
  nearest,
  type ToolResult,
} from '@claw/core'
import { type Fleet, toFailure } from './fleet.js'
import { mergeEvents } from './merged-events.js'
import { type Body, TOPICS } from './messages.js'
import { combine, listBenches } from './reports.js'
import { checkName } from './subjects.js'
import { BENCH_LIST, ToolList } from './tool-list.js'

const STOP_MS = 5000
const FORGET_MS = 2000
/** `claw approve` polls every bench, and one that is silent must not hide the others' questions. */
const POLL_MS = 1000

/** With no `bench`, these go to every one. */
const FOR_ALL = ['operator/who', 'operator/resume', 'operator/reload']

const cancelled = () => new ClawError('cancelled', 'the call was cancelled, and nothing was sent.')

function toResult({ success, output, error, code, data }: Body): ToolResult {
  const rest = { output: String(output ?? ''), data: Object(data) }
  if (success === true) return { success, ...rest }
  return { ...toFailure({ code, message: error }), ...rest }
}

/** A whole fleet as one Claw. Each call names its bench. */
export class FleetView implements Claw {
  readonly #tools = new ToolList()
  /** By the digest of a list of tools. */
  readonly #learning = new Map<string, Promise<void>>()
  readonly #links = new Map<string, Promise<Claw>>()
  readonly #changes = new EventEmitter<{ tools: []; benches: [] }>().setMaxListeners(0)
  readonly #closing = new AbortController()
  /** The calls under way. One that a stop finds waiting for its connection is never sent. */
  readonly #running = new Set<{ bench: string; isStopped: boolean }>()
  readonly #polling = new Set<string>()
  /** Each bench's last answer to a poll, which stands while the next is on its way. */
  readonly #polled = new Map<string, ToolResult>()

  constructor(private readonly fleet: Fleet) {
    setMaxListeners(0, this.#closing.signal)
  }

  /** Finds the benches and their tools, and keeps up with them. */
  async start(): Promise<void> {
    await this.fleet.followNews(() => {
      this.#changes.emit('benches')
      void this.#learnTools()
    })
    await this.fleet.list()
    await this.#learnTools()
  }

  tools = () => this.#tools.all

  /** Each bench has its own. */
  plugins = () => []

  onToolsChanged = (listener: () => void) => this.#on('tools', listener)

  call = (async (tool: string, args: object = {}, options: CallOptions = {}) => {
    try {
      if (this.#closing.signal.aborted) throw new ClawError('cancelled', 'this fleet is closed.')
      const { bench: given, ...rest }: Body = { ...args }
      const bench = typeof given === 'object' ? given : String(given ?? '').trim()
      if (tool === BENCH_LIST.name) return await this.#list()
      if (tool === 'operator/forget') return await this.#forget(checkName('bench', bench), options)
      if (bench) return await this.#callOne(checkName('bench', bench), tool, rest, options)
      if (tool === 'device_stop') return await this.#stopAll(rest, options)
      if (tool === 'operator/attach_approver') return await this.#poll(tool, options)
      if (FOR_ALL.includes(tool)) return await this.#callAll(tool, rest, options)
      const fix = 'Give "bench" a name from bench_list, or on a command line add --bench NAME.'
      throw new ClawError('invalid_argument', `say which bench. ${fix}`)
    } catch (error) {
      return toFailure(error)
    }
  }) as Claw['call']

  events = (filter: EventFilter = {}): AsyncIterable<BenchEvent> => {
    const until = AbortSignal.any([this.#closing.signal, filter.signal ?? []].flat())
    const follow = (bench: string, signal: AbortSignal) =>
      this.#follow(bench, { ...filter, signal })
    if (filter.bench !== undefined) return follow(filter.bench, until)
    const names = () => this.fleet.cards.keys()
    return mergeEvents({ names, follow, onChange: (hear) => this.#on('benches', hear) }, until)
  }

  close = async (): Promise<void> => {
    this.#closing.abort()
    const closing = [...this.#links.values()].map((link) => link.then((claw) => claw.close()))
    await Promise.allSettled([...closing, this.fleet.close()])
  }

  #on(change: 'tools' | 'benches', listener: () => void): () => void {
    this.#changes.on(change, listener)
    return () => this.#changes.off(change, listener)
  }

  async *#follow(bench: string, filter: EventFilter): AsyncIterable<BenchEvent> {
    const claw = await this.#link(checkName('bench', bench))
    for await (const event of claw.events?.(filter) ?? []) yield { ...event, bench }
  }

  #learnTools(): Promise<unknown> {
    for (const { name, tools: digest } of this.fleet.cards.values()) {
      if (this.#learning.has(digest)) continue
      const learn = async () => {
        const claw = await this.fleet.join(name)
        if (this.#tools.add(claw.tools())) this.#changes.emit('tools')
        await claw.close()
      }
      // The next listing tries again.
      const learning = learn().catch(() => void this.#learning.delete(digest))
      this.#learning.set(digest, learning)
    }
    return Promise.all(this.#learning.values())
  }

  async #list(): Promise<ToolResult> {
    const { cards, missing } = await this.fleet.list()
    this.#changes.emit('benches')
    void this.#learnTools()
    return listBenches(cards, missing)
  }

  #link(bench: string): Promise<Claw> {
    let link = this.#links.get(bench)
    if (!link) {
      link = this.#connect(bench)
      this.#links.set(bench, link)
      link.catch(() => this.#links.delete(bench))
    }
    return link
  }

  async #connect(bench: string): Promise<Claw> {
    if (this.fleet.cards.has(bench)) return this.fleet.join(bench)
    const { cards, missing } = await this.fleet.list()
    const names = [...cards.map(({ name }) => name), ...missing]
    if (names.includes(bench)) return this.fleet.join(bench)
    const meant = nearest(bench, names)
    const fix = meant ? `Did you mean "${meant}"?` : 'bench_list shows those that there are.'
    throw new ClawError('no_device', `the fleet has no bench "${bench}". ${fix}`)
  }

  async #callOne(bench: string, tool: string, args: object, options: CallOptions) {
    const call = { bench, isStopped: false }
    this.#running.add(call)
    try {
      const claw = await this.#link(bench)
      if (call.isStopped && tool !== 'device_stop') throw cancelled()
      const { approve } = options
      const ask = approve && ((question: string) => approve(`On bench ${bench}: ${question}`))
      return await claw.call(tool, args, { ...options, approve: ask })
    } finally {
      this.#running.delete(call)
    }
  }

  /** One message stops every bench. It waits for no stream to open, and for no roll call. */
  async #stopAll({ device, latch }: Body, options: CallOptions): Promise<ToolResult> {
    const mayLatch = options.caller ? options.caller.operator === true : true
    const args = { device, latch: mayLatch && latch }
    const stopping = this.fleet.askAll(TOPICS.stop, args, STOP_MS)
    // A call that is still on its way would arrive after that message, so a stop follows it too.
    const busy = new Set([...this.#running].map(({ bench }) => bench))
    for (const call of this.#running) call.isStopped = true
    for (const bench of busy) {
      const { client, caller } = options
      this.#callOne(bench, 'device_stop', args, { client, caller }).catch(() => {})
    }
    const { answers, missing } = await stopping
    const results = new Map([...answers].map(([bench, answer]) => [bench, toResult(answer)]))
    return combine(results, missing, 'What did not answer is not known to be safe.')
  }

  async #callAll(tool: string, args: object, options: CallOptions): Promise<ToolResult> {
    const { cards, missing } = await this.fleet.list()
    const calls = cards.map(async ({ name }) => {
      return [name, await this.#callOne(name, tool, args, options).catch(toFailure)] as const
    })
    return combine(new Map(await Promise.all(calls)), missing, '')
  }

  async #poll(tool: string, options: CallOptions): Promise<ToolResult> {
    this.#needOperator(options)
    const idle = [...this.fleet.cards.keys()].filter((bench) => !this.#polling.has(bench))
    const polls = idle.map(async (bench) => {
      this.#polling.add(bench)
      this.#polled.set(bench, await this.#callOne(bench, tool, {}, options).catch(toFailure))
      this.#polling.delete(bench)
    })
    await Promise.race([Promise.all(polls), sleep(POLL_MS, 0, { ref: false })])
    const present = [...this.#polled].filter(([bench]) => this.fleet.cards.has(bench))
    const { data } = combine(new Map(present), [], '')
    return { success: true, output: '', data: { approvals: [], ...data } }
  }

  async #forget(bench: string, options: CallOptions): Promise<ToolResult> {
    this.#needOperator(options)
    const { answers } = await this.fleet.askAll(TOPICS.forget, { bench }, FORGET_MS)
    if (answers.size === 0) throw new ClawError('disconnected', 'no bench answered.')
    if (answers.has(bench)) {
      throw new ClawError('busy', `${bench} is running. End its \`claw serve\`, and it will leave.`)
    }
    return { success: true, output: `The fleet no longer expects ${bench}.`, data: { bench } }
  }

  #needOperator({ caller }: CallOptions): void {
    if (this.fleet.isOperator && (!caller || caller.operator)) return
    throw new ClawError('denied', "only an operator may do that. Use an operator's NATS login.")
  }
}
