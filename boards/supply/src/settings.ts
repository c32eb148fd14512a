import { arg, type Parsed } from '@claw/core'
import { portFields } from '@claw/serial'
import { CHANNEL_NUMBER } from './channels.js'
import { modelField, modelNamed, SIMULATED } from './models.js'
import { quantity } from './quantity.js'

/** The longest time that a timer can hold. */
const LONGEST_MS = 2 ** 31 - 1

const limit = (unit: 'V' | 'A') =>
  quantity(unit).map((value, refuse) =>
    value > 0 ? value : refuse('it must be above 0. On a negative rail, leave out the minus sign.'),
  )

const channel = arg.object({
  channel: arg.integer({ min: 1, max: 8 }),
  max_volts: limit('V').optional(),
  max_amps: limit('A').optional(),
  max_on_ms: arg.integer({ min: 1, max: LONGEST_MS }).optional(),
})

const channels = arg.record(channel).map((named, refuse) => {
  const entries = Object.entries(named)
  for (const [index, [name, { channel }]] of entries.entries()) {
    const number = CHANNEL_NUMBER.exec(name)?.[1]
    if (number && Number(number) !== channel)
      refuse(`"${name}" would be confused with channel ${number}. Choose another name.`)
    for (const [other, earlier] of entries.slice(0, index)) {
      if (earlier.channel === channel || other.toLowerCase() === name.toLowerCase())
        refuse(`"${other}" and "${name}" have the same channel or name. Keep one of them.`)
    }
  }
  return named
})

export const settings = arg
  .object({
    ...portFields(),
    model: modelField().optional(),
    baud_rate: arg.integer({ min: 1, max: 12_000_000 }).default(9600),
    timeout_ms: arg.integer({ min: 1, max: 10_000 }).default(2000),
    gap_ms: arg.integer({ max: 1000 }).optional(),
    channels: channels.default({}),
  })
  .map((entry, refuse) => {
    if (entry.model !== SIMULATED && !(entry.port ?? entry.serial_number))
      refuse('it needs "port" or "serial_number". For a simulated supply, set model = "sim".')
    const count = modelNamed(entry.model)?.channels.length
    for (const [name, { channel }] of Object.entries(entry.channels)) {
      if (count && channel > count)
        refuse(`channels.${name}: the ${entry.model} has no channel ${channel}. It has ${count}.`)
    }
    return entry
  })

export type Settings = Parsed<typeof settings>
