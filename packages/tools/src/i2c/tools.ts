import {
  arg,
  ClawError,
  defineTool,
  formatBytes,
  formatHex,
  limits,
  type Parsed,
  type ToolContext,
  type ToolScope,
  toHex,
} from '@claw/core'
import { readBack, WHY_IT_DIFFERS } from '../read-back.js'
import { ok } from '../result.js'
import { checkTransferSize } from '../transfer-size.js'
import { plannedTargets } from './reach.js'
import { readAt, readOperations, toPointer, writeAt, writeOperations } from './transfer.js'

const registerFields = {
  register: arg.register().optional(),
  register_bytes: arg.choice([1, 2]).describe('Register width. Default 1').optional(),
}

interface Target {
  addr: number
  register?: Parsed<typeof registerFields.register>
  register_bytes?: 1 | 2
}

/** The register as it goes on the wire. A guessed width could write data, so none is guessed. */
function registerBytes({ addr, register, register_bytes }: Target, scope: ToolScope): Uint8Array {
  if (!register) return Uint8Array.of()
  const { value, wide } = register
  const width = register_bytes ?? scope.registerBytes(addr)
  if (width === 2) return toPointer(value, 2)
  if (width === undefined && wide) {
    throw new ClawError(
      'invalid_argument',
      `register ${formatHex(value, 4)} has more than two hex digits, and a width is never ` +
        'guessed. Give register_bytes (1 or 2), or declare the chip in the config.',
    )
  }
  if (value > 0xff) {
    throw new ClawError(
      'invalid_argument',
      `register ${formatHex(value, 4)} does not fit one byte. If the chip takes two, give ` +
        'register_bytes = 2.',
    )
  }
  return toPointer(value, 1)
}

export const i2cRead = defineTool({
  name: 'i2c_read',
  description:
    'Read bytes from an I2C chip, from a register if given. A two-byte register needs confirm ' +
    'unless the chip is declared: a one-byte chip would take the second byte as data.',
  parameters: arg.object({
    addr: arg.address(),
    len: arg.integer({ min: 1, max: limits.transferBytes }).describe('Default 1').default(1),
    ...registerFields,
    // Not for a write, whose first data byte the chip would then take as the register.
    register: registerFields.register.orEmpty(),
  }),
  effect: (args, scope) =>
    registerBytes(args, scope).length > (scope.registerBytes(args.addr) ?? 1) ? 'write' : 'read',
  hints: { destructive: false },
  needs: 'i2c',
  touches(args, scope) {
    const { addr, len } = args
    checkTransferSize(scope, 'i2c', len)
    const register = registerBytes(args, scope)
    const first = register.length > 0 ? `write ${formatBytes(register)}, then ` : ''
    return {
      addr,
      targets: plannedTargets(scope, addr, register, readOperations(register, len)),
      summary: `at ${formatHex(addr)}, ${first}read ${len}`,
    }
  },
  async execute(args, context) {
    const bytes = await readAt(context.send, args.addr, registerBytes(args, context), args.len)
    return ok(formatBytes(bytes), { hex: toHex(bytes) })
  },
})

const writeParameters = arg.object({
  addr: arg.address(),
  data: arg.bytes(),
  ...registerFields,
  mask: arg.bytes().describe('Change only these bits').optional(),
  verify: arg.boolean().describe('Read back, and fail if it differs').optional(),
})

type WriteArgs = Parsed<typeof writeParameters>

/** With no register, the first byte of `data` may be one, and the read would get some other. */
function checkReadBack({ addr, register, data, mask }: WriteArgs, scope: ToolScope): void {
  if (mask && mask.length !== data.length) {
    throw new ClawError(
      'invalid_argument',
      `mask: it needs one byte for each byte of data, so ${data.length} and not ${mask.length}.`,
    )
  }
  if (Boolean(register) === (scope.registerBytes(addr) !== 0)) return
  throw new ClawError(
    'invalid_argument',
    register
      ? `the config says that the chip at ${formatHex(addr)} has no registers. Leave out register.`
      : `${mask ? 'mask' : 'verify'} needs register, to know what to read. If the chip has no ` +
          'registers, declare it in the config with register_bytes = 0.',
  )
}

/** Reads, writes and reads again. The call holds the bus throughout. */
async function update(args: WriteArgs, context: ToolContext, done: string) {
  const { addr, data, mask, verify } = args
  const pointer = registerBytes(args, context)
  const read = () => readAt(context.send, addr, pointer, data.length)
  const merge = (kept: Uint8Array) =>
    kept.map((byte, at) => byte ^ ((byte ^ (data[at] ?? 0)) & (mask?.[at] ?? 0xff)))
  const before = await read()
  await writeAt(context.send, addr, pointer, merge(before))
  const after = await readBack(read, context.signal)
  const result = { written: data.length, before: toHex(before), after: toHex(after) }
  const change = `${done}: was ${formatBytes(before)}, now ${formatBytes(after)}`
  const wanted = merge(after)
  if (toHex(wanted) === result.after) return ok(change, result)
  const difference = `${change}, not ${formatBytes(wanted)}. ${WHY_IT_DIFFERS}`
  if (verify) throw new ClawError('verify_failed', difference, result)
  return ok(difference, result)
}

export const i2cWrite = defineTool({
  name: 'i2c_write',
  description:
    'Write bytes to an I2C chip in one transfer, after the register if given. It does not ' +
    'page: for an EEPROM, prefer memory_write.',
  parameters: writeParameters,
  effect: 'write',
  needs: 'i2c',
  touches(args, scope) {
    const { addr, data, mask, verify } = args
    const pointer = registerBytes(args, scope)
    const bytes = Buffer.concat([pointer, data])
    checkTransferSize(scope, 'i2c', bytes.length)
    if (mask || verify) checkReadBack(args, scope)
    const only = mask ? `, changing only the bits of ${formatBytes(mask)}` : ''
    return {
      addr,
      targets: plannedTargets(scope, addr, pointer, writeOperations(pointer, data)),
      summary: `at ${formatHex(addr)}, write ${formatBytes(bytes)}${only}`,
    }
  },
  async execute(args, context) {
    const { addr, data, register, mask, verify } = args
    const count = data.length === 1 ? '1 byte' : `${data.length} bytes`
    const where = register ? `, register ${formatHex(register.value)}` : ''
    const done = `Wrote ${count} to ${formatHex(addr)}${where}`
    if (mask || verify) return update(args, context, done)
    await writeAt(context.send, addr, registerBytes(args, context), data)
    return ok(done, { written: data.length })
  },
})
