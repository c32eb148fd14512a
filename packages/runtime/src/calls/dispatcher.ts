import {
  type CallOptions,
  ClawError,
  type Grant,
  type GrantOptions,
  type ToolCall,
  type ToolResult,
} from '@claw/core'
import type { AuditLog } from '../audit/audit-log.js'
import { CallRecord } from '../audit/call-record.js'
import type { DeviceRegistry } from '../devices/device-registry.js'
import type { Events } from '../events.js'
import { isOperatorTool, STOP } from '../tools/implementation.js'
import type { ToolRegistry } from '../tools/tool-registry.js'
import { isTable } from '../validator.js'
import { Admission, isConfirmed, toPlannedCall } from './admission.js'
import { BatchRun } from './batch.js'
import { Call, type CallTerms } from './call.js'
import { CallReporter } from './call-reporter.js'
import { Execution, type Facilities } from './execution.js'
import { createGrant } from './grant.js'
import { type Planner, serviceStep } from './planner.js'
import { failure, shorten, withStopHint } from './result.js'
import type { Roster } from './roster.js'
import { type Consent, devicesOf, type Plan, type Step } from './step.js'

const NO_CONSENT: Consent = { confirmed: false, approved: false }

interface Parts {
  readonly facilities: Facilities
  readonly roster: Roster
  readonly planner: Planner
  readonly tools: ToolRegistry
  readonly registry: DeviceRegistry
  readonly audit: AuditLog
  readonly events: Events
}

/** How a call gets its plan and its consent. `leave` lets the caller's next call go on. */
type Entry = (call: Call, leave: () => void) => Promise<{ plan: Plan; consent: Consent }>

const needsFreshLook = ({ device, implementation }: Step) =>
  device?.unplugged || implementation.tool.disconnects

/** A `lock` argument is the runtime's only if it is a lock's token, so a tool may have its own. */
function takeLock(args: unknown): { args: unknown; lock?: string } {
  if (!isTable(args) || typeof args.lock !== 'string' || !args.lock.startsWith('lock-'))
    return { args }
  const { lock, ...rest } = args
  return { args: rest, lock }
}

/** The one way in: number the call, plan it, admit it, run it, log it. */
export class Dispatcher {
  readonly #admission: Admission
  readonly #reporter: CallReporter

  constructor(private readonly parts: Parts) {
    this.#admission = new Admission(parts.facilities.checkpoints, parts.facilities.filesFor)
    this.#reporter = new CallReporter(parts.events)
  }

