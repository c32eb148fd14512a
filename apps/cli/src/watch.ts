import { setTimeout as sleep } from 'node:timers/promises'
import { type Claw, type ToolResult, valuesOf } from '@claw/core'
import { callAsTyped, explainConfirmation } from './call.js'
import { interrupted } from './lifetime.js'
import { print, report } from './output.js'
import type { GlobalFlags } from './program.js'
import { createCsv, createPlot, type Values } from './readings.js'

interface WatchFlags extends GlobalFlags {
  everyMs?: number
  readings?: number
}

interface Display {
  show(values: Values): void
  /** Makes way for other text. */
  pause?(): void
}

/** A result with no values is shown by its output. */
function shownOf(result: ToolResult): Values {
  const values = valuesOf(result)
  return Object.keys(values).length > 0 ? values : { output: result.output }
}

async function createDisplay(): Promise<Display> {
  if (!process.stdout.isTTY) {
    const toCsv = createCsv()
    return { show: (values) => print(toCsv(new Date(), values)) }
  }
  const { default: logUpdate } = await import('log-update')
  // A serial console reports no size.
  process.stdout.columns ||= 80
  process.stdout.rows ||= 24
  const toPlot = createPlot()
  return {
    show: (values) => logUpdate(toPlot(values, process.stdout.columns)),
    pause: logUpdate.done,
  }
}

/** Repeats a reading until Ctrl-C. Once one has worked, a failure is reported and passed over. */
export async function watch(
  claw: Claw,
  tool: string,
  args: Record<string, unknown>,
  flags: WatchFlags,
): Promise<void> {
  const { everyMs = 1000, readings = Number.POSITIVE_INFINITY } = flags
  const display = await createDisplay()
  for (let count = 1; !interrupted.aborted; count++) {
    const dueMs = performance.now() + everyMs
    const result = await callAsTyped(claw, tool, args, flags)
    if (interrupted.aborted) break
    if (result.success && !flags.json) display.show(shownOf(result))
    else {
      display.pause?.()
      const timed = { time: new Date().toISOString(), ...explainConfirmation(result) }
      report(timed, flags)
    }
    if (count === readings || (count === 1 && !result.success)) break
    const waitMs = Math.max(0, dueMs - performance.now())
    await sleep(waitMs, undefined, { signal: interrupted }).catch(() => {})
  }
  display.pause?.()
}
