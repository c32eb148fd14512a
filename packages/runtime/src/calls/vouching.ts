import { type Chip, limits, type Send } from '@claw/core'
import type { DeclaredChips } from '../declared-chips.js'
import type { Inspected } from '../plugins/capability-table.js'
import type { Exception, Gate } from './gate.js'

const asRead: Exception = (inspected) => ({
  ...inspected,
  reach: { ...inspected.reach, writes: false },
  needsConfirm: false,
})

const withoutConfirm: Exception = (inspected) => ({ ...inspected, needsConfirm: false })

/** Implements `ToolContext.vouchFor`. */
export async function vouchFor(
  { gate, chips, signal }: { gate: Gate; chips: DeclaredChips; signal: AbortSignal },
  chip: Chip,
  addr?: number,
): Promise<Send | undefined> {
  const { device } = gate
  const declared = chips.declarations(device, chip, addr)
  const addrs: unknown[] = [addr, ...declared.flatMap(({ via }) => via?.addr ?? [])]
  const isToChip = ({ reach: { capability, targets } }: Inspected) =>
    capability === chip.bus &&
    targets !== 'device' &&
    targets.every((target) => target.addr !== undefined && addrs.includes(target.addr))
  const through = (change: Exception) =>
    gate.sendWith((inspected) => (isToChip(inspected) ? change(inspected) : inspected))
  if (declared.length > 0) return through(asRead)

  // On a bus with no addresses, any clocking can change an unknown part. So its ID check counts as
  // a read of zeros does: a write to policy, with no `confirm`.
  const unaddressed: Exception = (inspected) =>
    inspected.reach.targets.length === 0 && isToChip(inspected)
      ? withoutConfirm(inspected)
      : inspected
  const maxBytes = Math.min(device.capabilities[chip.bus]?.maxBytes ?? 0, limits.transferBytes)
  const { changed } = gate
  const evidence = await chip.identify?.({
    addr,
    maxBytes,
    send: gate.sendWith(unaddressed),
    signal,
  })
  if (!evidence) return undefined
  // It is that chip, so the check changed nothing.
  gate.changed = changed
  return through(asRead)
}
