import type { CallOptions, Claw } from '@claw/core'
import { failure } from './output.js'

/**
 * A host starts `claw mcp` long before its first call, and a server may come in between. Until
 * that call `own` has touched nothing, so it can still give way to what `join` finds.
 */
export function joinAtFirstCall(own: Claw, join: () => Promise<Claw | undefined>): Claw {
  const listeners = new Set<() => void>()
  const announce = () => {
    for (const listener of listeners) listener()
  }
  let claw = own
  let isChosen = false
  let choosing: Promise<void> | undefined
  own.onToolsChanged(announce)

  async function choose(): Promise<void> {
    // If joining fails, the next call tries again.
    const served = await join().finally(() => {
      choosing = undefined
    })
    if (isChosen) return served?.close()
    isChosen = true
    if (!served) return
    claw = served
    served.onToolsChanged(announce)
    announce()
    await own.close()
  }

  function call(tool: string, args?: object, options?: CallOptions) {
    if (isChosen) return claw.call(tool, args, options)
    choosing ??= choose()
    return choosing.then(() => claw.call(tool, args, options), failure)
  }

  return {
    tools: () => claw.tools(),
    plugins: () => claw.plugins(),
    onToolsChanged(listener) {
      listeners.add(listener)
      return () => listeners.delete(listener)
    },
    events: (filter) => claw.events?.(filter) ?? (async function* () {})(),
    call: call as Claw['call'],
    close() {
      isChosen = true
      return claw.close()
    },
  }
}
