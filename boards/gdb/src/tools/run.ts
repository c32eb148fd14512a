import { arg, ClawError, defineTool, type ToolContext } from '@claw/core'
import { exceptionOf, FAULT_EXCEPTIONS } from '../cortex-m/architecture.js'
import { formatAddress } from '../memory.js'
import { examine } from './examine.js'
import { codePlace, findCode } from './places.js'
import { describeExamination, succeed } from './report.js'
import { Target } from './target.js'

const UNTIL_MS = 5000
const CLEAR_MS = 5000
/** Long enough for a program that crashes at start-up to do so. */
const GLANCE_MS = 100

/** Lets the core run, and waits a moment to see what becomes of it. */
export async function start({ send }: ToolContext, reset = false): Promise<void> {
  await send({ name: 'debug.run', params: { reset } })
  await send({ name: 'debug.wait', params: { timeoutMs: GLANCE_MS } })
}

/** A core that is running in a fault handler has passed its entry, where a wait would catch it. */
async function hasCrashed({ send }: ToolContext): Promise<boolean> {
  const { state, registers } = await send({ name: 'debug.look', params: {} })
  return state === 'running' && exceptionOf(registers?.xpsr ?? 0) in FAULT_EXCEPTIONS
}

/** Runs until a breakpoint, a fault or the end of the time, and leaves no breakpoint behind. */
async function runUntil(
  { send }: ToolContext,
  { reset, breakpoints, timeoutMs }: { reset: boolean; breakpoints: number[]; timeoutMs: number },
): Promise<void> {
  const clear = () => send({ name: 'debug.clear', params: {} }, AbortSignal.timeout(CLEAR_MS))
  try {
    await send({ name: 'debug.run', params: { reset, breakpoints, catchFaults: true } })
    await send({ name: 'debug.wait', params: { timeoutMs } })
  } catch (error) {
    await clear().catch(() => {})
    throw error
  }
  await clear()
}

export const debugRun = defineTool({
  name: 'debug_run',
  description:
    'Reset and run, halt, resume or step a debug target, and report as debug_status does. ' +
    'With until or timeout_ms it waits, and halts there or at a fault.',
  parameters: arg
    .object({
      action: arg.choice(['reset', 'halt', 'resume', 'step']),
      until: codePlace().optional().orEmpty(),
      timeout_ms: arg.milliseconds().optional().describe(`Default ${UNTIL_MS} with until`),
    })
    .map((args, refuse) =>
      args.until !== undefined && (args.action === 'halt' || args.action === 'step')
        ? refuse(`until goes with reset or resume, not with ${args.action}.`)
        : args,
    ),
  effect: 'write',
  needs: 'debug',
  yields: true,
  touches: () => ({ targets: [] }),
  async execute({ action, until, timeout_ms }, context) {
    const target = new Target(context)
    const breakpoints = until === undefined ? [] : await findCode(target, until)
    const timeoutMs = timeout_ms ?? UNTIL_MS
    const reset = action === 'reset'
    if (action === 'halt' || action === 'step') {
      await context.send({ name: `debug.${action}`, params: {} })
    } else if (until === undefined && !timeout_ms) await start(context, reset)
    else if (!reset && (await hasCrashed(context)))
      await context.send({ name: 'debug.halt', params: {} })
    else await runUntil(context, { reset, breakpoints, timeoutMs })

    const examination = await examine(target)
    const { status } = examination
    const report = describeExamination(examination)
    if (until === undefined) return succeed(report, status)
    const reached = status.state === 'halted' && breakpoints.includes(status.pc ?? -1)
    const goal = typeof until === 'number' ? formatAddress(until) : until
    const result = succeed(`${reached ? 'Reached' : 'Did not reach'} ${goal}.\n${report}`, {
      ...status,
      reached,
    })
    if (status.state === 'halted' || status.fault) return result
    const message = `it did not reach ${goal} in ${timeoutMs} ms. ${report}`
    throw new ClawError('timeout', message, result.data)
  },
})
