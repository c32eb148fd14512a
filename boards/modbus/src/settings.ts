import { arg, type Parsed } from '@claw/core'
import { isTcp, portFields } from '@claw/serial'
import { type Point, pointEntry, toPoint } from './point.js'
import { LAST_UNIT } from './tables.js'

export const SIMULATED = 'sim'

export const settings = arg
  .object({
    ...portFields(),
    framing: arg.choice(['rtu', 'tcp']).optional(),
    baud_rate: arg.integer({ min: 50, max: 12_000_000 }).default(9600),
    parity: arg.choice(['none', 'even', 'odd']).default('none'),
    stop_bits: arg.choice([1, 2]).default(1),
    timeout_ms: arg.integer({ min: 1, max: 10_000 }).default(1000),
    echo: arg.boolean().optional(),
    single_writes: arg.boolean().default(true),
    unit: arg.integer({ max: LAST_UNIT }).default(1),
    points: arg.record(pointEntry).default({}),
  })
  .map(({ points, framing, ...entry }, refuse) => {
    if (!(entry.port ?? entry.serial_number)) refuse('it needs "port" or "serial_number".')
    const named = Object.entries(points).map(
      ([name, point]): Point => ({
        ...toPoint(point, entry.unit, (why) => refuse(`points.${name}: ${why}`)),
        name,
      }),
    )
    const names = named.map(({ name = '' }) => name.toLowerCase())
    const twice = names.find((name, index) => names.indexOf(name) < index)
    if (twice) refuse(`two points are named "${twice}". Rename one of them.`)
    return {
      ...entry,
      framing: framing ?? (isTcp(entry.port ?? '') ? 'tcp' : 'rtu'),
      points: named,
    }
  })

export type Settings = Parsed<typeof settings>
