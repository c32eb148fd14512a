import { arg, type Chip, type RegisterField } from '@claw/core'
import { checkLayout, checkValues } from '../config/register-map.js'
import { Validator } from '../validator.js'

// A misspelt member would make a read-only register writable, or swap its bytes.

/** The value is used as it is given, so a spelling that `arg` would convert is refused. */
const exactly = <const T>(allowed: readonly T[]) =>
  arg.custom({}, (value, refuse) =>
    allowed.includes(value as T) ? (value as T) : refuse(`use one of ${allowed.join(', ')}.`),
  )

function whole(min: number, max: number) {
  const integer = arg.integer({ min, max })
  return arg.custom({}, (value, refuse) =>
    typeof value === 'number' ? integer.parse(value) : refuse('use a number.'),
  )
}

function checkField(field: RegisterField, refuse: (why: string) => never): RegisterField {
  checkValues(field, refuse)
  return field
}

function registerList() {
  const access = exactly(['rw', 'r', 'w']).optional()
  const field = arg.object({
    name: arg.string(),
    lowBit: whole(0, 47),
    width: whole(1, 48),
    values: arg.record(whole(0, 2 ** 48 - 1)).optional(),
    access,
    noChangeBit: exactly([0, 1]).optional(),
  })
  const register = arg.object({
    name: arg.string(),
    address: whole(0, 0xffff),
    bytes: whole(1, 6).default(1),
    order: exactly(['big', 'little']).optional(),
    access,
    readChanges: exactly([true, false]).optional(),
    fields: arg.list(field.map(checkField)).default([]),
  })
  return arg.list(register.map(({ fields, bytes }, refuse) => checkLayout(fields, bytes, refuse)))
}

/** Built once, and only if some chip has registers. */
let schema: ReturnType<typeof registerList> | undefined

/** Rejects if the registers of a plugin's chip are not what their type promises. */
export async function checkRegisters({ name, registers }: Chip): Promise<void> {
  const key = `${name}.registers`
  schema ??= registerList()
  await new Validator(arg.object({ [key]: schema })).parse({ [key]: registers })
}

export function checkRanges({ name, ranges = {} }: Chip): void {
  for (const [key, range] of Object.entries(ranges)) {
    if (!(Array.isArray(range) && range[0] <= range[1]))
      throw new Error(`${name}.ranges.${key} must be a list: [min, max].`)
  }
}
