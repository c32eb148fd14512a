const MAX_REQUESTS = 256

/** One client's latest requests. It may cancel one whose answer is already on its way. */
export class RecentRequests {
  private readonly controllers = new Map<unknown, AbortController>()

  /** Returns the call's `discarded` signal. */
  add(id: unknown, controller = new AbortController()): AbortSignal {
    const [oldest] = this.controllers.keys()
    if (this.controllers.size >= MAX_REQUESTS) this.controllers.delete(oldest)
    this.controllers.set(id, controller)
    return controller.signal
  }

  readonly cancel = (id: unknown): void => this.controllers.get(id)?.abort()
}
