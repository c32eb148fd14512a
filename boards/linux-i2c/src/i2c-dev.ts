import type { I2cOperation } from '@claw/core'
import { addressOf, ioctl, ioctlSync, pointerBytes, runBlocking } from '@claw/posix'
import type { I2CFuncs, PromisifiedBus } from 'i2c-bus'
import { packMessages } from './messages.js'

const I2C_SLAVE = 0x0703
const I2C_RDWR = 0x0707

/** The kernel's side of one bus. Read a failure's errno with `errnoOf`. */
export interface Adapter {
  readonly funcs: I2CFuncs
  /** Sends nothing, and throws EBUSY if a kernel driver owns the address. */
  select(addr: number): void
  /** Any operations, joined by repeated starts. Only if `funcs.i2c`. */
  combined(addr: number, operations: readonly I2cOperation[]): Promise<Uint8Array[]>
  smbus<T>(call: (bus: PromisifiedBus) => Promise<T>): Promise<T>
  close(): void
}

export async function openAdapter(busNumber: number, fd: number): Promise<Adapter> {
  const { default: i2c } = await import('i2c-bus')
  const bus = i2c.openSync(busNumber)
  const pointer = pointerBytes()
  let funcs: I2CFuncs
  try {
    funcs = bus.i2cFuncsSync()
  } finally {
    bus.closeSync()
  }
  return {
    funcs,
    select: (addr) => void ioctlSync(fd, I2C_SLAVE, addr),
    async combined(addr, operations) {
      const { block, reads } = packMessages(addr, operations, pointer, addressOf)
      const done = await ioctl(fd, I2C_RDWR, block)
      if (done < operations.length) throw Object.assign(new Error('cut short'), { code: 'EIO' })
      return reads
    },
    async smbus(call) {
      try {
        return await runBlocking(() => call(bus.promisifiedBus()))
      } catch (error) {
        // i2c-bus keeps a descriptor whose I2C_SLAVE failed, and would send the next write through
        // it to the general call address, which reaches every chip. Closing makes it forget.
        bus.closeSync()
        throw error
      }
    },
    close: () => bus.closeSync(),
  }
}
