import { arg, ClawError, limits, type Tool } from '@claw/core'
import { isOperatorTool, STOP } from '../tools/implementation.js'

const MAX_STEPS = 256
/** The first would nest without end, and the second would cancel its own batch. */
const NOT_IN_A_BATCH = ['batch', STOP]

const step = arg
  .object({
    tool: arg.string().optional(),
    args: arg.record().optional().orEmpty(),
    delay_ms: arg.milliseconds().optional(),
  })
  .map(({ tool, args, delay_ms }, refuse) => {
    if (tool === undefined && args === undefined && delay_ms !== undefined) return delay_ms
    if (tool === undefined || delay_ms !== undefined)
      return refuse('a step is {tool, args} or {delay_ms}.')
    return NOT_IN_A_BATCH.includes(tool) || isOperatorTool(tool)
      ? refuse(`${tool.slice(0, 64)} cannot be a step.`)
      : { tool, args: args ?? {} }
  })

const steps = arg.list(step, { max: MAX_STEPS }).map((list, refuse) => {
  const delayMs = list.reduce<number>((sum, each) => sum + (typeof each === 'number' ? each : 0), 0)
  return delayMs > limits.waitMs ? refuse('the delays are over the limit of 10 minutes.') : list
})

export const batchParameters = arg.object({
  steps: steps.map((list, refuse) => (list.length > 0 ? list : refuse('there is no step.'))),
  finally: steps.describe('Run last, even after a failure or cancel').default([]),
  repeat: arg
    .integer({ min: 1 })
    .describe('Rounds to run. Needs background')
    .map((rounds, refuse) => (rounds > 1 ? refuse('it needs background: true.') : rounds))
    .optional(),
})

export const batchListing: Omit<Tool, 'execute'> = {
  name: 'batch',
  description:
    'Run tool calls and delays in order, with no other call in between. Each step is {tool, args} ' +
    'or {delay_ms}. All are checked first; it stops at a failure. One confirm covers all steps.',
  parameters: batchParameters,
  effect: 'write',
  device: false,
  background: true,
}

export function atStep(index: number, thrown: unknown): ClawError {
  const { code, message, data } = ClawError.from(thrown)
  return new ClawError(code, `Step ${index + 1}: ${message}`, { ...data, step: index + 1 })
}
