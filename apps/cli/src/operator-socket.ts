import { type CallOptions, type Claw, ClawError } from '@claw/core'
import { serveSocket } from '@claw/mcp'
import { identifyBench } from '@claw/runtime'
import { benchOptions } from './bench.js'
import { warn } from './output.js'
import type { GlobalFlags } from './program.js'

/** Lets `claw stop`, `claw approve` and the like reach a bench that one agent has to itself. */
export async function admitOperators(own: Claw, flags: GlobalFlags): Promise<Claw> {
  if (process.platform === 'win32') return own
  let isIdle = true
  function call(tool: string, args?: object, options?: CallOptions) {
    isIdle &&= tool.startsWith('operator/')
    return own.call(tool, args, options)
  }
  const claw = { ...own, call: call as Claw['call'] }
  try {
    const bench = await identifyBench(flags.config, await benchOptions(flags))
    const socket = await serveSocket(claw, bench, { operatorsOnly: true, isIdle: () => isIdle })
    return { ...claw, close: () => own.close().then(socket.close) }
  } catch (error) {
    warn(`\`claw stop\` will not reach this process: ${ClawError.from(error).message}`)
    return own
  }
}
