import { ClawError } from '@claw/core'
import type { DarwinPortBinding, LinuxPortBinding } from '@serialport/bindings-cpp'
import type { Line } from './line.js'

// From Linux's asm-generic/ioctls.h and termios.h.
const TIOCMGET = 0x5415
const TIOCMSET = 0x5418
const TIOCM_DTR = 0x002
const TIOCM_RTS = 0x004

/** Sets both lines in one request. Returns false if the port refuses it. */
async function setWithIoctl(fd: number, dtr: boolean, rts: boolean): Promise<boolean> {
  const { checkLinux, ioctl } = await import('@claw/posix')
  await checkLinux()
  const bits = new Int32Array(1)
  const argument = new Uint8Array(bits.buffer)
  try {
    await ioctl(fd, TIOCMGET, argument)
    const others = (bits[0] ?? 0) & ~(TIOCM_DTR | TIOCM_RTS)
    bits[0] = others | (dtr ? TIOCM_DTR : 0) | (rts ? TIOCM_RTS : 0)
    await ioctl(fd, TIOCMSET, argument)
    return true
  } catch {
    return false
  }
}

/**
 * The binding starts or ends a break before it sets DTR and RTS, and gives up if that fails. It
 * always fails on a USB port that has no break, such as a CH343, so there the lines are set directly.
 */
export function createLineSetter(port: LinuxPortBinding | DarwinPortBinding): Line['set'] {
  let inBreak = false
  return async ({ dtr, rts, brk }) => {
    try {
      await port.set({ dtr, rts, brk })
      inBreak = brk
    } catch (error) {
      // A break that could not be ended is a real failure.
      if (inBreak || process.platform !== 'linux' || port.fd === null) throw error
      if (!(await setWithIoctl(port.fd, dtr, rts))) throw error
      if (brk)
        throw new ClawError('unsupported', 'this port cannot send a break. DTR and RTS work.')
    }
  }
}
