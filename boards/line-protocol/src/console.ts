import { ClawError, type DeviceContext, limits } from '@claw/core'
import type { BoardModel } from './model.js'
import { refusal } from './replies.js'

export type ConsoleContext = Pick<DeviceContext, 'safeLevels' | 'hasRules'>

/** Being `secondary`, it is never chosen over a plain serial port. */
export const CONSOLE = {
  serial: { maxBytes: limits.transferBytes, console: true, secondary: true },
}

/** Another program can read and drive any pin, whatever the config says of that pin. */
export function checkConsoleAllowed(board: BoardModel, context: ConsoleContext): void {
  if (board.console?.despiteGuards) return
  const guards = context.safeLevels().length > 0 && 'pins with a safe level'
  const reason = guards || (context.hasRules?.('pins') && 'policy rules on its pins')
  if (!reason) return
  throw refusal(
    'denied',
    `its console is off, because it has ${reason}, which another program would ignore. The operator can set console = true on the device.`,
  )
}

export const runsProtocol = () =>
  refusal(
    'unsupported',
    "it runs claw's firmware, which has no console. Use the pin and bus tools.",
  )

/** The handshake failed, but the console still works, so the device stays connected. */
export function asDegraded(thrown: unknown): ClawError {
  const { code, message, data } = ClawError.from(thrown)
  return new ClawError(code, message, {
    ...data,
    changed: false,
    degraded: code !== 'disconnected',
  })
}
