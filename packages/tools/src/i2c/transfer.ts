import { ClawError, type I2cOperation, type Send } from '@claw/core'

/** A register number as it goes on the wire, high byte first. */
export const toPointer = (register: number, width: number): Uint8Array =>
  new Uint8Array([register >> 8, register & 0xff].slice(2 - width))

export const readOperations = (pointer: Uint8Array, len: number): I2cOperation[] => [
  ...(pointer.length > 0 ? [{ write: pointer }] : []),
  { read: len },
]

export const writeOperations = (pointer: Uint8Array, data: Uint8Array): I2cOperation[] => [
  { write: Buffer.concat([pointer, data]) },
]

export async function readAt(send: Send, addr: number, pointer: Uint8Array, len: number) {
  const params = { addr, operations: readOperations(pointer, len) }
  const [bytes] = (await send({ name: 'i2c.transfer', params })).reads
  if (bytes?.length === len) return bytes
  throw new ClawError('protocol', `the board returned ${bytes?.length ?? 0} of ${len} bytes.`)
}

export async function writeAt(send: Send, addr: number, pointer: Uint8Array, data: Uint8Array) {
  await send({ name: 'i2c.transfer', params: { addr, operations: writeOperations(pointer, data) } })
}
