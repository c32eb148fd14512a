import { type CallOrigin, ClawError } from '@claw/core'
import { formatDuration } from '../duration.js'
import { shortId } from '../short-id.js'

/** The caller's connection. A caller with none can only hold a lock by its token. */
const sessionOf = ({ caller }: CallOrigin): string | undefined =>
  caller?.left ? caller.id : undefined

/** One caller's exclusive use of some devices. */
export class Lock {
  readonly token = shortId('lock', 16)
  readonly session?: string
  /** The devices that the holder has used. Until then, calls from before the lock may finish. */
  readonly used = new Set<string>()
  /** Set while its devices are being made safe, to the reason why it ended. */
  lost?: string
  readonly #since = new Date()
  #expires = new Date()
  #timer?: NodeJS.Timeout
  readonly #onLeft = () => this.lose("its holder's connection ended")

  constructor(
    readonly holder: CallOrigin,
    readonly devices: Set<string>,
    private readonly lose: (why: string) => void,
  ) {
    this.session = sessionOf(holder)
    holder.caller?.left?.addEventListener('abort', this.#onLeft)
  }

  isHeldBy(origin: CallOrigin): boolean {
    if (origin.lock !== undefined) return origin.lock === this.token
    return this.session !== undefined && sessionOf(origin) === this.session
  }

  expireIn(ttlMs: number): void {
    clearTimeout(this.#timer)
    this.#expires = new Date(Date.now() + ttlMs)
    this.#timer = setTimeout(() => this.lose('its time ran out'), ttlMs).unref()
  }

  /** After this, neither its time nor its connection ends it. */
  disarm(): void {
    clearTimeout(this.#timer)
    this.holder.caller?.left?.removeEventListener('abort', this.#onLeft)
  }

  /** Leaves out the token, since anyone may see this. */
  describe() {
    const { client, caller } = this.holder
    return {
      devices: [...this.devices],
      holder: client,
      ...(caller?.user === undefined ? {} : { user: caller.user }),
      since: this.#since.toISOString(),
      expires: this.#expires.toISOString(),
    }
  }

  /** The error for anyone else who wants this device. */
  busy(device: string): ClawError {
    const { holder, expires } = this.describe()
    const left = formatDuration(Number(this.#expires) - Date.now())
    return new ClawError(
      'busy',
      `${device}: locked by ${holder}, for up to ${left} more. To wait for it, call device_lock ` +
        'with wait_ms. If the lock is yours, pass its token as "lock".',
      { holder, expires },
    )
  }
}
