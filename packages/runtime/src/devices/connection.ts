import { ClawError, type Peripheral } from '@claw/core'
import { endsWithin, withDeadline } from '../deadline.js'

const CONNECT_DEADLINE_MS = 15_000
export const DEADLINE_MS = 5000

/**
 * Why a device does not have its hardware. Only `not_found` still lets it try to connect: an
 * unplugged device's old path may be another device's by now.
 */
export interface Absence {
  readonly cause: 'unplugged' | 'taken' | 'not_found'
  readonly error: ClawError
}

type Idle =
  { name: 'ready' } | { name: 'faulted'; error: ClawError } | ({ name: 'absent' } & Absence)

/**
 * ```
 * absent ◄─► ready ─► connecting ─► connected ─► ready, faulted or absent
 *            faulted ─┘     └─► faulted
 * any of them ─► lent (to a flasher) ─► ready or absent;  any ─► retired
 * ```
 */
export type State =
  | Idle
  | { name: 'connecting'; done: Promise<void>; from: Idle }
  | { name: 'connected'; peripheral: Peripheral }
  | { name: 'lent'; back: Idle }
  | { name: 'retired'; error: ClawError }

const READY: Idle = { name: 'ready' }

interface Owner {
  /** Throws if there is none that can be used. */
  peripheral(): Peripheral
  /** The last step of connecting. If it rejects, the hardware is freed again. */
  prepare(): Promise<void>
  onState(state: State, before: State): void
}

/** The life of one device's link to its hardware. Every change of state is made here. */
export class Connection {
  #state: State = READY
  #closing?: Promise<unknown>

  constructor(private readonly owner: Owner) {}

  get state(): State {
    return this.#state
  }

  get absence(): Absence | undefined {
    return this.#state.name === 'absent' ? this.#state : undefined
  }

  /** Why it is offline, if it is. */
  get trouble(): ClawError | undefined {
    const state = this.#state.name === 'connecting' ? this.#state.from : this.#state
    return 'error' in state ? state.error : undefined
  }

  /** Takes in what a look for the hardware found. */
  async sighted(absence?: Absence): Promise<void> {
    const state = this.#state
    const next: Idle = absence ? { name: 'absent', ...absence } : READY
    if (state.name === 'lent') this.#state = { name: 'lent', back: next }
    else if (state.name === 'connected') {
      if (absence?.cause === 'unplugged') await this.#leave(next)
    } else if (state.name === 'absent' || (absence && ['ready', 'faulted'].includes(state.name)))
      this.#enter(next)
  }

  /** Returns a promise only if there is something to wait for. */
  connect(capability?: string): Promise<void> | undefined {
    const state = this.#state
    if (state.name === 'connected') return undefined
    if (state.name === 'connecting') return state.done
    if (state.name === 'lent')
      return Promise.reject(new ClawError('busy', 'it is being flashed. Wait for that to end.'))
    if (state.name === 'retired' || (state.name === 'absent' && state.cause !== 'not_found'))
      return Promise.reject(state.error)
    const done = this.#open(state, capability)
    this.#enter({ name: 'connecting', done, from: state })
    return done
  }

  /** With a `fault` it is offline until it connects again. */
  async disconnect(fault?: ClawError): Promise<void> {
    if (this.#state.name !== 'connected') return void (await this.#closing)
    await this.#leave(fault ? { name: 'faulted', error: fault } : READY)
  }

  /** Frees the hardware for a flasher. Nothing connects until `takeBack`. */
  async lend(): Promise<void> {
    await this.#settled()
    const state = this.#state
    if (state.name === 'retired') throw state.error
    await this.#leave({ name: 'lent', back: state.name === 'absent' ? state : READY })
  }

  takeBack(): void {
    if (this.#state.name === 'lent') this.#enter(this.#state.back)
  }

  /** Frees its hardware for good, even if a connect is under way. */
  async retire(error: ClawError): Promise<void> {
    const connecting = this.#settled()
    await this.#leave({ name: 'retired', error })
    await connecting
    await this.#closing
  }

  #settled(): Promise<void> | undefined {
    return this.#state.name === 'connecting' ? this.#state.done.catch(() => {}) : undefined
  }

  async #open(from: Idle, capability?: string): Promise<void> {
    await this.#closing
    let opening: Promise<Peripheral> | undefined
    try {
      const peripheral = this.owner.peripheral()
      opening = Promise.resolve()
        .then(() => peripheral.connect({ capability }))
        .then(() => peripheral)
      await withDeadline(() => opening, CONNECT_DEADLINE_MS, 'connecting')
      await this.owner.prepare()
      if (this.#state.name === 'retired') throw this.#state.error
      this.#enter({ name: 'connected', peripheral })
    } catch (thrown) {
      const error = ClawError.from(thrown)
      // Even a connect that ends after its deadline must not keep the hardware.
      if (opening) this.#close(opening)
      if (this.#state.name === 'connecting')
        this.#enter(from.name === 'absent' ? from : { name: 'faulted', error })
      throw error
    }
  }

  async #leave(next: State): Promise<void> {
    if (this.#state.name === 'connected') this.#close(Promise.resolve(this.#state.peripheral))
    this.#enter(next)
    await this.#closing
  }

  #close(opened: Promise<Peripheral>): void {
    this.#closing = endsWithin(
      opened.then((peripheral) => peripheral.disconnect()),
      DEADLINE_MS,
    )
  }

  #enter(state: State): void {
    const before = this.#state
    this.#state = state
    this.owner.onState(state, before)
  }
}
