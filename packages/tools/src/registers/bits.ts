// A register's value is a bigint here, since JavaScript's bit operators stop at 32 bits.
import { formatHex, type Register, type RegisterField, toHex } from '@claw/core'

export const sizeOf = ({ bytes = 1 }: Register) => bytes

export const allBits = (register: Register) => (1n << BigInt(8 * sizeOf(register))) - 1n

export const maskOf = ({ lowBit, width }: RegisterField) =>
  ((1n << BigInt(width)) - 1n) << BigInt(lowBit)

export const maskOfAll = (fields: readonly RegisterField[]) =>
  fields.reduce((mask, field) => mask | maskOf(field), 0n)

export function fromBytes({ order }: Register, bytes: Uint8Array): bigint {
  return BigInt(`0x${toHex(order === 'little' ? Uint8Array.from(bytes).reverse() : bytes)}`)
}

export function toBytes(register: Register, value: bigint): Uint8Array {
  const bytes = Buffer.from(value.toString(16).padStart(2 * sizeOf(register), '0'), 'hex')
  return register.order === 'little' ? bytes.reverse() : bytes
}

export const formatValue = (register: Register, value: bigint) =>
  formatHex(Number(value), 2 * sizeOf(register))

/** The name that the map has for the field's value, or else its number. */
export function fieldValue(field: RegisterField, value: bigint): string | number {
  const number = Number((value & maskOf(field)) >> BigInt(field.lowBit))
  return Object.entries(field.values ?? {}).find(([, each]) => each === number)?.[0] ?? number
}

export const formatFields = (fields: readonly RegisterField[], value: bigint) =>
  fields.map((field) => `${field.name}=${fieldValue(field, value)}`).join(' ')

export const readableFields = ({ fields = [] }: Register) =>
  fields.filter(({ access }) => access !== 'w')
