import { arg, ClawError, defineTool } from '@claw/core'
import { withLink } from '../link.js'
import { describeTarget, findTarget, footprintOf, type Target, targetFields } from '../target.js'
import { Transcript } from '../transcript.js'
import { checkRanges, checkZeros } from './plausibility.js'
import { discover, SENSOR, vouch } from './recognition.js'

/** Whether it must write where neither the config nor an ID check can say what is there. */
function writesBlind({ chip, declared }: Target): boolean {
  if (declared?.chip) return false
  if (declared?.via) return true
  if (!chip || chip.identify) return false
  return Boolean(chip.measureWrites) || chip.bus === 'spi' || chip.registerBytes === 2
}

/** The runtime's own argument, which here also accepts a clone. */
const confirm = arg
  .custom({ type: 'boolean', description: 'Required to write' }, (value) => value === true)
  .optional()

export const sensorRead = defineTool({
  name: 'sensor_read',
  description:
    'Read a sensor or clock in physical units. Pass name, or addr (plus chip if the part has no ' +
    'ID). Needs confirm only to write to a chip that is neither declared nor identified.',
  parameters: arg.object({ ...targetFields, confirm }),
  needs: ['i2c', 'spi'],
  device: (args, bench) => findTarget(args, bench, SENSOR).device,
  effect: (args, scope) => (writesBlind(findTarget(args, scope, SENSOR)) ? 'write' : 'read'),
  hints: { destructive: false },
  touches(args, scope) {
    const target = findTarget(args, scope, SENSOR)
    return { ...footprintOf(target), summary: `measure with ${describeTarget(target)}` }
  },
  async execute(args, context) {
    const found = findTarget(args, context, SENSOR)
    const warnings: string[] = []
    return withLink(context, found, async (plain) => {
      const link = { ...plain, warn: (message: string) => void warnings.push(message) }
      const chip = found.chip ?? (await discover(context, found, link))
      const target = { ...found, chip }
      const transcript = new Transcript(await vouch(context, target, link, args.confirm))
      const values = (await chip.measure?.(transcript.link)) ?? {}
      if (transcript.isAllZeros) await checkZeros(link)
      checkRanges(chip, values, link)

      const title = describeTarget(target)
      const lines = Object.entries(values).map(([name, value]) => `${name}: ${value}`)
      if (lines.length === 0) {
        throw new ClawError(
          'protocol',
          `${title} has nothing to report. Check its settings and supply.`,
        )
      }
      return {
        success: true,
        output: [title, ...lines, ...warnings.map((text) => `Warning: ${text}`)].join('\n'),
        data: { chip: chip.name, values, ...(warnings.length > 0 && { warnings }) },
      }
    })
  },
})
