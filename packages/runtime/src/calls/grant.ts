import { setMaxListeners } from 'node:events'
import { ClawError, type Grant, type PlannedCall } from '@claw/core'
import type { Roster, Work } from './roster.js'

/** A grant takes the number and devices of the call that asked, so the same stops end it. */
export function createGrant(
  roster: Roster,
  { number, devices }: Work,
  calls: readonly PlannedCall[],
  run: Grant['run'],
): Grant {
  const controller = new AbortController()
  setMaxListeners(0, controller.signal)
  const work: Work = {
    number,
    devices: new Set(devices),
    stoppable: true,
    cancel(reason) {
      roster.remove(work)
      controller.abort(reason)
    },
  }
  roster.add(work)
  const end = () => work.cancel(new ClawError('cancelled', 'the work was ended.'))
  return { calls, signal: controller.signal, run, end }
}
