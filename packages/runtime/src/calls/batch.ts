import { setImmediate, setTimeout as sleep } from 'node:timers/promises'
import { ClawError, limits, type ToolResult } from '@claw/core'
import { atStep } from './batch-schema.js'
import type { Call } from './call.js'
import type { Execution } from './execution.js'
import { failure } from './result.js'
import { type BatchStep, devicesOf, type Plan, type Step } from './step.js'
import { takeTurn } from './turns.js'

const delay = (call: Call, ms: number): Promise<ToolResult> =>
  sleep(
    ms,
    { success: true as const, output: `Waited ${ms} ms`, data: {} },
    { signal: call.signal },
  ).catch(() => failure(call.cancelled))

/** Names the step, so that `0x15 0x80` says what was read. A sentence needs no such help. */
function label(step: BatchStep, { output }: ToolResult): string {
  if (typeof step === 'number' || step.writes) return output
  const { confirm: _, ...given } = step.given as Record<string, unknown>
  const args = Object.entries(given)
    .filter(([, value]) => value != null && typeof value !== 'object')
    .map(
      ([key, value]) =>
        ` ${key}=${String(value)
          .slice(0, 24)
          .replace(/\p{Cc}/gu, '')}`,
    )
  return `${step.tools[0]}${args.join('')}:${output.includes('\n') ? '\n' : ' '}${output}`
}

/** The waits on a device that no earlier step uses, which would stay closed until their turn. */
const lateListeners = ({ steps }: Plan): Step[] =>
  steps.filter(
    ({ device, implementation }, index) =>
      index > 0 &&
      implementation.tool.passive &&
      implementation.kind !== 'service' &&
      device?.connected === false &&
      steps.findIndex((step) => step.device === device) === index,
  )

/** One batch at work. It keeps its results as it goes, so they are there if a step is abandoned. */
export class BatchRun {
  readonly #done: { step: BatchStep; index: number; result: ToolResult }[] = []
  #running?: { step: BatchStep; index: number; execution?: Execution }

  constructor(
    private readonly call: Call,
    private readonly plan: Plan,
    private readonly prepare: (call: Call, step: Step) => Execution,
  ) {}

  /** It joins every queue before it first waits, so two batches cannot wait for each other. */
  async run(): Promise<ToolResult> {
    const { call, plan } = this
    const { steps = [], finally: closing = [] } = plan.batch ?? {}
    const turns = await Promise.allSettled([...devicesOf(plan)].map((each) => takeTurn(call, each)))
    for (const turn of turns) if (turn.status === 'rejected') throw turn.reason
    const listeners = lateListeners(plan)
    if (listeners.length > 0) await this.#connect(listeners)
    if (closing.length === 0) await this.#runSteps(call, steps, 0)
    else {
      const main = call.part(true)
      await main.run(() => this.#runSteps(main, steps, 0)).catch((error) => this.#abandon(error))
      // A stop, a trip, a lost lock and an exit all cancel the whole call.
      if (!call.cancelled) await this.#runSteps(call, closing, steps.length)
    }
    return this.#result()
  }

  /** The result of a batch that was given up on. */
  abandoned(error: unknown): ToolResult {
    this.#abandon(error)
    return this.#done.every(({ result }) => result.success) ? failure(error) : this.#result()
  }

  /**
   * A closed port drops what arrives, such as the boot log after a power cycle. A failure is left
   * for the step to report, since the steps before it may bring its device up.
   */
  async #connect(steps: readonly Step[]): Promise<void> {
    if (this.call.cancelled) return
    await Promise.allSettled(
      steps.map(({ device, reach }) => device?.connection.connect(reach.capability)),
    )
  }

  #abandon(error: unknown): void {
    if (!this.#running) return
    const { step, index, execution } = this.#running
    this.#running = undefined
    this.#done.push({ step, index, result: execution?.finish(failure(error)) ?? failure(error) })
  }

  async #runSteps(call: Call, steps: readonly BatchStep[], first: number): Promise<void> {
    const late = new ClawError('timeout', 'the batch is over the limit of 10 minutes.')
    const timer = setTimeout(() => call.cancel(late), limits.waitMs + 1000)
    call.defer(() => clearTimeout(timer))
    let armed: { part: Call; execution: Execution; result: Promise<ToolResult> } | undefined
    for (const [offset, step] of steps.entries()) {
      const index = first + offset
      const execution =
        typeof step === 'number' ? undefined : (armed?.execution ?? this.prepare(call, step))
      const started = armed?.result
      this.#running = { step, index, execution }
      const next = steps[offset + 1]
      const causesIt = typeof step === 'object' && step.writes
      armed = causesIt && typeof next === 'object' ? await this.#arm(call, next) : undefined
      call.record.nextStep(index + 1, typeof step === 'object' ? step : undefined)
      const result = await (started ?? execution?.run() ?? delay(call, Number(step)))
      if (call.ended) return
      this.#running = undefined
      this.#done.push({ step, index, result })
      // One step of `finally` that fails must not keep the next from turning something off.
      if (result.success) continue
      armed?.part.cancel(new ClawError('cancelled', 'the step before it failed.'))
      armed = undefined
      if (first === 0 || call.cancelled) break
    }
    clearTimeout(timer)
  }

  /** Starts a wait before the write in front of it, so that it catches what that write causes. */
  async #arm(call: Call, step: Step) {
    if (!step.implementation.tool.startsEarly) return undefined
    const part = call.part()
    const execution = this.prepare(part, step)
    const result = part
      .run(() => execution.run())
      .catch((error) => execution.finish(failure(error)))
    await Promise.race([execution.waiting, result])
    await setImmediate()
    return { part, execution, result }
  }

  #result(): ToolResult {
    const results = this.#done.map(({ result }) => result)
    const output = this.#done
      .filter(({ result }) => result.output)
      .map(({ step, index, result }) => `${index + 1}. ${label(step, result)}`)
      .join('\n')
    const [first, ...others] = this.#done.flatMap(({ index, result }) =>
      result.success ? [] : atStep(index, new ClawError(result.code, result.error, { results })),
    )
    if (!first) return { success: true, output, data: { results } }
    const message = [first, ...others].map((error) => error.message).join('\n')
    return failure(new ClawError(first.code, message, first.data), output)
  }
}
