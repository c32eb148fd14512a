import {
  type Chip,
  type ChipLink,
  ClawError,
  type Command,
  type DeclaredChip,
  type Send,
} from '@claw/core'
import { withUndo } from '@claw/tools'
import { ignoreNack, readRegisters } from '../i2c.js'
import { Transcript } from '../transcript.js'
import { ruleOut } from './rule-out.js'

export interface Identity {
  /** Only if it passed its ID check. */
  chip?: Chip
  candidates: Chip[]
  evidence: string
}

export const partsAt = (drivers: readonly Chip[], addr?: number) =>
  drivers.filter(({ addresses }) => addresses?.some((each) => each === addr))

/** The longest register number in a Command. Anything but a read at `addr` has no end. */
function registerLength(command: Command, addr?: number): number {
  if (command.name !== 'i2c.transfer' || command.params.addr !== addr) return Infinity
  const lengths = command.params.operations.map((operation, index, all) => {
    if (!('write' in operation)) return 0
    return 'read' in (all[index + 1] ?? {}) ? operation.write.length : Infinity
  })
  return Math.max(...lengths)
}

/** Lets ID checks, whoever wrote them, send only what no part that may be there takes as data. */
class Guard {
  /** The parts that a lone byte would change, once some check has wanted to send one. */
  remaining?: Chip[]
  movedPointer = false

  constructor(
    private readonly link: ChipLink,
    /** Absent if the config says how wide its registers are. */
    private readonly fragile: Chip[] | undefined,
    private readonly width: number,
  ) {}

  readonly send: Send = async (command, signal) => {
    const length = registerLength(command, this.link.addr)
    if (length > 0) {
      if (this.fragile && length <= this.width)
        this.remaining ??= await ruleOut(this.link, this.fragile)
      if (length > this.width || this.remaining?.length) {
        throw new ClawError('confirmation_required', 'this ID check could change another part.')
      }
      this.movedPointer = true
    }
    return this.link.send(command, signal)
  }

  /** Some programs read an LM75 or a compatible part with no register, and count on its first. */
  readonly resetPointer = async (signal: AbortSignal) => {
    if (this.movedPointer && this.width === 1)
      await readRegisters(this.link, 0, 1, signal).catch(ignoreNack)
  }
}

/** Runs ID checks until one passes. Those that could not be run are neither passed nor `failed`. */
async function check(link: ChipLink, parts: Chip[]) {
  const failed: Chip[] = []
  const clones: string[] = []
  for (const chip of parts) {
    if (!chip.identify) continue
    try {
      const transcript = new Transcript(link)
      const evidence = await chip.identify(transcript.link).catch(ignoreNack)
      if (evidence) return { chip, evidence, failed, clones }
      failed.push(chip)
      if (await chip.isClone?.(link).catch(ignoreNack)) {
        clones.push(`${transcript.registers}, so it may be a clone of the ${chip.name}`)
      }
    } catch (error) {
      if (!['confirmation_required', 'unsupported'].includes(ClawError.from(error).code))
        throw error
    }
  }
  return { failed, clones }
}

function explain(candidates: Chip[], failed: Chip[], seen: string, remaining: Chip[] = []): string {
  if (remaining.length > 0) {
    const names = remaining.map(({ name }) => name).join(' or ')
    return `not asked, since a register number would change a ${names}`
  }
  if (candidates.some((chip) => chip.identify)) return 'not every ID check can be run here'
  if (failed.length > 0) return `it passes no ID check${seen && `: ${seen}`}`
  return candidates.length > 0
    ? 'claw has no ID check for this address'
    : 'no known part has this address'
}

/** Finds out what answers on the link, and changes nothing. `declared` is the config's word. */
export async function identify(
  link: ChipLink,
  drivers: readonly Chip[],
  declared?: DeclaredChip,
): Promise<Identity> {
  const parts = [
    ...new Set([...(declared?.chip ? [declared.chip] : []), ...partsAt(drivers, link.addr)]),
  ]
  const width = declared?.registerBytes
  const fragile =
    width === undefined ? parts.filter(({ registerBytes }) => registerBytes === 0) : []
  const possible = parts.filter(
    (chip) => width === undefined || chip === declared?.chip || (chip.registerBytes ?? 1) === width,
  )
  const guard = new Guard(link, width === undefined ? fragile : undefined, width ?? 1)
  const transcript = new Transcript({ ...link, send: guard.send })
  const { chip, evidence, failed, clones } = await withUndo(
    () => check(transcript.link, possible),
    guard.resetPointer,
    'Its register pointer may have moved.',
  )

  const claim =
    declared &&
    `the config has "${declared.name}"${declared.chip ? ` as ${declared.chip.name}` : ' here'}`
  if (chip) {
    const dispute = declared?.chip && declared.chip.name !== chip.name ? `, but ${claim}` : ''
    return { chip, candidates: [chip], evidence: `${evidence}${dispute}` }
  }
  if (declared?.chip && !failed.includes(declared.chip)) {
    return { candidates: [declared.chip], evidence: `${claim}, which no ID confirms` }
  }
  const { remaining = fragile } = guard
  const candidates = possible.filter(
    (part) => !failed.includes(part) && (!fragile.includes(part) || remaining.includes(part)),
  )
  // An unknown chip's registers may hold anything, such as the time.
  const seen = declared ? transcript.registers : clones.join('; ')
  const why = explain(candidates, failed, seen, guard.remaining)
  return { candidates, evidence: claim ? `${claim}, and ${why}` : why }
}
