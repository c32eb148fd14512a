import { ClawError } from '@claw/core'
import type { LineState } from './line.js'

export const FRAMING = {
  dataBits: [5, 6, 7, 8],
  parity: ['none', 'even', 'odd'],
  stopBits: [1, 2],
  flowControl: ['none', 'rtscts', 'xonxoff'],
} as const

/** A plugin may be plain JavaScript, and the binding takes a parity that it does not know for none. */
export function checkFraming(state: LineState): void {
  for (const [key, allowed] of Object.entries<readonly unknown[]>(FRAMING)) {
    if (allowed.includes(state[key as keyof LineState])) continue
    throw new ClawError('invalid_argument', `${key} must be one of ${allowed.join(', ')}.`)
  }
}
