import { type Bench, ClawError, type Files, type ToolContext, type ToolResult } from '@claw/core'
import type { ClientMemory, Clients } from '../clients.js'
import type { Setup } from '../config/setup.js'
import { endsWithin } from '../deadline.js'
import type { DeclaredChips } from '../declared-chips.js'
import type { Device } from '../devices/device.js'
import { orServe } from '../devices/outputs.js'
import { mayHaveChanged } from '../devices/sender.js'
import { asApproved } from './approved-files.js'
import type { Call, CallTerms } from './call.js'
import { type Checkpoints, Gate } from './gate.js'
import { type Failure, failure, onDevice, toResult, withNotices } from './result.js'
import { createScope } from './scope.js'
import { type Consent, onlySendsCommands, type Step } from './step.js'
import { borrowTurn, takeTurn } from './turns.js'
import { vouchFor } from './vouching.js'

const RELEASE_MS = 2000
const VOLATILE = `The level lasts only while this command runs. Keep it with --hold${orServe}.`

/** What a running tool is given, besides its device. */
export interface Facilities {
  readonly setup: Pick<Setup, 'dataHome' | 'configFolder' | 'oneShot'>
  readonly checkpoints: Checkpoints
  readonly bench: Bench
  readonly chips: DeclaredChips
  readonly clients: Clients
  filesFor(terms: CallTerms): Files
}

/** A release that fails or hangs takes nothing from the result. Most end at once, with no timer. */
function letGo(release: () => unknown): Promise<unknown> | undefined {
  try {
    const pending = release()
    return pending ? endsWithin(Promise.resolve(pending), RELEASE_MS) : undefined
  } catch {
    return undefined
  }
}

/** One step at work: it takes its device, runs its tool, and words the result. */
export class Execution {
  readonly #gate: Gate
  #clientMemory?: ClientMemory
  #started = false
  #progressed = false

  constructor(
    private readonly facilities: Facilities,
    private readonly call: Call,
    private readonly step: Step,
    private readonly consent: Consent,
    private readonly grant: ToolContext['grant'],
  ) {
    this.#gate = new Gate(facilities.checkpoints, call, step, consent)
  }

  /** Resolves when its tool has sent a passive Command. */
  get waiting(): Promise<void> {
    return new Promise((resolve) => {
      this.#gate.onWaiting = resolve
    })
  }

  /** It joins its device's queue before it first waits. */
  async run(): Promise<ToolResult> {
    const { call, step } = this
    const { device, implementation, args } = step
    const isService = implementation.kind === 'service'
    let result: ToolResult
    try {
      if (device) this.#memory.heard ??= device.notices.start
      if (device && !isService) await this.#prepare(device)
      if (call.cancelled) throw call.cancelled
      // A tool may reach its hardware without the gate, so its own word is logged first.
      if (step.writes && !isService && !onlySendsCommands(step)) {
        call.record.intend()
        device?.noteWrite()
      }
      this.#started = true
      result = toResult(await implementation.tool.execute(args, this.#context()))
      const unawaited = result.success && this.#gate.settle()
      if (unawaited) await unawaited
    } catch (error) {
      result = failure(error)
    }
    return this.finish(result)
  }

  /** Also words the result of a step that was abandoned. */
  finish(result: ToolResult): ToolResult {
    const { device, implementation } = this.step
    const { holdings, terms } = this.call
    if (this.#gate.close() && device && !holdings.freed && holdings.turns.get(device) === 'held') {
      if (implementation.tool.disconnects) device.connection.takeBack()
      device.queue.lend()
    }
    const worded = result.success ? result : this.#explain(result)
    if (!device) return worded
    if (!worded.success && this.#started && worded.code !== 'denied') device.noteError(worded.error)
    if (terms.quiet) return worded
    const notices = device.notices.takeFor(this.#memory)
    if (this.facilities.setup.oneShot && this.#gate.changed && device.outputs.endsWithProcess)
      notices.push(VOLATILE)
    return withNotices(worded, notices)
  }

  get #memory(): ClientMemory {
    const { facilities, call, step } = this
    this.#clientMemory ??= facilities.clients.memoryOf(call.terms.origin, step.device?.name)
    return this.#clientMemory
  }

  #explain(result: Failure): Failure {
    const { step } = this
    const { device, writes, implementation } = step
    const error = new ClawError(result.code, result.error, result.data)
    if (error.code === 'disconnected' && !device?.hasTransport)
      void device?.connection.disconnect(error)
    const { message } = onDevice(device, error)
    if (!device || implementation.kind === 'service' || !(writes || this.#gate.changed))
      return { ...result, error: message }
    const flashed =
      this.#progressed && implementation.tool.disconnects && error.data?.changed !== false
    const unseen = this.#started && !onlySendsCommands(step) && (flashed || mayHaveChanged(error))
    const changed = this.#gate.changed || unseen
    const verdict = changed ? 'The device may have been changed.' : 'Nothing was changed.'
    return { ...result, error: `${message} ${verdict}`, data: { ...result.data, changed } }
  }

  async #prepare(device: Device): Promise<void> {
    const { call, step } = this
    const { turns, acquired } = call.holdings
    const { tool } = step.implementation
    if (call.terms.urgent) await borrowTurn(call, device, step.reach)
    else if (!tool.passive && !turns.has(device)) await takeTurn(call, device)
    const guarding = this.#gate.guard({})
    if (guarding) await guarding
    if (turns.get(device) === 'held' && !onlySendsCommands(step)) await device.queue.reclaim()
    if (call.cancelled) throw call.cancelled
    if (tool.disconnects) {
      call.defer(() => device.connection.takeBack())
      return device.connection.lend()
    }
    if (!device.connected) {
      const connect = async () => device.connection.connect(step.reach.capability)
      await (turns.has(device) ? connect() : device.queue.during(connect, call.signal))
    }
    const transport = device.peripheral?.transport
    if (!transport?.acquire || acquired.has(device)) return
    const release = await transport.acquire(call.signal)
    acquired.add(device)
    call.defer(() => letGo(release))
  }

  #context(): ToolContext {
    const { facilities, call, step, consent } = this
    const { terms, signal } = call
    const gate = this.#gate
    const files = facilities.filesFor(terms)
    return Object.assign(createScope(facilities.bench, step.device), {
      send: gate.send,
      vouchFor: (chip, addr) => vouchFor({ gate, chips: facilities.chips, signal }, chip, addr),
      grant: this.grant,
      onDiscarded: call.onDiscarded,
      origin: terms.origin,
      options: step.implementation.options,
      home: facilities.setup.dataHome,
      configFolder: facilities.setup.configFolder,
      signal,
      files: consent.hashes ? asApproved(files, consent.hashes) : files,
      memory: this.#memory.values,
      progress: (done: number, total?: number) => {
        this.#progressed = true
        call.touch()
        gate.pause()
        if (!call.ended) terms.onProgress?.(done, total)
      },
    } satisfies Partial<ToolContext>)
  }
}
