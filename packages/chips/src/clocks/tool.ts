import { arg, type Bench, ClawError, defineTool } from '@claw/core'
import { withLink } from '../link.js'
import {
  describeTarget,
  findTarget,
  footprintOf,
  type Kind,
  type TargetArgs,
  targetFields,
} from '../target.js'

const CLOCK: Kind = { noun: 'clock', fits: (chip) => chip.setTime !== undefined }

const ISO_8601 =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:[.,]\d+)? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?)?$/i
/** A chip keeps whole seconds, and may tick just after it is set. */
const TOLERANCE_MS = 2000

const format = (time: Date) => time.toISOString().slice(0, 19)
const isInRange = (time: Date) => format(time).startsWith('20')

const time = arg.string().map((given, refuse): Date | 'now' => {
  const text = given.trim()
  if (text.toLowerCase() === 'now') return 'now'
  const [, date, minute = '00:00', second = ':00', zoneHours = '+00', zoneMinutes = '00'] =
    ISO_8601.exec(text) ?? []
  const written = `${date}T${minute}${second}`
  const parsed = new Date(`${written}${zoneHours}:${zoneMinutes}`)
  // JavaScript would take February 30 for March 2.
  if (!new Date(`${written}Z`).toJSON()?.startsWith(written) || !parsed.toJSON()) {
    refuse('give "now", or a real date and time such as "2031-07-15T21:41:00".')
  }
  return isInRange(parsed) ? parsed : refuse('a clock keeps only the years 2000 to 2099.')
})

function now(): Date {
  const rounded = new Date(Math.round(Date.now() / 1000) * 1000)
  if (isInRange(rounded)) return rounded
  throw new ClawError(
    'invalid_argument',
    `time: this computer's own clock says ${format(rounded)}. Set it first, or give the time.`,
  )
}

/** No clock has an ID, and the others at its address have other registers. */
function findClock(args: TargetArgs, bench: Bench) {
  const { chip, ...target } = findTarget(args, bench, CLOCK)
  if (chip) return { ...target, chip }
  const known = bench.drivers.filter(CLOCK.fits).map(({ name }) => name)
  throw new ClawError('invalid_argument', `chip is required. It is one of: ${known.join(', ')}.`)
}

export const clockSet = defineTool({
  name: 'clock_set',
  description: 'Set and start a real-time clock, and read it back. Give name, or chip.',
  parameters: arg.object({
    time: time.describe('"now", which is UTC, or ISO 8601'),
    ...targetFields,
  }),
  yields: true,
  needs: 'i2c',
  device: (args, bench) => findClock(args, bench).device,
  effect: 'write',
  touches(args, scope) {
    const target = findClock(args, scope)
    const to = args.time === 'now' ? 'the present time in UTC' : format(args.time)
    return { ...footprintOf(target), summary: `set ${describeTarget(target)} to ${to}` }
  },
  async execute(args, context) {
    const target = findClock(args, context)
    const title = describeTarget(target)
    return withLink(context, target, async (link) => {
      const [wanted, startMs] = [args.time === 'now' ? now() : args.time, performance.now()]
      await target.chip.setTime?.(link, wanted)
      const { datetime, oscillator_stopped } = (await target.chip.measure?.(link)) ?? {}
      const aheadMs = Date.parse(`${datetime}Z`) - wanted.getTime()
      if (!(aheadMs >= 0 && aheadMs <= performance.now() - startMs + TOLERANCE_MS)) {
        throw new ClawError(
          'verify_failed',
          `${title} reads ${datetime}, not ${format(wanted)}. Check that it is this part.`,
          { datetime },
        )
      }
      if (oscillator_stopped) {
        throw new ClawError(
          'verify_failed',
          `${title} took the time, but says that its oscillator is stopped. Check its crystal.`,
          { datetime },
        )
      }
      return { success: true, output: `Set ${title} to ${datetime}`, data: { datetime } }
    })
  },
})
