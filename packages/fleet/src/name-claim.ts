import { setTimeout as sleep } from 'node:timers/promises'
import { ClawError } from '@claw/core'
import { type Exchange, randomId } from './exchange.js'
import { bodyOf } from './messages.js'
import { claimsOn } from './subjects.js'

const CLAIMS_AT_START = 4
const START_INTERVAL_MS = 150
/** Two halves of a split cluster can meet again with no client noticing. */
const REPEAT_MS = 10_000

/** One process's claim to a bench's name. Of two, the one that was serving first keeps it. */
export class NameClaim {
  /** Aborts, with the error, when another process turns out to have the name. */
  readonly lost: AbortSignal
  readonly #losing = new AbortController()
  readonly #seniority = `${Date.now().toString().padStart(16, '0')}${randomId()}`
  #isServing = false
  #timer?: NodeJS.Timeout

  constructor(
    private readonly exchange: Exchange,
    private readonly bench: string,
  ) {
    this.lost = this.#losing.signal
  }

  /** The lower one wins. A Pi may start with a clock that is years behind, so that comes second. */
  get #rank(): string {
    return `${this.#isServing ? 0 : 1}${this.#seniority}`
  }

  async take(): Promise<void> {
    await this.exchange.listen(claimsOn(this.bench), (message) => this.#hear(bodyOf(message).rank))
    for (let count = 0; count < CLAIMS_AT_START; count++) {
      this.repeat()
      await sleep(START_INTERVAL_MS)
      this.lost.throwIfAborted()
    }
    this.#isServing = true
    this.#timer = setInterval(() => this.repeat(), REPEAT_MS).unref()
  }

  repeat(): void {
    if (!this.lost.aborted) this.exchange.publish(claimsOn(this.bench), { rank: this.#rank })
  }

  drop(): void {
    clearInterval(this.#timer)
  }

  #hear(rank: unknown): void {
    if (typeof rank !== 'string' || rank.endsWith(this.#seniority)) return
    if (this.#rank < rank) {
      this.repeat()
      return
    }
    const message = `the fleet already has a bench named ${this.bench}. Give each its own --bench name.`
    this.#losing.abort(new ClawError('invalid_config', message))
  }
}
