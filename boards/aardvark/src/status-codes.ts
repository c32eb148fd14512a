import { ClawError, type ErrorCode, formatHex } from '@claw/core'

export const INCOMPATIBLE_DEVICE = -5
export const UNABLE_TO_OPEN = -7
export const SLA_NACK = 3

const UNPLUGGED = 'the adapter stopped answering. Check its USB cable.'

/** The library's negative results that have a fix of their own. */
const LIBRARY_ERRORS: Record<number, [ErrorCode, string]> = {
  [-2]: [
    'no_device',
    "the library cannot reach USB. On Windows, install Total Phase's USB driver.",
  ],
  [INCOMPATIBLE_DEVICE]: [
    'unsupported',
    "the adapter's firmware or hardware is too old for this. Total Phase has firmware updates.",
  ],
  [-6]: ['disconnected', UNPLUGGED],
  [-9]: ['disconnected', UNPLUGGED],
  [-100]: ['unsupported', 'this adapter has no I2C.'],
  [-200]: ['unsupported', 'this adapter has no SPI.'],
  [-400]: ['unsupported', 'this adapter has no GPIO.'],
}

/** Returns a library function's result, or throws what a negative one means. */
export function checked(name: string, result: number): number {
  if (result >= 0) return result
  const [code, message] = LIBRARY_ERRORS[result] ?? [
    'protocol',
    `aa_${name} failed with status ${result}. Unplug the adapter and plug it in again.`,
  ]
  throw new ClawError(code, message)
}

const OTHER_MASTER = 'another master took the bus. Stop it, or try again.'

const BUS_FAULTS: Record<number, string> = {
  1: 'a START or STOP came out of place. Check for noise and long wires, or lower i2c_khz.',
  2: OTHER_MASTER,
  5: OTHER_MASTER,
  6: 'SCL or SDA is stuck low. Check wiring and pull-ups, and power-cycle the target.',
}

/** What an I2C status other than 0 means. `sent` counts the bytes that left, the refused one too. */
export function i2cFailure(status: number, addr: number, sent: number): ClawError {
  const at = formatHex(addr)
  if (status === SLA_NACK) {
    return new ClawError(
      'no_ack',
      `no chip answered at ${at}. Check wiring, power and pull-ups, or run i2c_scan.`,
    )
  }
  if (status === 4) {
    return new ClawError(
      'no_ack',
      `the chip at ${at} refused byte ${sent}. Check the register, and any write protection.`,
    )
  }
  return new ClawError('bus_fault', BUS_FAULTS[status] ?? `the I2C bus gave status ${status}.`)
}
