import { type AnyCommand, ClawError, type DeviceUse, type Send } from '@claw/core'
import type { Device } from '../devices/device.js'
import type { Latches } from '../devices/latches.js'
import { mayHaveChanged } from '../devices/sender.js'
import type { Inspected } from '../plugins/capability-table.js'
import type { Hooks } from '../plugins/hooks.js'
import type { PolicyFiles } from '../policy/policy-files.js'
import { collide } from '../policy/reach.js'
import type { Call } from './call.js'
import { OpenSends } from './open-sends.js'
import type { Pacer } from './pacer.js'
import { noDevice } from './scope.js'
import { type Consent, onlySendsCommands, type Step } from './step.js'
import { unconfirmedWrite } from './unconfirmed-write.js'

/** How long a running call may go on under a policy file that has been edited. */
const POLICY_AGE_MS = 20

export interface Checkpoints {
  readonly policies: PolicyFiles
  readonly latches: Latches
  readonly hooks: Hooks
  readonly pacer: Pacer
}

/** Changes how a Command counts, for a driver's fixed sequence. */
export type Exception = (inspected: Inspected) => Inspected

/** A cancelled call may put a chip in order, but may not undo the safe state. */
const isHarmless = ({ holds, tidies, reach: { targets } }: Inspected) =>
  !holds.some(({ release, after }) => release ?? after) &&
  (tidies || (targets !== 'device' && !targets.some((target) => 'pins' in target)))

/** The seam that every Command of a tool passes: `confirm`, policy, then the audit log. */
export class Gate {
  /** A write went out, or may have. */
  changed = false
  /** Runs when a passive Command has been sent. */
  onWaiting?: () => void
  readonly #sends = new OpenSends()
  #closed = false
  #sending = 0

  constructor(
    private readonly checkpoints: Checkpoints,
    private readonly call: Call,
    private readonly step: Step,
    private readonly consent: Consent,
  ) {}

  readonly send = this.sendWith()

  get device(): Device {
    if (this.step.device && this.step.implementation.kind !== 'service') return this.step.device
    throw noDevice(this.step.tools[0])
  }

