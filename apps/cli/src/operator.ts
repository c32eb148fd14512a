import type { CallOptions, Claw, ToolResult } from '@claw/core'
import { type JoinEachOptions, joinEach } from '@claw/mcp'
import { joinOptions, remoteOf, withOwnBench } from './bench.js'
import { failure } from './output.js'
import type { GlobalFlags } from './program.js'

/** It has no signal: Ctrl-C must not cancel a stop. */
export const AS_OPERATOR: CallOptions = { client: 'cli', caller: { id: 'cli', operator: true } }

/** Each process that has this bench open: its server and every lone `claw mcp`. */
export async function* joinAsOperator(flags: GlobalFlags, options?: JoinEachOptions) {
  yield* joinEach(flags.config, { ...(await joinOptions(flags)), operator: true, ...options })
}

/** One result for several processes: it fails if any did, and their lists are joined. */
export function combine(results: ToolResult[]): ToolResult {
  const data: ToolResult['data'] = {}
  for (const [key, value] of results.flatMap((result) => Object.entries(result.data))) {
    const before = data[key]
    if (Array.isArray(before)) data[key] = [...new Set(before.concat(value))]
    else data[key] = before && typeof before === 'object' ? Object.assign(before, value) : value
  }
  const output = [...new Set(results.map((result) => result.output))].filter(Boolean).join('\n')
  const failures = results.filter((result) => !result.success)
  if (!failures[0]) return { success: true, output, data }
  const error = failures.map((result) => result.error).join('\n')
  return { success: false, output, error, code: failures[0].code, data }
}

/** The bench cannot know that a remote operator only lacks the token. */
function explainDenial(result: ToolResult, flags: GlobalFlags): ToolResult {
  if (result.success || result.code !== 'denied' || !remoteOf(flags)) return result
  if (process.env.CLAW_OPERATOR_TOKEN?.trim()) return result
  const fix = "Set CLAW_OPERATOR_TOKEN to the contents of the server's ~/.claw/operator-token."
  return { ...result, error: `${result.error} ${fix}` }
}

interface Operation extends Pick<JoinEachOptions, 'skipIdle'> {
  /** The answer if no process has the bench open. By default, this process makes the call. */
  alone?: ToolResult
  /** Runs if no process has the bench open. */
  onAlone?(): void
}

/** Makes an operator's call in every process that has this bench open. */
export async function operate(
  flags: GlobalFlags,
  tool: string,
  args: object,
  { alone, onAlone, skipIdle }: Operation = {},
): Promise<ToolResult> {
  const call = (claw: Claw) => claw.call(tool, args, AS_OPERATOR)
  const answers: (ToolResult | Promise<ToolResult>)[] = []
  const onFailure = (error: unknown) => answers.push(failure(error))
  for await (const claw of joinAsOperator(flags, { skipIdle, skipTools: true, onFailure })) {
    answers.push(call(claw).finally(() => claw.close()))
  }
  if (answers.length > 0) return explainDenial(combine(await Promise.all(answers)), flags)
  onAlone?.()
  return alone ?? withOwnBench(flags, call)
}
