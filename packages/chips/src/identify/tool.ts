import { arg, defineTool, formatHex, type StandardTools, type ToolContext } from '@claw/core'
import { declaredOn, scanI2c } from '@claw/tools'
import { noAnswer } from '../i2c.js'
import { withLink } from '../link.js'
import { type Identity, identify, partsAt } from './identify.js'

type Entry = StandardTools['i2c_identify']['data']['chips'][number]

function examine(context: ToolContext, addr: number): Promise<Identity> {
  const device = context.device?.name ?? ''
  const declared = declaredOn(context, device)
  const behind = declared.find(({ via }) => via?.addr === addr)
  // A chip behind a switch says nothing of what answers now, at its address.
  const own = declared.find((entry) => entry.addr === addr && !entry.via)
  const entry =
    own ?? (behind && { name: `the switch of ${behind.name}`, registerBytes: 0 as const })
  return withLink(context, { device, addr }, (link) => identify(link, context.drivers, entry))
}

function toEntry(addr: number, { chip, candidates, evidence }: Identity): Entry {
  return {
    addr,
    ...(chip && { chip: chip.name }),
    candidates: [...new Set(candidates.map(({ name }) => name))],
    evidence,
  }
}

function toLine({ addr, chip, candidates, evidence }: Entry): string {
  const options = !chip && candidates.length > 0 ? ` May be: ${candidates.join(', ')}` : ''
  return `${formatHex(addr)}: ${chip ?? 'unknown'} (${evidence}).${options}`
}

export const i2cIdentify = defineTool({
  name: 'i2c_identify',
  description:
    'Identify the chips on an I2C bus, or the one at addr, by their ID registers. Lists ' +
    'candidates when it cannot be sure. Writes only register numbers, which an unknown ' +
    'part could take as a command.',
  parameters: arg.object({ addr: arg.address().optional().orEmpty() }),
  effect: 'read',
  needs: 'i2c',
  touches: ({ addr }) => ({ addr: addr ?? [] }),
  async execute({ addr }, context) {
    const { addresses, busy, skipped, skipReason } = await scanI2c(
      context,
      addr === undefined ? undefined : [addr],
    )
    const present = [...addresses, ...busy].sort((a, b) => a - b)
    if (addr !== undefined && present.length === 0) throw noAnswer(addr)
    const chips: Entry[] = []
    for (const at of present) {
      const identity = busy.includes(at)
        ? { candidates: partsAt(context.drivers, at), evidence: 'a kernel driver holds it' }
        : await examine(context, at)
      chips.push(toEntry(at, identity))
    }
    const output = chips.map(toLine).join('\n') || 'No devices found'
    if (skipped.length === 0) return { success: true, output, data: { chips } }
    const note = `Skipped ${skipped.length} of the addresses: ${skipReason}`
    return { success: true, output: `${output}\n${note}`, data: { chips, skipped } }
  },
})
