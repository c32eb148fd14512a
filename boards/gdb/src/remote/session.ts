import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { ClawError, type Commands } from '@claw/core'
import pLimit from 'p-limit'
import type { RunState } from '../capability.js'
import { exceptionOf, FAULT_EXCEPTIONS, SCB } from '../cortex-m/architecture.js'
import { type FlashRegion, formatAddress, ifMapped, type ReadMemory } from '../memory.js'
import { RemoteClient } from './client.js'
import type { DeadMan } from './dead-man.js'
import { readFlashRegions, readRegisterNumbers } from './description.js'
import { type Dialect, identify, SIGINT } from './dialects.js'
import { RemoteTarget } from './remote-target.js'
import { findFaultHandlers, resetCore } from './reset.js'
import type { Server } from './server.js'

const SIGSEGV = 11
const START_MS = 10_000

export interface SessionOptions {
  server: Server
  timeoutMs: number
  safeState: RunState
  longLived: boolean
  resetCommands?: readonly string[]
  /** The last connection flashed the core and left it halted. */
  isParked: boolean
  notify(message: string): void
}

/** One connection to a core. It tracks whether the core runs, and what claw owes it on leaving. */
export class Session {
  state: RunState = 'halted'
  /** It was flashed, perhaps only in part, and nobody has asked to run it since. */
  isParked: boolean
  epoch = randomUUID()
  // These three are set by `open`.
  dialect!: Dialect
  target!: RemoteTarget
  flash!: FlashRegion[]
  readonly #client: RemoteClient
  readonly #deadMan?: DeadMan
  readonly #turn = pLimit(1)
  readonly #breakpoints = new Set<number>()
  readonly #waiters = new Set<() => void>()
  /** It has run during this connection, so a halt is claw's doing. */
  #hasRun = false
  #isPaused = false
  #stop?: { signal: number; atMs: number }

