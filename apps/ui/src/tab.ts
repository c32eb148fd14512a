import { randomUUID } from 'node:crypto'
import { setMaxListeners } from 'node:events'
import type { Caller, ToolResult } from '@claw/core'
import type { BenchLink } from './bench-link.js'
import { readConsole } from './console-read.js'
import type { Mirror } from './mirror.js'
import type { PageMessage, Request, ServerMessage } from './protocol.js'

/** The least time between two updates. A change after a quiet spell goes at once. */
const UPDATE_EVERY_MS = 30

/** One browser tab that has shown the token. To the bench it is an operator and an approver. */
export class Tab {
  readonly #leaving = new AbortController()
  readonly #caller: Caller = {
    id: `ui-${randomUUID()}`,
    operator: true,
    left: this.#leaving.signal,
  }
  readonly #requests = new Map<number, AbortController>()
  #revision = 0
  #sentMs = 0
  /** An update is about to go, or has gone and is not yet acknowledged. */
  #isUpdating = false
  #isApprover = false

  constructor(
    private readonly send: (message: ServerMessage) => void,
    private readonly link: BenchLink,
    /** Absent in a fleet until a bench is chosen. */
    private readonly mirror?: Mirror,
  ) {
    setMaxListeners(0, this.#leaving.signal)
    mirror?.store.onChange(() => this.#onChange(), this.#leaving.signal)
    this.#onChange()
  }

  async receive(message: Exclude<PageMessage, { type: 'hello' }>): Promise<void> {
    if (message.type === 'ack') {
      this.#isUpdating = false
      return this.#onChange()
    }
    const { id } = message
    if (message.type === 'cancel') return this.#requests.get(id)?.abort()
    const cancel = new AbortController()
    this.#requests.set(id, cancel)
    const result = await this.#answer(message, cancel.signal)
    this.#requests.delete(id)
    this.send({ type: 'result', id, result })
  }

  /** Cancels its calls, and passes waiting approvals on to whoever else can answer. */
  close(): void {
    this.#leaving.abort()
  }

  async #answer(request: Request, signal: AbortSignal): Promise<ToolResult> {
    const options = { client: 'ui', caller: this.#caller, signal }
    if (request.type === 'call') return this.link.call(request.tool, request.args, options)
    if (request.type === 'console') return readConsole(this.link, request, options)
    return { success: true, output: this.mirror?.plots.toCsv(request.plot) ?? '', data: {} }
  }

  #onChange(): void {
    const store = this.mirror?.store
    if (!store) return
    const isLive = store.state.link.state === 'live'
    // A bench that has restarted knows no approver.
    if (isLive && !this.#isApprover) {
      const options = { client: 'ui', caller: this.#caller, quiet: true }
      void this.link.call('operator/attach_approver', {}, options)
    }
    this.#isApprover = isLive
    if (this.#isUpdating || store.revision === this.#revision) return
    this.#isUpdating = true
    const update = () => {
      this.send({ type: 'update', ...store.since(this.#revision) })
      this.#revision = store.revision
      this.#sentMs = performance.now()
    }
    setTimeout(update, Math.max(0, this.#sentMs + UPDATE_EVERY_MS - performance.now()))
  }
}
