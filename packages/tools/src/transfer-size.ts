import { ClawError, limits, type ToolScope } from '@claw/core'

/** Splitting a raw transfer would change what the chip sees, so one that is too long is refused. */
export function checkTransferSize(scope: ToolScope, bus: 'i2c' | 'spi', count: number): void {
  const limit = Math.min(limits.transferBytes, scope.capability(bus).maxBytes)
  if (count <= limit) return
  if (Number.isNaN(limit)) {
    throw new ClawError(
      'internal',
      `its board must declare a limit, as in ${bus}: { maxBytes: 32 }.`,
    )
  }
  throw new ClawError(
    'invalid_argument',
    `${count} bytes are over the limit of ${limit} for one transfer. Use several smaller calls.`,
  )
}