  private constructor(private readonly options: SessionOptions) {
    this.isParked = options.isParked
    this.#client = new RemoteClient(options.timeoutMs)
    this.#deadMan = options.server.createDeadMan?.(this.#client)
    this.#client.onStop = (signal) => {
      this.state = 'halted'
      this.#stop = { signal, atMs: performance.now() }
      if (!this.#isPaused) this.#wake()
    }
    this.#client.onFailure = () => {
      void this.#deadMan?.release()
      this.#wake()
    }
  }

  static async open(options: SessionOptions): Promise<Session> {
    const session = new Session(options)
    try {
      await session.#attach()
      return session
    } catch (error) {
      await session.close()
      throw error
    }
  }

  get failure(): ClawError | undefined {
    return this.#client.failure
  }

  /** The core is halted now, and closing the connection will resume it. */
  get resumesOnClose(): boolean {
    return this.state === 'halted' && (this.#owesResume || this.dialect.resumesOnClose === true)
  }

  /**
   * Runs `work` when no other is running. An abort rejects at once, but work that has begun runs
   * to its end, since half an exchange would leave the core paused.
   */
  inTurn<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return new Promise((resolve, reject) => {
      const abort = () => reject(signal?.reason)
      signal?.addEventListener('abort', abort)
      this.#turn(() => {
        signal?.throwIfAborted()
        if (this.failure) throw this.failure
        return work()
      })
        .then(resolve, reject)
        .finally(() => signal?.removeEventListener('abort', abort))
    })
  }

  /** Runs `work`, which reads or writes memory, and pauses the core only if the server needs it. */
  access<T>(work: () => Promise<T>): Promise<T> {
    return this.dialect.hasLiveAccess ? work() : this.#paused(work)
  }

  readonly read: ReadMemory = (address, len) => this.access(() => this.target.read(address, len))

  readonly write = (address: number, bytes: Uint8Array): Promise<void> => {
    const write = () => this.target.write(address, bytes)
    return this.dialect.pausesToWrite ? this.#paused(write) : this.access(write)
  }

  async look(): Promise<Commands['debug.look']['response']> {
    if (this.state === 'running' && this.dialect.hasLiveAccess) {
      const icsr = (await ifMapped(this.target.readWord(SCB.ICSR))) ?? 0
      if (this.state === 'running' && !FAULT_EXCEPTIONS[exceptionOf(icsr)]) {
        return { state: 'running' }
      }
    }
    const registers = await this.#paused(() => this.target.readRegisters())
    const caught = this.state === 'halted' && this.#stop?.signal === SIGSEGV
    return { state: this.state, registers, caught }
  }

  async halt(): Promise<void> {
    if (this.state === 'running') await this.#client.interrupt()
  }

  async step(): Promise<void> {
    await this.halt()
    await this.#awaitEchoes()
    await this.#client.requestStop('s')
  }

  async run(params: Commands['debug.run']['params']): Promise<void> {
    const { reset, breakpoints = [], catchFaults } = params
    if (!reset && breakpoints.length === 0 && !catchFaults) return this.#start()
    const wasRunning = this.state === 'running'
    await this.halt()
    try {
      await this.clearBreakpoints()
      if (reset) await this.reset()
      const handlers = catchFaults ? await findFaultHandlers(this.target) : []
      const stops = [...breakpoints, ...handlers]
      const isAtStop = async () => stops.includes(await this.target.readRegister('pc'))
      // A core that resumes at a breakpoint would stop there again without moving.
      if (!reset && (await isAtStop())) await this.step()
      this.#markRun()
      if (await isAtStop()) return await this.#updateDeadMan()
      for (const address of breakpoints) {
        if (await this.#insert(address)) continue
        const why = 'The core has no hardware breakpoint left, or cannot break at that address'
        throw new ClawError('unsupported', `cannot stop at ${formatAddress(address)}. ${why}.`)
      }
      for (const address of handlers) await this.#insert(address)
    } catch (error) {
      await this.clearBreakpoints()
      if (wasRunning) await this.#start()
      throw error
    }
    await this.#start()
  }

  /** Resolves when the core is halted or the time is up. It takes no turn. */
  async wait(timeoutMs: number, signal: AbortSignal): Promise<RunState> {
    if (!this.failure && (this.state === 'running' || this.#isPaused)) {
      await new Promise<void>((resolve) => {
        const wake = () => {
          clearTimeout(timer)
          signal.removeEventListener('abort', wake)
          this.#waiters.delete(wake)
          resolve()
        }
        const timer = setTimeout(wake, timeoutMs)
        signal.addEventListener('abort', wake)
        this.#waiters.add(wake)
      })
    }
    signal.throwIfAborted()
    if (this.failure) throw this.failure
    return this.#isPaused ? 'running' : this.state
  }

  async clearBreakpoints(): Promise<void> {
    if (this.#breakpoints.size === 0) return
    await this.#paused(async () => {
      for (const address of this.#breakpoints) {
        await this.target.removeBreakpoint(address)
        this.#breakpoints.delete(address)
      }
    })
    await this.#updateDeadMan()
  }

  /** Resets a halted core, and leaves it halted. */
  reset(): Promise<void> {
    const commands = this.options.resetCommands ?? this.dialect.reset
    return resetCore(this.#client, this.target, commands, () => {
      this.#stop = { signal: SIGINT, atMs: performance.now() }
      return this.#awaitEchoes()
    })
  }

  /** Halts the core for flashing. Half a program must not run, so nothing resumes it unasked. */
  async park(): Promise<void> {
    await this.halt()
    this.isParked = true
    this.epoch = randomUUID()
    await this.#updateDeadMan()
  }

  async makeSafe(): Promise<void> {
    if (this.options.safeState === 'halted') await this.halt()
    await this.clearBreakpoints()
    if (this.#owesResume) await this.#start()
  }

  async close(): Promise<void> {
    const leave = async () => {
      await this.clearBreakpoints()
      if (this.#owesResume) await this.#start()
      await this.#deadMan?.set({ breakpoints: [] })
    }
    // If that fails, the dead man's switch is still set.
    await this.inTurn(leave).catch(() => {})
    await this.#client.close()
    await this.#deadMan?.release()
  }

  get #owesResume(): boolean {
    return this.options.safeState === 'running' && this.#hasRun && !this.isParked
  }

  async #attach(): Promise<void> {
    const client = this.#client
    const { server, safeState, notify } = this.options
    const isOwn = server.isOwn ?? false
    await client.open(server.openLink)
    const features = await client.negotiate(isOwn ? START_MS : undefined)
    this.dialect = await identify(client)
    const found = await this.dialect.findState(client, { stopSignal: this.#stop?.signal, isOwn })
    const resumes =
      found === 'held' ? safeState === 'running' && !this.isParked : found !== 'halted'
    if (resumes) this.#markRun()
    await this.#updateDeadMan()

    const registers = await readRegisterNumbers(client)
    this.target = new RemoteTarget(client, registers, this.dialect.hasFalseZeros && !isOwn)
    this.flash = features.includes('qXfer:memory-map:read+') ? await readFlashRegions(client) : []
    // Even a core that is running needs this, or the server would not report its next stop.
    if (resumes) await this.#resume()
    else if (found === 'held' && !this.isParked) {
      notify('This server halts the core when claw connects, and safe_state keeps it halted.')
    }
  }

  #markRun(): void {
    this.#hasRun = true
    this.isParked = false
  }

  async #start(): Promise<void> {
    this.#markRun()
    await this.#updateDeadMan()
    if (this.state === 'halted') await this.#resume()
  }

  async #resume(): Promise<void> {
    await this.#awaitEchoes()
    this.state = 'running'
    await this.#client.post('c')
  }

  async #awaitEchoes(): Promise<void> {
    const leftMs = () => (this.#stop?.atMs ?? 0) + (this.dialect.echoMs ?? 0) - performance.now()
    while (leftMs() > 0) await sleep(leftMs())
  }

  async #paused<T>(work: () => Promise<T>): Promise<T> {
    if (this.state === 'halted') return work()
    this.#isPaused = true
    try {
      await this.#client.interrupt()
      // With any other signal it reached a breakpoint just before the interrupt.
      const wasInterrupted = this.#stop?.signal === SIGINT
      try {
        return await work()
      } finally {
        if (wasInterrupted) await this.#resume()
      }
    } finally {
      this.#isPaused = false
      if (this.state !== 'running') this.#wake()
    }
  }

  async #insert(address: number): Promise<boolean> {
    if (this.#breakpoints.has(address)) return true
    this.#breakpoints.add(address)
    await this.#updateDeadMan()
    if (await this.target.insertBreakpoint(address)) return true
    this.#breakpoints.delete(address)
    return false
  }

  async #updateDeadMan(): Promise<void> {
    const { safeState, longLived } = this.options
    const isDue = safeState === 'halted' ? longLived : this.#owesResume
    const breakpoints = [...this.#breakpoints]
    await this.#deadMan?.set({ state: isDue ? safeState : undefined, breakpoints })
  }

  #wake(): void {
    for (const wake of this.#waiters) wake()
  }
}
