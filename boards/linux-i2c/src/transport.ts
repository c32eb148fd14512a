import {
  ClawError,
  createTransport,
  formatHex,
  type I2cOperation,
  limits,
  type Transport,
} from '@claw/core'
import { type DeviceFile, errnoOf } from '@claw/posix'
import type { Adapter } from './i2c-dev.js'
import { lengthOf } from './messages.js'
import { asSmbus, SMBUS_BLOCK_BYTES } from './smbus.js'

/** i2c-dev's limits for one I2C_RDWR. */
export const MESSAGE_BYTES = 8192
const MOST_MESSAGES = 42

/** Drivers differ in how they report a NACK: the Raspberry Pi's says EREMOTEIO, i2c-stub ENODEV. */
const NACKS = ['ENXIO', 'EREMOTEIO', 'ENODEV']

const PROBES = { write: [{ write: new Uint8Array() }], read: [{ read: 1 }] }

const describe = (operations: readonly I2cOperation[]) =>
  operations
    .map((each) => `a ${'read' in each ? 'read' : 'write'} of ${lengthOf(each)}`)
    .join(', then ')

function checkLimits(addr: number, operations: readonly I2cOperation[]): void {
  if (!(addr >= limits.firstAddress && addr <= limits.lastAddress)) {
    throw new ClawError('invalid_argument', `${formatHex(addr)} is a reserved address.`)
  }
  if (operations.length > MOST_MESSAGES || operations.some((op) => lengthOf(op) > MESSAGE_BYTES)) {
    throw new ClawError(
      'unsupported',
      `Linux carries at most ${MOST_MESSAGES} operations of ${MESSAGE_BYTES} bytes in a transfer.`,
    )
  }
}

function viaSmbus(adapter: Adapter, addr: number, operations: readonly I2cOperation[]) {
  const call = asSmbus(adapter.funcs, addr, operations)
  if (call) return adapter.smbus(call)
  throw new ClawError(
    'unsupported',
    `this adapter speaks only SMBus, and cannot do ${describe(operations)} bytes. SMBus has ` +
      `one-byte registers and at most ${SMBUS_BLOCK_BYTES} bytes of data. Use a full I2C bus.`,
  )
}

export function createI2cTransport(file: DeviceFile<Adapter>): Transport {
  /** Returns the reads, or why the chip was not reached. A fault of the bus rejects. */
  function attempt(
    addr: number,
    send: (adapter: Adapter) => Promise<Uint8Array[]>,
    signal: AbortSignal,
  ) {
    return file.run(async (adapter) => {
      let selected = false
      try {
        // I2C_RDWR ignores who owns an address, and a driver can bind at any time.
        adapter.select(addr)
        selected = true
        return await send(adapter)
      } catch (error) {
        const code = errnoOf(error)
        if (code === 'EBUSY' && !selected) return 'busy'
        if (code === 'EBUSY') {
          throw new ClawError('bus_fault', 'the bus never became idle. Look for a line held low.')
        }
        if (!file.isLive) throw new ClawError('disconnected', `${file.path} has gone.`)
        if (NACKS.includes(code)) return 'nack'
        throw error
      }
    }, signal)
  }

  return createTransport(
    {
      async 'i2c.transfer'({ addr, operations }, signal) {
        checkLimits(addr, operations)
        const send = (adapter: Adapter) =>
          adapter.funcs.i2c
            ? adapter.combined(addr, operations)
            : viaSmbus(adapter, addr, operations)
        const outcome = await attempt(addr, send, signal)
        if (outcome === 'busy') {
          throw new ClawError(
            'busy',
            `a kernel driver owns ${formatHex(addr)}. Use the chip through that driver, or ` +
              'unbind it under /sys/bus/i2c/drivers.',
            { changed: false },
          )
        }
        if (outcome === 'nack') {
          throw new ClawError(
            'no_ack',
            `no chip answered at ${formatHex(addr)}. Check wiring and power, or run i2c_scan.`,
          )
        }
        return { reads: outcome }
      },

      async 'i2c.probe'({ addr, method }, signal) {
        checkLimits(addr, PROBES[method])
        const send = (adapter: Adapter) => {
          const call = asSmbus(adapter.funcs, addr, PROBES[method])
          if (call) return adapter.smbus(call)
          throw new ClawError('unsupported', `this adapter cannot probe with a ${method}.`)
        }
        const outcome = await attempt(addr, send, signal)
        return { state: Array.isArray(outcome) ? 'ack' : outcome }
      },
    },
    file.acquire,
  )
}
