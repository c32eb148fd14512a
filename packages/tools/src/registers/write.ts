import {
  arg,
  ClawError,
  formatHex,
  type Parsed,
  printable,
  type Register,
  type RegisterField,
  type Tool,
  type ToolContext,
} from '@claw/core'
import { readBack, WHY_IT_DIFFERS } from '../read-back.js'
import { ok } from '../result.js'
import { assignments, resolveAssignments } from './assignments.js'
import {
  allBits,
  formatFields,
  formatValue,
  fromBytes,
  maskOf,
  maskOfAll,
  readableFields,
  toBytes,
} from './bits.js'
import { findRegister } from './names.js'
import { deviceOf, findSource, hasRegisters, type Source, sourceFields } from './source.js'

const parameters = arg.object({
  ...sourceFields,
  register: arg.string().describe('Its name in the map'),
  fields: assignments.optional().orEmpty(),
  value: arg
    .hex({ max: 2 ** 48 - 1 })
    .describe('Or all of it, such as "0x55"')
    .optional()
    .orEmpty(),
  verify: arg.boolean().describe('Fail if it reads back otherwise').optional(),
})

type Args = Parsed<typeof parameters>

interface Change {
  source: Source
  register: Register
  /** Empty when the whole value is given. */
  fields: RegisterField[]
  /** The bits to change, and their new values. */
  mask: bigint
  bits: bigint
  verify?: boolean
}

const invalid = (message: string) => new ClawError('invalid_argument', message)

/** Whether it can be read only to report its value. */
const isFreeToRead = ({ access, readChanges }: Register) => access !== 'w' && !readChanges

/** The fields whose value must not be written back as it was read. */
const volatileFields = ({ fields = [] }: Register) =>
  fields.filter(({ noChangeBit, access }) => noChangeBit !== undefined || access === 'w')

function resolve(register: Register, { fields: given, value }: Args) {
  if (given && value === undefined) {
    const { fields, bits } = resolveAssignments(register, given)
    return { fields, bits, mask: maskOfAll(fields) }
  }
  if (given || value === undefined) throw invalid('give either fields or value.')
  const mask = allBits(register)
  if (value <= mask) return { fields: [], bits: BigInt(value), mask }
  throw invalid(`value: ${register.name} holds at most ${formatValue(register, mask)}.`)
}

function check({ register, mask, bits, verify }: Change): void {
  const { name, access } = register
  if (access === 'r') throw invalid(`${name} is read-only.`)
  if (access === 'w' && mask !== allBits(register)) {
    throw invalid(
      `${name} is write-only, so its other bits cannot be kept. To write 0 to them, give ` +
        `value = "${formatValue(register, bits)}".`,
    )
  }
  if (verify && !isFreeToRead(register)) {
    throw invalid(
      `verify: ${name} ${access === 'w' ? 'is write-only' : 'changes when it is read'}.`,
    )
  }
}

function merge({ register, mask, bits }: Change, before: bigint): bigint {
  const volatile = volatileFields(register)
  const ones = maskOfAll(volatile.filter(({ noChangeBit }) => noChangeBit === 1))
  return (((before & ~maskOfAll(volatile)) | ones) & ~mask) | bits
}

/** The changed bits that should keep what is written to them. */
function checkedBits({ register, mask }: Change): bigint {
  const readOnly = (register.fields ?? []).filter(({ access }) => access === 'r')
  return mask & ~maskOfAll([...volatileFields(register), ...readOnly])
}

async function apply(change: Change, { send, signal }: ToolContext) {
  const { source, register, mask } = change
  const read = async () => fromBytes(register, await source.read(register, send))
  const before = isFreeToRead(register) || mask !== allBits(register) ? await read() : undefined
  const written = merge(change, before ?? 0n)
  await source.write(register, toBytes(register, written), send)
  const after = isFreeToRead(register) ? await readBack(read, signal) : undefined
  return { before, written, after }
}

function report(change: Change, { before, written, after }: Awaited<ReturnType<typeof apply>>) {
  const { register, mask, verify } = change
  const hex = (value: bigint) => formatValue(register, value)
  const data = {
    ...(before !== undefined && { before: Number(before) }),
    ...(after !== undefined && { after: Number(after) }),
  }
  const done = `Wrote ${hex(written)} to ${register.name}`
  if (register.access === 'w') return ok(printable(`${done}, which cannot be read back`), data)
  if (before === undefined || after === undefined) {
    const why =
      before === undefined
        ? '. It was not read back, because a read changes it'
        : `: was ${hex(before)}. It was read once to keep its other bits, which may have cleared flags`
    return ok(printable(done + why), data)
  }
  const shown = readableFields(register).filter((each) => maskOf(each) & (mask | (before ^ after)))
  const fields = shown.length > 0 ? ` (${formatFields(shown, after)})` : ''
  const output = printable(`${done}: was ${hex(before)}, now ${hex(after)}${fields}`)
  const wrong = (written ^ after) & checkedBits(change)
  if (!wrong) return ok(output, data)
  const difference = `${output}. The bits of ${hex(wrong)} did not keep their value. ${WHY_IT_DIFFERS}`
  if (verify) throw new ClawError('verify_failed', difference, data)
  return ok(difference, data)
}

export const registerWrite: Tool<Change, unknown, Args> = {
  name: 'register_write',
  description: "Set a register's named fields, keeping its other bits, or its whole value.",
  parameters,
  yields: true,
  serves: hasRegisters,
  device: deviceOf,
  async prepare(args, scope) {
    const source = findSource(args, scope)
    const register = findRegister(await source.load(), args.register.trim(), source.name)
    const change = { source, register, verify: args.verify, ...resolve(register, args) }
    check(change)
    return change
  },
  effect: 'write',
  touches({ source, register, fields, mask, bits }) {
    // The map is anyone's text, so the person who is asked also sees the numbers.
    const what = fields.length > 0 ? `${formatFields(fields, bits)}: ` : ''
    const summary =
      `in ${register.name} (${formatHex(register.address)}) of ${source.name}, set ${what}` +
      `the bits of ${formatValue(register, mask)} to ${formatValue(register, bits)}`
    const footprint = source.footprint([register])
    return footprint && { ...footprint, summary }
  },
  execute: async (change, context) =>
    report(change, await change.source.reach(context, () => apply(change, context))),
}
