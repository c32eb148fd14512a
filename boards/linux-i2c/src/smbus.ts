import type { I2cOperation } from '@claw/core'
import type { I2CFuncs, PromisifiedBus } from 'i2c-bus'

export const SMBUS_BLOCK_BYTES = 32

type Count = number | [min: number, max: number]

/** An SMBus transaction, and the plain I2C transfer that looks the same on the wire. */
interface Transaction {
  needs: keyof I2CFuncs
  /** The bytes of its write and of the read after it. It has no operation that is left out. */
  write?: Count
  read?: Count
  send(bus: PromisifiedBus, addr: number, out: Buffer, into: Buffer): Promise<unknown>
}

/** The first that fits is used. */
const TRANSACTIONS: Transaction[] = [
  // The typings give writeQuick a parameter too many. Its second is the read/write bit.
  { needs: 'smbusQuick', write: 0, send: (bus, addr) => bus.writeQuick(addr, 0, 0) },
  {
    needs: 'smbusSendByte',
    write: 1,
    send: (bus, addr, out) => bus.sendByte(addr, out.readUInt8()),
  },
  {
    needs: 'smbusWriteByte',
    write: 2,
    send: (bus, addr, out) => bus.writeByte(addr, out.readUInt8(), out.readUInt8(1)),
  },
  {
    needs: 'smbusWriteI2cBlock',
    write: [2, 1 + SMBUS_BLOCK_BYTES],
    send: (bus, addr, out) =>
      bus.writeI2cBlock(addr, out.readUInt8(), out.length - 1, out.subarray(1)),
  },
  {
    needs: 'smbusWriteWord',
    write: 3,
    send: (bus, addr, out) => bus.writeWord(addr, out.readUInt8(), out.readUInt16LE(1)),
  },
  {
    needs: 'smbusReceiveByte',
    read: 1,
    send: async (bus, addr, _out, into) => into.writeUInt8(await bus.receiveByte(addr)),
  },
  {
    needs: 'smbusReadByte',
    write: 1,
    read: 1,
    send: async (bus, addr, out, into) =>
      into.writeUInt8(await bus.readByte(addr, out.readUInt8())),
  },
  {
    needs: 'smbusReadI2cBlock',
    write: 1,
    read: [1, SMBUS_BLOCK_BYTES],
    async send(bus, addr, out, into) {
      const { bytesRead } = await bus.readI2cBlock(addr, out.readUInt8(), into.length, into)
      if (bytesRead < into.length) throw Object.assign(new Error('short read'), { code: 'EIO' })
    },
  },
  {
    needs: 'smbusReadWord',
    write: 1,
    read: 2,
    send: async (bus, addr, out, into) =>
      into.writeUInt16LE(await bus.readWord(addr, out.readUInt8())),
  },
]

const fits = (count: Count | undefined, length: number | undefined) =>
  Array.isArray(count)
    ? length !== undefined && length >= count[0] && length <= count[1]
    : count === length

/** The SMBus call that makes exactly this transfer and returns its reads, if the adapter has one. */
export function asSmbus(funcs: I2CFuncs, addr: number, operations: readonly I2cOperation[]) {
  const [first, last] = [operations[0], operations.at(-1)]
  const write = first && 'write' in first ? first.write : undefined
  const read = last && 'read' in last ? last.read : undefined
  if (operations.length !== Number(write !== undefined) + Number(read !== undefined)) return
  const transaction = TRANSACTIONS.find(
    (each) => funcs[each.needs] && fits(each.write, write?.length) && fits(each.read, read),
  )
  if (!transaction) return
  return async (bus: PromisifiedBus): Promise<Uint8Array[]> => {
    const into = Buffer.alloc(read ?? 0)
    await transaction.send(bus, addr, Buffer.from(write ?? []), into)
    return read === undefined ? [] : [new Uint8Array(into)]
  }
}
