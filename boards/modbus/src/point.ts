import { arg, limits, type Parsed } from '@claw/core'
import { LAST_REGISTER, LAST_UNIT, TABLE_NAMES, TABLES, type TableName } from './tables.js'
import { type Format, TYPE_NAMES, wordsPerValue } from './values.js'

/** A run of values on a device, and how to read them. */
export interface Point extends Format {
  readonly name?: string
  readonly unit: number
  readonly table: TableName
  /** As on the wire, from 0. */
  readonly register: number
  /** The count of values. Absent if none was given. */
  readonly len?: number
  /** The other meaning of the register's number, for when the device has no such address. */
  readonly hint?: string
}

type Refuse = (why: string) => never

/** It stays text, since "00001" and "0x9C41" say more than their values. */
const registerField = () =>
  arg.string().map((given, refuse) => {
    const text = given.trim()
    return /^(\d{1,6}|0x[\da-f]{1,4})$/i.test(text)
      ? text
      : refuse('write it in decimal or with 0x, such as 16, "0x10" or 40017.')
  })

/** The keys that describe a point, in the config and in a call. */
export const pointFields = () => ({
  unit: arg.integer({ max: LAST_UNIT }).optional(),
  table: arg.choice(TABLE_NAMES).optional(),
  register: registerField()
    .describe('From 0, decimal or 0x. With no table, 40001 is holding register 0')
    .optional(),
  len: arg.integer({ min: 1, max: limits.transferBytes }).describe('Count of values').optional(),
  type: arg.choice(TYPE_NAMES).optional(),
  word_order: arg.choice(['big', 'little']).optional(),
  scale: arg
    .number({ min: -Number.MAX_SAFE_INTEGER })
    .map((scale, refuse) => scale || refuse('it cannot be 0.'))
    .optional(),
})

export const pointEntry = arg.object(pointFields())
export type PointEntry = Parsed<typeof pointEntry>

/** Manuals number from 1, after a digit for the table: 40001 or 400001 is holding register 0. */
function inManualForm(text: string): { table: TableName; register: number } | undefined {
  const table = TABLE_NAMES.find((name) => TABLES[name].prefix === text[0])
  return table && /^\d{5,6}$/.test(text)
    ? { table, register: Number(text.slice(1)) - 1 }
    : undefined
}

function locate(text: string, table: TableName | undefined, refuse: Refuse) {
  const manual = inManualForm(text)
  const onWire = Number(text)
  if (manual && !table) {
    const giveTable = `If ${text} is an address on the wire, give table as well.`
    if (manual.register < 0) refuse(`register: a manual's numbers start at 1. ${giveTable}`)
    return { ...manual, hint: onWire <= LAST_REGISTER ? giveTable : undefined }
  }
  const hint =
    manual && manual.register >= 0
      ? `In a manual, ${text} means ${TABLES[manual.table].label} ${manual.register}. For that, leave out table.`
      : undefined
  return { table: table ?? 'holding', register: onWire, hint }
}

export const registerCount = (point: Point): number => (point.len ?? 1) * wordsPerValue(point)

export function toPoint(entry: PointEntry, defaultUnit: number, refuse: Refuse): Point {
  const { unit = defaultUnit, len, type, word_order, scale } = entry
  if (entry.register === undefined) return refuse('"register" is required.')
  const place = locate(entry.register, entry.table, refuse)
  const { bits, label } = TABLES[place.table]
  if (bits && (type ?? word_order ?? scale) !== undefined)
    refuse(`a ${label} is one bit. Remove type, word_order and scale.`)
  const point: Point = {
    ...place,
    unit,
    len,
    type: bits ? 'bit' : (type ?? 'u16'),
    wordOrder: word_order ?? 'big',
    scale: scale ?? 1,
  }
  if (point.register + registerCount(point) - 1 > LAST_REGISTER)
    refuse(`it goes past the last address, ${LAST_REGISTER}. ${place.hint ?? ''}`.trim())
  return point
}