  sendWith(exception?: Exception): Send {
    return ((command, signal) =>
      this.#sends.track(command, this.#send(command, signal, exception))) as Send
  }

  /** Waits for the Commands that its tool left behind. A tool may give up on a passive one. */
  settle(): Promise<unknown> | undefined {
    return this.#sends.settle((command) => {
      try {
        return !this.device.inspect(command).passive
      } catch {
        return true
      }
    })
  }

  /** Its step is over, so a tool that keeps `send` cannot use it. Returns false the second time. */
  close(): boolean {
    const wasOpen = !this.#closed
    this.#closed = true
    return wasOpen
  }

  /** Until the next Command, an urgent read cannot disturb this step. */
  pause(): void {
    if (onlySendsCommands(this.step)) this.#lend(() => true)
  }

  /** Runs the plugins' guards. Returns a promise only if one of them has to wait. */
  guard({ reach, command, passive, holds = [] }: Partial<Inspected>): Promise<unknown> | undefined {
    const { guard } = this.checkpoints.hooks
    if (guard.size === 0) return undefined
    const { tool } = this.step.implementation
    const use: DeviceUse = {
      ...this.call.terms.origin,
      ...(reach ?? this.step.reach),
      tool: tool.name,
      device: this.device.name,
      passive: passive ?? tool.passive === true,
      command,
      turnsOn: holds.some(({ release, after }) => release ?? after),
    }
    const waits: Promise<void>[] = []
    try {
      for (const check of guard) waits.push(...[check(use) ?? []].flat())
    } catch (error) {
      void Promise.allSettled(waits)
      throw error
    }
    return waits.length > 0 ? Promise.all(waits) : undefined
  }

  #lend(test: Parameters<Device['queue']['lend']>[0]): void {
    const { device } = this.step
    const { turns, freed } = this.call.holdings
    if (device && !freed && !this.#closed && this.#sending === 0 && turns.get(device) === 'held')
      device.queue.lend(test)
  }

  async #send(given: AnyCommand, ownSignal?: AbortSignal, exception?: Exception): Promise<unknown> {
    const { call, device, step } = this
    const plain = device.inspect(given)
    const inspected = exception?.(plain) ?? plain
    const signal = ownSignal ?? call.signal
    this.#checkOpen(inspected, ownSignal !== undefined)
    const turn = call.holdings.turns.get(device)
    const queues = !inspected.passive && !turn
    const reclaims = !inspected.passive && turn === 'held'
    if (queues) await device.queue.take(signal)
    try {
      const waiting = this.#refusing(inspected, () => this.#beforeSending(inspected))
      if (waiting) await waiting.catch((error) => this.#refuse(inspected, error))
      this.#checkOpen(inspected, ownSignal !== undefined)
      if (reclaims) this.#sending++
      try {
        const loan = reclaims && device.queue.reclaim()
        if (loan) await loan
        // Nothing waits between this check and the Transport, so no stop can come in between.
        this.#checkOpen(inspected, ownSignal !== undefined)
        return await this.#transmit(this.#admit(inspected), signal)
      } finally {
        if (reclaims) this.#sending--
        if (reclaims && onlySendsCommands(step)) this.#lend((reach) => !collide(step.reach, reach))
      }
    } finally {
      if (queues) device.queue.release()
    }
  }

  #beforeSending(inspected: Inspected): Promise<unknown> | undefined {
    const { pacer, policies } = this.checkpoints
    const guard = () => (this.call.cancelled ? undefined : this.guard(inspected))
    const pause = pacer.breathe()
    const reading = policies.refresh(POLICY_AGE_MS)
    return pause || reading ? Promise.all([pause, reading]).then(guard) : guard()
  }

  #checkOpen(inspected: Inspected, cleansUp: boolean): void {
    const { cancelled, ended } = this.call
    if (ended || this.#closed) throw cancelled ?? new ClawError('cancelled', 'the call is over.')
    if (cancelled && !(cleansUp && isHarmless(inspected))) throw cancelled
  }

  /** Returns the Command as policy counts it, once it is in the log. */
  #admit(given: Inspected): Inspected {
    const { call, device } = this
    const inspected = this.#refusing(given, () => this.#check(given))
    const entry = call.record.add(device.name, inspected.command)
    if (inspected.reach.writes) call.record.intend(entry)
    call.touch()
    return inspected
  }

  #check(inspected: Inspected): Inspected {
    const { step, consent, device, checkpoints } = this
    const { command, reach, needsConfirm, holds } = inspected
    const { policy } = checkpoints.policies
    const { asks, countsAsRead } = policy.check(step, reach)
    if (countsAsRead) return { ...inspected, reach: { ...reach, writes: false } }
    if (reach.writes && !this.call.cancelled) checkpoints.latches.check(device)
    if (needsConfirm && !consent.confirmed) throw unconfirmedWrite(step, command.name)
    if (asks && !(consent.approved && policy.covers(step.reach, reach))) {
      throw new ClawError(
        'denied',
        `${command.name} needs a person's approval, and ${step.tools[0]} did not ask for it.`,
      )
    }
    device.outputs.check(holds)
    return inspected
  }

  #refusing<T>(inspected: Inspected, check: () => T): T {
    try {
      return check()
    } catch (error) {
      return this.#refuse(inspected, error)
    }
  }

  #refuse({ command }: Inspected, error: unknown): never {
    this.call.record.add(this.device.name, command, ClawError.from(error).code)
    throw error
  }

  async #transmit(inspected: Inspected, signal: AbortSignal): Promise<unknown> {
    const { writes } = inspected.reach
    const before = this.changed
    // Set first, so that it also holds for a write that never comes back.
    this.changed ||= writes
    if (writes) this.device.noteWrite()
    const sending = this.device.sender.send(inspected, signal)
    if (inspected.passive) this.onWaiting?.()
    try {
      const response = await sending
      const { checkResponse, command } = inspected
      return checkResponse?.(response as never, command.params as never) ?? response
    } catch (error) {
      if (writes && !mayHaveChanged(ClawError.from(error))) this.changed = before
      throw error
    }
  }
}
