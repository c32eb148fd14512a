import type { I2cOperation, Send } from '@claw/core'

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
  const { reads } = await send({ name: 'i2c.transfer', params })
  return reads[0] as Uint8Array
}

export async function writeAt(send: Send, addr: number, pointer: Uint8Array, data: Uint8Array) {
  await send({ name: 'i2c.transfer', params: { addr, operations: writeOperations(pointer, data) } })
}
