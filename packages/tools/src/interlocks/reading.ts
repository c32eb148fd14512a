import { ClawError, type Host, valuesOf } from '@claw/core'
import { describeCrossing, describeMissing, toNumber } from '../threshold.js'
import { waitAtMost, yieldToEventLoop } from '../wait.js'
import type { InterlockSettings } from './settings.js'

/** A reading is good if it has no `fault`. */
export interface Reading {
  value?: number
  fault?: string
}

/** Reads the sensor once. A failed call is tried a second time, since it may be a glitch. */
export async function readSensor(
  host: Host,
  settings: InterlockSettings,
  withinMs: number,
  closed: AbortSignal,
): Promise<Reading> {
  const attempts = new AbortController()
  const { signal } = attempts
  let stopped = false

  async function attempt(): Promise<Reading> {
    for (let failures = 0; !signal.aborted; await yieldToEventLoop()) {
      const options = { signal, urgent: true, quiet: true }
      const result = await host.call(settings.tool, settings.args, options)
      if (result.success) {
        const [doubt] = [result.data.warnings ?? []].flat()
        if (doubt !== undefined) return { fault: `its reading is in doubt: ${doubt}` }
        const values = valuesOf(result)
        const value = toNumber(values[settings.value])
        if (value === undefined) return { fault: describeMissing(settings.value, values) }
        return { value, fault: describeCrossing(settings, value) }
      }
      // A stop cancels every call on the sensor's device, which says nothing about the sensor.
      if (result.code === 'cancelled') stopped = true
      else if (++failures > 1) return { fault: `its reading failed: ${result.error}` }
    }
    return {}
  }

  const pending = attempt()
  let reading = await waitAtMost(withinMs, closed, pending)
  // Only once, so that a stream of stops cannot keep the interlock blind.
  if (!reading && stopped) reading = await waitAtMost(withinMs, closed, pending)
  // After a stall of this process, the timer comes first, though the answer may be there.
  reading ??= await waitAtMost(0, closed, pending)
  if (reading) return reading
  const fault = `its reading took longer than ${withinMs} ms`
  attempts.abort(new ClawError('timeout', `${fault}.`))
  return { fault }
}
