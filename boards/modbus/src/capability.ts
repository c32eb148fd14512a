import { arg, type CapabilityDefinition, ClawError, suggest, type Target } from '@claw/core'
import { checkSpan, type Span, type Write } from './pdu.js'
import { type Point, type PointEntry, toPoint } from './point.js'
import { BROADCAST, LAST_UNIT, TABLE_NAMES } from './tables.js'

/** A Modbus device's entry in `Peripheral.capabilities`. */
export interface ModbusLimits {
  readonly framing: 'rtu' | 'tcp'
  /** The unit of a call that names none. */
  readonly unit: number
  readonly points: readonly Point[]
}

declare module '@claw/core' {
  interface Capabilities {
    readonly modbus?: ModbusLimits
  }

  /** Each is one request, whose items are 16-bit words or bits. An exception has `data.exception`. */
  interface Commands {
    'modbus.read': { params: Span; response: { items: number[] } }
    /** It is sent once. Only a broadcast can succeed without being `acknowledged`. */
    'modbus.write': { params: Write; response: { acknowledged: boolean } }
  }
}

/** Unit 0 reaches every unit, so every unit's rules apply to it. */
export const targetOf = ({ unit, table, register, count }: Span): Target => ({
  unit: unit === BROADCAST ? [0, LAST_UNIT] : unit,
  table,
  register: [register, register + count - 1],
})

function refuse(why: string): never {
  throw new ClawError('invalid_argument', why)
}

/** The named point, or the one that the other keys describe. */
export function findPoint(
  { points, unit }: ModbusLimits,
  { point: name, ...entry }: PointEntry & { point?: string },
): Point {
  const names = points.map((point) => point.name ?? '')
  if (name === undefined) {
    if (entry.register !== undefined) return toPoint(entry, unit, refuse)
    refuse(`give register${names.length > 0 ? `, or point: ${names.join(', ')}` : ''}.`)
  }
  const [extra] = Object.keys(entry)
  if (extra) refuse(`a point has its own ${extra}. Give point or ${extra}, not both.`)
  const found = points.find((point) => point.name?.toLowerCase() === name.trim().toLowerCase())
  const fix = names.length > 0 ? suggest(name, names) : 'The config names none. Give register.'
  return found ?? refuse(`it has no point ${JSON.stringify(name.slice(0, 64))}. ${fix}`)
}

export const modbusCapability: CapabilityDefinition = {
  name: 'modbus',
  commands: {
    read: {
      inspect: (span: Span) => ({ effect: 'read', targets: [targetOf(checkSpan(span))] }),
    },
    write: {
      inspect: (write: Write) => ({ effect: 'write', targets: [targetOf(checkSpan(write, true))] }),
    },
  },
  ruleKeys: {
    unit: {},
    table: { parse: (value) => arg.choice(TABLE_NAMES).parse(value) },
    register: {},
  },
  describe: ({ framing, unit, points }: ModbusLimits) => ({
    framing,
    unit,
    points: points.map(({ name, unit, table, register, len, type, wordOrder, scale }) => ({
      ...{ name, unit, table, register, len, type, scale },
      word_order: wordOrder,
    })),
  }),
}
