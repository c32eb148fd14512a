// Before a driver runs: which part is it, and is it really that part?
import { type Chip, type ChipLink, ClawError, type ToolContext } from '@claw/core'
import { noAnswer } from '../i2c.js'
import { identify } from '../identify/identify.js'
import { probe } from '../link.js'
import { describeTarget, type Kind, type Target } from '../target.js'
import { Transcript } from '../transcript.js'
import { theChip } from './conversion.js'

export const SENSOR: Kind = { noun: 'sensor', fits: (chip) => chip.measure !== undefined }

/** The sensor at an address where nobody has named one. */
export async function discover(
  context: ToolContext,
  target: Target,
  link: ChipLink,
): Promise<Chip> {
  const { addr = 0, send } = link
  if ((await probe(send, addr)) === 'nack') throw noAnswer(addr)
  const { chip, candidates, evidence } = await identify(link, context.drivers, target.declared)
  if (chip?.measure) return chip
  if (chip) {
    throw new ClawError(
      'unsupported',
      `${theChip(link)} is a ${chip.name} (${evidence}), for which claw has no driver. Use i2c_read.`,
    )
  }
  const names = candidates.filter(SENSOR.fits).map(({ name }) => name)
  const options =
    names.length > 0 ? `, such as chip: "${names[0]}". It may be: ${names.join(', ')}` : ''
  throw new ClawError(
    'invalid_argument',
    `${theChip(link)} is not identified: ${evidence}. To read it, say what it is with "chip"${options}.`,
    { candidates: names },
  )
}

/**
 * The link for the driver. A part that has an ID must show it, or its numbers would be rubbish. A
 * clone is read with a warning, if the config or `confirm` says that the user means it.
 */
export async function vouch(
  context: ToolContext,
  target: Target & { chip: Chip },
  link: ChipLink,
  confirmed = false,
): Promise<ChipLink> {
  const { chip, declared } = target
  const send = await context.vouchFor(chip, link.addr)
  const vouched = { ...link, send: send ?? link.send }
  // The runtime has run the check, unless it took the config's word.
  if (!chip.identify || (send && !declared?.chip)) return vouched
  const transcript = new Transcript(vouched)
  if ((send || chip.bus === 'i2c') && (await chip.identify(transcript.link))) return vouched

  const seen = transcript.registers && ` (${transcript.registers})`
  const failure = `${describeTarget(target)} fails its ID check${seen}`
  if (!(await chip.isClone?.(vouched))) {
    throw new ClawError(
      'protocol',
      `${failure}, so it is some other part. i2c_identify may tell which.`,
    )
  }
  if (!declared?.chip && !confirmed) {
    throw new ClawError(
      'protocol',
      `${failure}. If it is a clone, declare it in the config or give confirm: true.`,
    )
  }
  link.warn?.(`${failure}. It was read as a clone, so check the values.`)
  return vouched
}
