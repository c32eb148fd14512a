import { arg, type Chip, type ChipLink, ClawError, defineTool, type ToolContext } from '@claw/core'
import { noAnswer } from '../i2c.js'
import { identify } from '../identify/identify.js'
import { probe, withLink } from '../link.js'
import {
  describeTarget,
  findTarget,
  footprintOf,
  type Kind,
  type Target,
  targetFields,
} from '../target.js'
import { theChip } from './conversion.js'

const SENSOR: Kind = { noun: 'sensor', fits: (chip) => chip.measure !== undefined }

/** Whether it must write where neither the config nor an ID check can say what is there. */
function writesBlind({ chip, declared }: Target): boolean {
  if (declared?.chip) return false
  if (declared?.via) return true
  if (!chip || chip.identify) return false
  return Boolean(chip.measureWrites) || chip.bus === 'spi' || chip.registerBytes === 2
}

/** The sensor at an address where nobody has named one. */
async function discover(context: ToolContext, target: Target, link: ChipLink): Promise<Chip> {
  const { addr = 0, send } = link
  if ((await probe(send, addr)) === 'nack') throw noAnswer(addr)
  const { chip, candidates, evidence } = await identify(link, context.drivers, target.declared)
  const driver = context.drivers.find((each) => each.name === chip?.name && SENSOR.fits(each))
  if (driver) return driver
  if (chip) {
    throw new ClawError(
      'unsupported',
      `${theChip(link)} is a ${chip.name}, for which claw has no driver. Use i2c_read.`,
    )
  }
  const names = candidates.filter(SENSOR.fits).map(({ name }) => name)
  const options = names.length > 0 ? ` It may be: ${names.join(', ')}.` : ''
  throw new ClawError(
    'invalid_argument',
    `${theChip(link)} is not identified: ${evidence}. Say what it is with "chip".${options}`,
    { candidates: names },
  )
}

/** The link for the driver. A part that has an ID must show it, or its numbers would be rubbish. */
async function vouch(context: ToolContext, target: Target, chip: Chip, link: ChipLink) {
  const send = await context.vouchFor(chip, link.addr)
  const vouched = { ...link, send: send ?? link.send }
  // The runtime has run the check, unless it took the config's word.
  const passes = async () => send && (!target.declared?.chip || (await chip.identify?.(vouched)))
  if (!chip.identify || (await passes())) return vouched
  throw new ClawError(
    'protocol',
    `${describeTarget({ ...target, chip })} fails its ID check, so it is some other part. ` +
      'i2c_identify may tell which.',
  )
}

export const sensorRead = defineTool({
  name: 'sensor_read',
  description:
    'Read a sensor or clock in physical units. Give name, or addr, with chip unless it has an ' +
    'ID. Needs confirm only to write to a chip that is neither declared nor identified.',
  parameters: arg.object(targetFields),
  needs: ['i2c', 'spi'],
  device: (args, bench) => findTarget(args, bench, SENSOR).device,
  effect: (args, scope) => (writesBlind(findTarget(args, scope, SENSOR)) ? 'write' : 'read'),
  hints: { destructive: false },
  touches(args, scope) {
    const target = findTarget(args, scope, SENSOR)
    return { ...footprintOf(target), summary: `measure with ${describeTarget(target)}` }
  },
  async execute(args, context) {
    const target = findTarget(args, context, SENSOR)
    return withLink(context, target, async (link) => {
      const chip = target.chip ?? (await discover(context, target, link))
      const values = (await chip.measure?.(await vouch(context, target, chip, link))) ?? {}
      const title = describeTarget({ ...target, chip })
      const lines = Object.entries(values).map(([name, value]) => `${name}: ${value}`)
      if (lines.length === 0) {
        throw new ClawError(
          'protocol',
          `${title} has nothing to report. Check its settings and supply.`,
        )
      }
      return {
        success: true,
        output: [title, ...lines].join('\n'),
        data: { chip: chip.name, values },
      }
    })
  },
})
