import { setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Claw, ClawError } from '@claw/core'
import { type ClientOptions, Fleet } from './fleet.js'
import { checkLabels, formatLabels, hasLabels, type Labels } from './labels.js'
import type { Card } from './messages.js'

const RETRY_MS = 1000
/** A bench that said it was free, and is then silent, must not use up the whole wait. */
const HEAD_START_MS = 500

export interface LockOptions extends ClientOptions {
  /** The bench must have all of these. */
  labels: Labels
  /** By default, all of the bench's. */
  devices?: string[]
  /** As in `device_lock`. */
  ttlMs?: number
  waitMs?: number
  /** Names the holder. */
  client?: string
  signal?: AbortSignal
}

export interface FleetLock {
  bench: string
  /** The bench, with the lock held. Closing it ends the lock, and stops the devices. */
  claw: Claw
  /** The token, for other processes. */
  lock: string
  devices: string[]
}

const MAY_PASS = ['busy', 'disconnected', 'cancelled', 'timeout']

/**
 * Waits in the line of every bench that fits. Each bench serves its own line in order of arrival,
 * so no waiter starves, and no process has to stay up to share the benches out.
 */
class Search {
  readonly #over = new AbortController()
  readonly #signal: AbortSignal
  readonly #endMs: number
  readonly #tries = new Map<string, Promise<void>>()
  readonly #refusals = new Map<string, ClawError>()
  #won?: FleetLock

  constructor(
    private readonly fleet: Fleet,
    private readonly options: LockOptions,
  ) {
    this.#signal = AbortSignal.any([this.#over.signal, options.signal ?? []].flat())
    setMaxListeners(0, this.#signal)
    this.#endMs = performance.now() + (options.waitMs ?? 0)
  }

  get #leftMs(): number {
    return Math.max(0, Math.ceil(this.#endMs - performance.now()))
  }

  async run(): Promise<FleetLock> {
    if (this.#leftMs > 0) await this.fleet.followNews(() => {})
    const { missing } = await this.fleet.list()
    const free = this.#fitting().filter((card) => !card.locked_by)
    // One at a time, so that an idle fleet costs one connection. At random, so that jobs spread.
    while (free.length > 0 && !this.#signal.aborted) {
      const [card] = free.splice(Math.floor(Math.random() * free.length), 1) as [Card]
      await Promise.race([this.#try(card.name, 0), this.#pause(HEAD_START_MS)])
    }
    // The benches that come, or come back, are tried too.
    while (!this.#signal.aborted) {
      const hopeful = this.#fitting().filter(({ name }) => this.#mayPass(name))
      for (const { name } of hopeful) void this.#try(name, this.#leftMs)
      if (this.#leftMs === 0 || hopeful.length + missing.length === 0) break
      await this.#pause(Math.min(RETRY_MS, this.#leftMs))
    }
    await Promise.race([Promise.all(this.#tries.values()), this.#pause(2 ** 31 - 1)])
    this.#over.abort()
    if (this.#won) return this.#won
    throw this.#explain(missing)
  }

  #fitting(): Card[] {
    return [...this.fleet.cards.values()].filter((card) =>
      hasLabels(card.labels, this.options.labels),
    )
  }

  #mayPass(bench: string): boolean {
    return MAY_PASS.includes(this.#refusals.get(bench)?.code ?? 'busy')
  }

  #pause(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.#signal }).catch(() => {})
  }

  #try(bench: string, waitMs: number): Promise<void> {
    const attempt =
      this.#tries.get(bench) ??
      this.#lock(bench, waitMs > 0)
        .catch((error) => void this.#refusals.set(bench, ClawError.from(error)))
        .finally(() => this.#tries.delete(bench))
    this.#tries.set(bench, attempt)
    return attempt
  }

  async #lock(bench: string, waits: boolean): Promise<void> {
    const { devices, ttlMs, client, env = process.env } = this.options
    // A lock that this process has inherited is for another bench.
    const claw = await this.fleet.join(bench, { env: { ...env, CLAW_LOCK: undefined } })
    try {
      const args = { devices, ttl_ms: ttlMs, wait_ms: waits ? this.#leftMs : 0 }
      const result = await claw.call('device_lock', args, { client, signal: this.#signal })
      if (!result.success) throw new ClawError(result.code, result.error)
      const { lock, devices: held } = result.data as Pick<FleetLock, 'lock' | 'devices'>
      if (this.#signal.aborted) await claw.call('device_unlock', {}, { client, lock })
      else this.#won = { bench, claw, lock, devices: held }
      this.#over.abort()
    } finally {
      if (this.#won?.claw !== claw) await claw.close()
    }
  }

  #explain(missing: string[]): ClawError {
    if (this.options.signal?.aborted) return new ClawError('cancelled', 'the wait was cancelled.')
    const wanted = formatLabels(this.options.labels)
    const silent = missing.length > 0 ? ` No answer from: ${missing.join(', ')}.` : ''
    const refusals = [...this.#refusals]
    if (!refusals[0]) {
      const fix = '`claw bench list` shows the labels.'
      return new ClawError('no_device', `no bench has ${wanted}.${silent} ${fix}`)
    }
    const isBusy = refusals.some(([, { code }]) => code === 'busy')
    const reasons = refusals.map(
      ([bench, { message }]) => `\n${bench}: ${message.replace(/ To wait for it, .*/s, '')}`,
    )
    const summary = `no bench with ${wanted} ${isBusy ? 'is free' : 'can be locked'}.${silent}`
    return new ClawError(isBusy ? 'busy' : refusals[0][1].code, summary + reasons.join(''))
  }
}

/** Locks any free bench that has the labels. Rejects with `busy` if none comes free in time. */
export async function lockAnyBench(options: LockOptions): Promise<FleetLock> {
  checkLabels(options.labels)
  const fleet = await Fleet.connect(options)
  try {
    const won = await new Search(fleet, options).run()
    return { ...won, claw: fleet.handOver(won.claw) }
  } catch (error) {
    await fleet.close()
    throw error
  }
}
