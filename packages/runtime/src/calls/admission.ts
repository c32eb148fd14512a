import { ClawError, type Files, type PlannedCall } from '@claw/core'
import { isTable } from '../validator.js'
import { examineFiles } from './approved-files.js'
import { atStep } from './batch-schema.js'
import type { Call, CallTerms } from './call.js'
import type { Checkpoints } from './gate.js'
import { onDevice, shorten } from './result.js'
import { type Consent, describePlan, type Plan, type Step, toPlannedStep } from './step.js'

/** What must happen before some plans may run. */
export interface Needs {
  /** Policy counts some step as a write. */
  writes: boolean
  confirm: boolean
  approval: boolean
}

interface Request {
  call: Call
  plans: readonly Plan[]
  /** Goes in front of the question. */
  note?: string
}

export const isConfirmed = (args: unknown) => isTable(args) && args.confirm === true

export const toPlannedCall = (plan: Plan, { origin }: Pick<CallTerms, 'origin'>): PlannedCall => ({
  ...origin,
  tool: plan.tool,
  args: plan.given,
  steps: plan.steps.map(toPlannedStep),
})

/** Nobody expects a read to be refused as a write. */
function explainAdjusting({ writes, reach }: Step, thrown: unknown): unknown {
  const { code, message, data } = ClawError.from(thrown)
  if (writes || !reach.writes || code !== 'denied' || !message.startsWith('writ')) return thrown
  const cause =
    reach.capability === 'spi'
      ? 'sends to an SPI chip, and is not a memory_read of a flash declared in [[chips]]'
      : 'changes a setting'
  return new ClawError(code, `${message} This read counts as a write because it ${cause}.`, data)
}

/** Refuses, before any I/O, what policy, a latch or a plugin rules out. It also asks the person. */
export class Admission {
  constructor(
    private readonly checkpoints: Checkpoints,
    private readonly filesFor: (terms: CallTerms) => Files,
  ) {}

  /** Throws the refusal, or returns what the plan still needs. */
  async check(plan: Plan, terms: CallTerms): Promise<Needs> {
    const { policies, hooks } = this.checkpoints
    const reading = policies.refresh()
    if (reading) await reading
    const needs = { writes: false, confirm: false, approval: false }
    const counted = plan.steps.map((step) => {
      try {
        return this.#checkStep(step, needs)
      } catch (error) {
        const refusal = onDevice(step.device, explainAdjusting(step, error))
        const { batch } = plan
        throw batch ? atStep([...batch.steps, ...batch.finally].indexOf(step), refusal) : refusal
      }
    })
    if (plan.batch) needs.approval ||= policies.policy.checkByName(plan.tool, needs.confirm).asks
    needs.writes = counted.some(({ reach }) => reach.writes)
    if (terms.urgent && (plan.batch || needs.writes))
      throw new ClawError(
        'invalid_argument',
        `only a single read can be urgent, and ${plan.tool} is not one.`,
      )

    const planned = hooks.admit.size > 0 && toPlannedCall({ ...plan, steps: counted }, terms)
    for (const check of planned ? hooks.admit : []) {
      const verdict = planned && check(planned)
      if ((verdict instanceof Promise ? await verdict : verdict) === 'ask') needs.approval = true
    }
    return needs
  }

  /** The error for a write with no `confirm`. `preview` says what it would change. */
  async unconfirmed(request: Request, confirm: unknown, preview?: string): Promise<ClawError> {
    const { question: summary } = await this.#describe(request)
    const fix =
      typeof confirm === 'string'
        ? 'confirm came as a string, and only the boolean counts. Call again with confirm: true, with no quotes.'
        : 'Check it, then call again with confirm: true.'
    const message = [`This writes to hardware: ${shorten(summary, 500)}.`, preview, fix]
    const data = preview ? { summary, preview } : { summary }
    return new ClawError('confirmation_required', message.filter(Boolean).join(' '), data)
  }

  /** Resolves when a person has said yes. */
  async ask(request: Request): Promise<Pick<Consent, 'hashes'>> {
    const { call } = request
    const { question, hashes } = await this.#describe(request)
    const { approve, origin } = call.terms
    let answer: boolean | undefined
    for (const ask of this.checkpoints.hooks.approval)
      answer ??= await ask({ ...origin, text: question, signal: call.signal })
    if (call.cancelled) throw call.cancelled
    if (answer === undefined && !approve) {
      throw new ClawError(
        'denied',
        `Policy needs a person to approve this, and there is nobody to ask: ${shorten(question, 500)}. ` +
          'Run `claw approve` at a terminal, or use an MCP host that supports elicitation.',
      )
    }
    call.record.approved = (answer ?? (await approve?.(question))) === true
    if (call.cancelled) throw call.cancelled
    if (call.record.approved) return { hashes }
    // Some hosts decline every form without showing it.
    const doubt = ' If nobody saw the question, run `claw approve` at a terminal.'
    throw new ClawError(
      'denied',
      `Policy needs a person to approve this, and the answer was no.${answer === undefined ? doubt : ''}`,
    )
  }

  /** Returns the step as policy counts it. */
  #checkStep(step: Step, needs: Needs): Step {
    const { policies, latches } = this.checkpoints
    const { policy } = policies
    const { implementation, device, reach } = step
    if (implementation.kind === 'service') {
      // A status opens the device, so some part of it must be open to reading.
      if (device) policy.checkAnyPart(step)
      else needs.approval ||= policy.checkByName(implementation.tool.name, step.writes).asks
      return step
    }
    const { asks, countsAsRead } = policy.check(step, reach)
    if (countsAsRead) return { ...step, reach: { ...reach, writes: false } }
    if (device && reach.writes) latches.check(device)
    needs.approval ||= asks
    needs.confirm ||= step.writes
    return step
  }

  async #describe({ call, plans, note }: Request) {
    const { hashes, texts } = await examineFiles(plans, this.filesFor(call.terms))
    const lines = plans.map((plan) => describePlan(plan, texts))
    return { hashes, question: [...(note ? [`${note}:`] : []), ...lines].join('\n') }
  }
}
