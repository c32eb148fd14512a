import type { DeviceContext, Level } from '@claw/core'
import pLimit from 'p-limit'
import type { OpenLink } from './handshake.js'
import { type BoardModel, namePins, numberOf } from './model.js'
import { type Request, refusal } from './replies.js'
import { parseStatus, type Status } from './reports.js'

const BEATS_PER_TIMEOUT = 3
const NO_NEWS: Status = { reset: false, tripped: [], guarded: [], pwm: [] }

type Context = Pick<DeviceContext, 'safeLevels' | 'notify'>

/**
 * The host's half of the dead-man switch. It guards only pins that it has itself taken from their
 * safe level, so connecting drives nothing and leaves another process's guards to run out.
 */
export class DeadMan {
  readonly beatMs: number
  /** Pins with a safe level that this connection has written. */
  readonly #written = new Map<number, Level>()
  /** Those of them that may be away from it. */
  readonly #guarded = new Map<number, Level>()
  readonly #inTurn = pLimit(1)
  #last = NO_NEWS
  #boots = 0
  #beatAt = 0
  #timer?: NodeJS.Timeout

  constructor(
    private readonly firmware: OpenLink,
    private readonly model: BoardModel,
    private readonly context: Context,
    private readonly timeoutMs: number,
  ) {
    this.beatMs = timeoutMs / BEATS_PER_TIMEOUT
  }

  get available(): boolean {
    return this.firmware.info?.has.includes('safe') ?? false
  }

  get guarding(): boolean {
    return this.#guarded.size > 0
  }

  /** Asks for STATUS and reports its news. A reset from before the first connection is none. */
  async check({ first = false } = {}): Promise<Status> {
    const { link, info } = this.firmware
    const sawBoot = this.#boots !== link.boots
    this.#boots = link.boots
    const [text] = await link.ask([info ? 'STATUS' : 'PING'])
    const status = info ? parseStatus(text) : { ...NO_NEWS, reset: sawBoot }
    this.#last = status
    if (status.tripped.length > 0) {
      const pins = namePins(this.model, status.tripped).join(', ')
      this.context.notify(
        `The dead-man switch tripped: with no heartbeat, ${pins} went to the safe level.`,
      )
    }
    if (status.reset && !first) {
      this.context.notify(
        'The board was reset: its outputs, PWM and pulls are gone, and no write was repeated.',
      )
      for (const [pin, safe] of this.#written) await link.ask(['GPIO_WRITE', pin, safe])
    }
    return status
  }

  /** Runs before each Command, so that its result has the news of a reset or of a missed beat. */
  async catchUp(): Promise<void> {
    const late = this.guarding && performance.now() - this.#beatAt > 2 * this.beatMs
    if (late || this.#boots !== this.firmware.link.boots) await this.#beat()
  }

  /** Refuses a pin that an earlier process's guard would change again within seconds. */
  async requireFree(name: string): Promise<void> {
    const pin = numberOf(this.model, name, 'gpio')
    if (!this.#last.guarded.includes(pin) || this.safeLevel(name) !== undefined) return
    if (!(await this.check()).guarded.includes(pin)) return
    throw refusal(
      'busy',
      `an earlier process left its dead-man switch running on pin ${name}. Wait for it to trip, or give the pin a safe level.`,
    )
  }

  /** Sends a request that changes a pin, to `level` if it is a steady one, under its guard. */
  change(name: string, request: Request, level: Level | undefined, signal: AbortSignal) {
    const { link } = this.firmware
    const pin = numberOf(this.model, name, 'gpio')
    const safe = this.safeLevel(name)
    if (safe === undefined) return link.ask(request, { signal })

    // They take turns, or one write's SAFE_CANCEL could follow the next one's SAFE.
    return this.#inTurn(async () => {
      if (level !== safe) await this.#guard(pin, safe, signal)
      const reply = await link.ask(request, { signal })
      this.#written.set(pin, safe)
      if (level === safe && this.available) {
        this.#guarded.delete(pin)
        await link.ask(['SAFE_CANCEL', pin])
      }
      return reply
    })
  }

  /** Ends the heartbeat. The firmware trips whatever is still guarded. */
  stop(): void {
    clearInterval(this.#timer)
  }

  safeLevel(name: string): Level | undefined {
    const state = this.context.safeLevels().find(({ pin }) => pin === name)?.state
    return state === 'low' ? 0 : state === 'high' ? 1 : undefined
  }

  async #guard(pin: number, safe: Level, signal: AbortSignal): Promise<void> {
    if (!this.available) {
      this.context.notify(
        'This firmware has no dead-man switch: if claw is killed, the pin stays as it is.',
      )
      return
    }
    await this.firmware.link.ask(['SAFE', pin, safe, this.timeoutMs], { signal })
    if (!this.guarding) this.#beatAt = performance.now()
    this.#guarded.set(pin, safe)
    let beating = false
    this.#timer ??= setInterval(async () => {
      if (beating || !this.guarding) return
      beating = true
      // A lost beat ends in a trip, which is reported. The health check reports a dead link.
      await this.#beat().catch(() => {})
      beating = false
    }, this.beatMs).unref()
  }

  /** Renews first, so that STATUS has every trip that came before the renewal. */
  async #beat(): Promise<void> {
    const renewals = Array.from(this.#guarded, ([pin, safe]) =>
      this.firmware.link.ask(['SAFE', pin, safe, this.timeoutMs]),
    )
    const startedAt = performance.now()
    await Promise.all(renewals)
    await this.check()
    this.#beatAt = startedAt
  }
}
