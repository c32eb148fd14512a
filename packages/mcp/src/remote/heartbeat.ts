/** A server that is silent for this long is taken for gone: it may be suspended, or stuck. */
const PATIENCE_MS = 15_000
const PING_INTERVAL_MS = 5000

/**
 * Pings the server while requests wait for it, and gives up if it is silent. Its timer also keeps
 * the process alive for them. An idle link, like an idle bench, does not.
 */
export class Heartbeat {
  private waiting = 0
  private timer?: NodeJS.Timeout
  private pingedAt?: number
  private serverAheadMs?: number

  constructor(
    private readonly ping: () => Promise<unknown>,
    private readonly giveUp: () => void,
  ) {}

  /** By the server's clock, the earliest time at which this client could give up. */
  get deadline(): number | undefined {
    if (this.serverAheadMs === undefined) return undefined
    return (this.pingedAt ?? Date.now()) + PATIENCE_MS + this.serverAheadMs
  }

  /** The answer took time to arrive, so deadlines err on the early side. */
  setServerTime(now: unknown): void {
    if (typeof now === 'number') this.serverAheadMs = now - Date.now()
  }

  async during<T>(request: Promise<T>): Promise<T> {
    if (this.waiting++ === 0) this.timer = setInterval(() => this.check(), PING_INTERVAL_MS)
    try {
      return await request
    } finally {
      if (--this.waiting === 0) clearInterval(this.timer)
    }
  }

  private async check(): Promise<void> {
    if (this.pingedAt !== undefined) return
    this.pingedAt = Date.now()
    const silence = setTimeout(this.giveUp, PATIENCE_MS).unref()
    // It rejects only when the link has closed, which every request learns for itself.
    await this.ping().catch(() => {})
    clearTimeout(silence)
    this.pingedAt = undefined
  }
}
