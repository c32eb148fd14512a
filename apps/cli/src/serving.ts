import { type CallOptions, type Claw, ClawError, type ToolResult } from '@claw/core'
import { serveSocket } from '@claw/mcp'
import { type BenchIdentity, identifyBench } from '@claw/runtime'
import { benchOptions, bootBench } from './bench.js'
import type { GlobalFlags } from './program.js'

export interface ServedBench {
  claw: Claw
  home: string
  socket: string
  /** Drives the safe state, and then lets another server start. */
  close(): Promise<void>
}

/** Clients compare their policy with `bench`, so it must follow each reload. */
function followReloads(claw: Claw, bench: BenchIdentity): Claw {
  async function reload(args?: object, options?: CallOptions) {
    const result = await claw.call('operator/reload', args, options)
    // If a file has just been broken, the old digest stays, and clients are refused.
    if (result.success) Object.assign(bench, await bench.afterReload?.().catch(() => undefined))
    return result
  }
  const call = (tool: string, args?: object, options?: CallOptions) =>
    tool === 'operator/reload' ? reload(args, options) : claw.call(tool, args, options)
  return { ...claw, call: call as Claw['call'] }
}

/** A client can connect before a waiting approver has attached, so all but a stop waits for that. */
function serveAfterApprovers(claw: Claw, bench: BenchIdentity) {
  let isOpen = false
  const call = (tool: string, args?: object, options?: CallOptions): Promise<ToolResult> =>
    isOpen || tool === 'operator/attach_approver' || tool === 'device_stop'
      ? claw.call(tool, args, options)
      : opening.then(() => claw.call(tool, args, options))
  const opening = serveSocket({ ...claw, call: call as Claw['call'] }, bench).finally(() => {
    isOpen = true
  })
  return opening
}

/** Boots the bench that the flags name, and lets other processes join it. `busy` if it has a server. */
export async function serveBench(flags: GlobalFlags): Promise<ServedBench> {
  if (process.platform === 'win32') {
    throw new ClawError(
      'unsupported',
      'claw serve needs Linux or macOS. On Windows, `claw mcp` keeps the devices open for one agent.',
    )
  }
  // Read before the boot: a policy that is edited in between then fails to match, which is safe.
  const bench = await identifyBench(flags.config, await benchOptions(flags))
  const claw = followReloads(await bootBench(flags, { stays: true, served: true }), bench)
  try {
    const socket = await serveAfterApprovers(claw, bench)
    const close = () => claw.close().then(socket.close)
    return { claw, home: bench.home, socket: socket.path, close }
  } catch (error) {
    await claw.close()
    throw error
  }
}
