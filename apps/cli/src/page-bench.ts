import type { CallOptions, Claw, ToolResult } from '@claw/core'
import { bootBench, isRemote, joinBench } from './bench.js'
import { combine, joinAsOperator } from './operator.js'
import { failure } from './output.js'
import type { GlobalFlags } from './program.js'
import { serveBench } from './serving.js'

export interface PageBench {
  claw: Claw
  /** Another process holds the bench. */
  isJoined: boolean
  close(): Promise<void>
}

/** Several `claw mcp` can each have the bench open. The page shows one, but its stop is for all. */
function stoppingAll(claw: Claw, flags: GlobalFlags): Claw {
  async function stop(args?: object, options?: CallOptions): Promise<ToolResult> {
    const shown = claw.call('device_stop', args, options)
    const failures: ToolResult[] = []
    const onFailure = (error: unknown) => failures.push(failure(error))
    const running: Claw[] = []
    for await (const each of joinAsOperator(flags, { onFailure })) running.push(each)
    // If the page's process has just gone, the only one left is another.
    const others = running.length === 1 && (await shown).success ? [] : running
    const stops = others.map((each) => each.call('device_stop', args, options))
    const results = await Promise.all([shown, ...stops])
    await Promise.all(running.map((each) => each.close()))
    return combine([...results, ...failures])
  }
  const call = (tool: string, args?: object, options?: CallOptions) =>
    tool === 'device_stop' ? stop(args, options).catch(failure) : claw.call(tool, args, options)
  return { ...claw, call: call as Claw['call'] }
}

/** The process that holds the bench. It may be a lone `claw mcp`. */
export async function joinForPage(flags: GlobalFlags): Promise<Claw | undefined> {
  const claw = await joinBench(flags, { operator: true })
  return claw && !isRemote(flags) ? stoppingAll(claw, flags) : claw
}

/** Joins the running bench, or else serves it as `claw serve` does. */
export async function openForPage(flags: GlobalFlags): Promise<PageBench> {
  const joined = await joinForPage(flags)
  if (joined) return { claw: joined, isJoined: true, close: joined.close }
  // Windows has no socket for others to join.
  const served = process.platform === 'win32' ? undefined : await serveBench(flags)
  const claw = served?.claw ?? (await bootBench(flags, { stays: true, served: true }))
  // The first call wakes the bench, which drives its safe levels.
  await claw.call('device_list', {}, { client: 'ui', quiet: true })
  return { claw, isJoined: false, close: served?.close ?? claw.close }
}
