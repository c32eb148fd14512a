import type { Footprint, Target } from '@claw/core'
import type { CapabilityTable } from '../plugins/capability-table.js'
import { checkTargets, EVERY, LATER, type PolicyReach } from '../policy/reach.js'
import { needsOf } from '../tools/implementation.js'
import { onlySendsCommands, type Step } from './step.js'

/** The targets that a footprint's `addr` and `pins` stand for. */
function shorthand({ addr, pins = [] }: Footprint, { device }: Pick<Step, 'device'>) {
  const addrs = typeof addr === 'number' ? [addr] : addr
  const targets: Target[] =
    addrs?.length === 0 ? [{ addr: LATER }] : (addrs ?? []).map((each) => ({ addr: each }))
  for (const given of pins) {
    const pin = device?.view.findPin(given)
    // A pin that the runtime cannot name could be any.
    if (pin === undefined) return 'device'
    targets.push({ pins: pin })
  }
  return targets
}

/** What a call reaches, by its tool's own word. */
export function reachOf(
  footprint: Footprint | undefined,
  step: Pick<Step, 'device' | 'implementation' | 'writes'>,
  capabilities: CapabilityTable,
): PolicyReach {
  if (!footprint) return { writes: step.writes, targets: 'device' }
  const named = checkTargets(footprint.targets ?? shorthand(footprint, step))
  const needs = needsOf(step.implementation.tool)
  let capability: string | undefined = footprint.bus ?? (needs.length === 1 ? needs[0] : undefined)

  // Where no Command will be checked later, a key that is left out has to mean every value.
  const unsaid = onlySendsCommands(step) ? LATER : EVERY
  const complete = (target: Target): Target => {
    const given = Object.keys(target)
    const owner = [...(step.device ? capabilities.of(step.device) : []), ...capabilities.all].find(
      ({ ruleKeys = {} }) => given.length > 0 && given.every((key) => key in ruleKeys),
    )
    capability ??= owner?.name
    const missing = Object.entries(owner?.ruleKeys ?? {})
      .filter(([key, { alone, allows }]) => !(key in target || alone || allows))
      .map(([key]) => [key, unsaid])
    return { ...target, ...Object.fromEntries(missing) }
  }
  const targets = named === 'device' ? named : named.map(complete)
  return {
    writes: step.writes || footprint.adjusts === true,
    capability,
    targets,
    amounts: footprint.amounts,
  }
}