  /** Never rejects. `inner` is for the calls that plugins make. */
  async call(
    tool: string,
    given: unknown,
    options: CallOptions,
    inner: { plugin?: string; urgent?: boolean } = {},
  ): Promise<ToolResult> {
    const { args, lock = options.lock } = takeLock(given ?? {})
    const { client = 'library', caller } = options
    const origin = { client: String(client), caller, lock, plugin: inner.plugin }
    const terms = { ...options, origin, urgent: inner.urgent }
    this.parts.facilities.clients.greet(origin)
    if (tool === STOP) return this.#stop(args, terms)
    return this.#enter(tool, args, terms, async (call, leave) => {
      if (isOperatorTool(tool) && !caller?.operator)
        throw new ClawError(
          'denied',
          "Only an operator may do that. Use the claw command or page on the bench's machine, or an operator's token or key.",
        )
      const plan = await this.plan(tool, args)
      this.#assign(call, plan)
      return { plan, consent: await this.#admit(call, [plan], args, { leave }) }
    })
  }

  /** Hardware may have come or gone since the last round, so a doubtful plan is made again. */
  async plan(tool: string, args: unknown): Promise<Plan> {
    const { planner, registry, roster, facilities } = this.parts
    if (facilities.setup.oneShot || roster.closed) return planner.plan(tool, args)
    try {
      const plan = await planner.plan(tool, args)
      if (!plan.steps.some(needsFreshLook)) return plan
    } catch (error) {
      if (!['no_device', 'unknown_tool'].includes(ClawError.from(error).code)) throw error
    }
    await registry.refresh()
    return planner.plan(tool, args)
  }

  #open(tool: string, args: unknown, terms: CallTerms): Call {
    const { roster, audit, tools } = this.parts
    const record = new CallRecord(audit, tool, args, terms.origin)
    const call = new Call(roster.nextNumber(), record, terms, !tools.isService(tool))
    this.#reporter.started(call)
    return call
  }

  #close(call: Call, result: ToolResult): ToolResult {
    result.output = shorten(result.output)
    if (!result.success) result.error = shorten(result.error)
    this.#reporter.ended(call, result)
    return result
  }

  /** A stop is neither planned nor admitted, and nothing cancels it: it acts before it first waits. */
  async #stop(args: unknown, terms: CallTerms): Promise<ToolResult> {
    const { roster, tools } = this.parts
    const call = this.#open(STOP, args, terms)
    if (roster.closed) return this.#close(call, failure(roster.closed))
    const step = serviceStep(tools.stop, isTable(args) ? args : {})
    return this.#close(call, await this.#prepare(call, step, NO_CONSENT).run())
  }

  async #enter(tool: string, args: unknown, terms: CallTerms, entry: Entry, granted?: Grant) {
    const { roster } = this.parts
    const call = this.#open(tool, args, terms)
    const { caller, client } = terms.origin
    const line = granted || terms.urgent ? undefined : roster.joinLine(caller?.id ?? client)
    const leave = () => line?.leave()
    let abandoned: (error: unknown) => ToolResult = failure
    roster.add(call)
    const result = await call
      .run(async () => {
        if (line?.ahead) await line.ahead
        const { plan, consent } = await entry(call, leave)
        call.startWork()
        const work = this.#start(call, plan, consent)
        abandoned = work.abandoned
        leave()
        return work.result
      })
      .catch((error) => abandoned(error))
    leave()
    roster.remove(call)
    return this.#close(call, call.makesSafe ? withStopHint(result) : result)
  }

  #assign(call: Call, plan: Plan): void {
    if (!plan.batch) call.record.device = plan.steps[0]?.device?.name
    call.makesSafe = plan.steps.some(({ makesSafe }) => makesSafe)
    this.parts.roster.assign(call, devicesOf(plan))
    if (call.cancelled) throw call.cancelled
  }

  /** Returns once the plans have all the consent that they need. `args` may hold `confirm`. */
  async #admit(
    call: Call,
    plans: readonly Plan[],
    args: unknown,
    { leave, note, readsOnly }: GrantOptions & { leave?: () => void },
  ): Promise<Consent> {
    const request = { call, plans, note }
    const confirmed = isConfirmed(args) || plans.every(({ given }) => isConfirmed(given))
    let approved = false
    for (const plan of plans) {
      const needs = await this.#admission.check(plan, call.terms)
      if (readsOnly && needs.writes)
        throw new ClawError(
          'invalid_argument',
          `${plan.tool} writes here, and only reads are allowed.`,
        )
      if (needs.confirm && !confirmed) {
        leave?.()
        const preview = leave && (await this.#preview(call, plan))
        throw await this.#admission.unconfirmed(request, Object(args).confirm, preview)
      }
      approved ||= needs.approval
    }
    if (!approved) return { confirmed, approved }
    // A person may take minutes, and the caller's other calls need not wait for that.
    leave?.()
    return { confirmed, approved, ...(await this.#admission.ask(request)) }
  }

  /** Runs a tool's `preview` with no consent, so that it can only read. */
  async #preview(call: Call, { steps: [step], batch }: Plan): Promise<string | undefined> {
    const preview = step?.implementation.tool.preview
    if (batch || !step || !preview) return undefined
    const tool = {
      ...step.implementation.tool,
      disconnects: false,
      execute: async (...given: Parameters<typeof preview>) => ({
        success: true as const,
        output: (await preview(...given)) ?? '',
        data: {},
      }),
    }
    call.startWork()
    const reading = { ...step, implementation: { ...step.implementation, tool }, writes: false }
    const { success, output } = await this.#prepare(call, reading, NO_CONSENT).run()
    if (call.cancelled) throw call.cancelled
    return success ? output : undefined
  }

  /** Joins the devices' queues before it returns. */
  #start(call: Call, plan: Plan, consent: Consent) {
    const { batch, steps } = plan
    const prepare = (part: Call, step: Step) => this.#prepare(part, step, consent)
    const [step] = steps
    if (batch || !step) {
      const run = new BatchRun(call, plan, prepare)
      return { result: run.run(), abandoned: (error: unknown) => run.abandoned(error) }
    }
    const execution = prepare(call, step)
    const abandoned = (error: unknown) => execution.finish(failure(error))
    return { result: execution.run(), abandoned }
  }

  #prepare(call: Call, step: Step, consent: Consent): Execution {
    const grant = (calls: readonly ToolCall[], options: GrantOptions = {}) =>
      this.#grant(
        call,
        { confirm: consent.confirmed || Object(step.given).confirm },
        calls,
        options,
      )
    return new Execution(this.parts.facilities, call, step, consent, grant)
  }

  /** Implements `ToolContext.grant`. */
  async #grant(
    call: Call,
    args: object,
    calls: readonly ToolCall[],
    options: GrantOptions,
  ): Promise<Grant> {
    const { roster } = this.parts
    const plans: Plan[] = []
    for (const { tool, args: given = {} } of calls) {
      if (tool === STOP || isOperatorTool(tool))
        throw new ClawError('invalid_argument', `${tool.slice(0, 64)} cannot be run later.`)
      plans.push(await this.plan(tool, given))
    }
    for (const plan of plans) roster.assign(call, devicesOf(plan))
    call.makesSafe ||= plans.some(({ steps }) => steps.some(({ makesSafe }) => makesSafe))
    const consent = await this.#admit(call, plans, args, options)
    if (call.cancelled) throw call.cancelled

    // The work outlives the call, and with it the caller's connection and signal.
    const { origin, typedIn, files } = call.terms
    const { approved } = call.record
    const planned = plans.map((plan) => toPlannedCall(plan, call.terms))
    const grant: Grant = createGrant(roster, call, planned, (index, runOptions) => {
      const plan = plans[index]
      if (!plan) return Promise.resolve(failure(new Error('the grant has no such call.')))
      const entry: Entry = async (run) => {
        run.record.approved = approved
        this.#assign(run, plan)
        const stop = () => run.cancel(ClawError.from(grant.signal.reason))
        if (grant.signal.aborted) stop()
        grant.signal.addEventListener('abort', stop)
        run.defer(() => grant.signal.removeEventListener('abort', stop))
        const needs = await this.#admission.check(plan, run.terms)
        if (needs.approval && !consent.approved)
          throw new ClawError(
            'denied',
            'Policy now needs a person to approve this. Start it again.',
          )
        if (needs.confirm && !consent.confirmed)
          throw new ClawError('denied', 'Policy now counts this as a write.')
        return { plan, consent }
      }
      return this.#enter(
        plan.tool,
        plan.given,
        { ...runOptions, origin, typedIn, files },
        entry,
        grant,
      )
    })
    return grant
  }
}
