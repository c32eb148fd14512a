import {
  arg,
  ClawError,
  defineTool,
  formatBytes,
  formatHex,
  type I2cOperation,
  limits,
  type Parsed,
  type ToolScope,
  toHex,
} from '@claw/core'
import { ok } from '../result.js'
import { checkTransferSize } from '../transfer-size.js'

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
  if (width === 2) return Uint8Array.of(value >> 8, value & 0xff)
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
  return Uint8Array.of(value)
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
    return { addr, summary: `at ${formatHex(addr)}, ${first}read ${len}` }
  },
  async execute(args, context) {
    const write = registerBytes(args, context)
    const operations: I2cOperation[] = [...(write.length ? [{ write }] : []), { read: args.len }]
    const params = { addr: args.addr, operations }
    const [bytes] = (await context.send({ name: 'i2c.transfer', params })).reads
    if (bytes?.length !== args.len) {
      throw new ClawError('protocol', `the board gave ${bytes?.length ?? 0} of ${args.len} bytes.`)
    }
    return ok(formatBytes(bytes), { hex: toHex(bytes) })
  },
})

const payload = (args: Target & { data: Uint8Array }, scope: ToolScope) =>
  Buffer.concat([registerBytes(args, scope), args.data])

export const i2cWrite = defineTool({
  name: 'i2c_write',
  description:
    'Write bytes to an I2C chip in one transfer, after the register if given. It does not page ' +
    'or verify: for an EEPROM, prefer memory_write.',
  parameters: arg.object({ addr: arg.address(), data: arg.bytes(), ...registerFields }),
  effect: 'write',
  needs: 'i2c',
  touches(args, scope) {
    const bytes = payload(args, scope)
    checkTransferSize(scope, 'i2c', bytes.length)
    return { addr: args.addr, summary: `at ${formatHex(args.addr)}, write ${formatBytes(bytes)}` }
  },
  async execute(args, context) {
    const { addr, data, register } = args
    const operations = [{ write: payload(args, context) }]
    await context.send({ name: 'i2c.transfer', params: { addr, operations } })
    const count = data.length === 1 ? '1 byte' : `${data.length} bytes`
    const where = register ? `, register ${formatHex(register.value)}` : ''
    return ok(`Wrote ${count} to ${formatHex(addr)}${where}`, { written: data.length })
  },
})
