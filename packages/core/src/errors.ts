const CODES = [
  'invalid_argument',
  'invalid_config',
  'unknown_tool',
  'confirmation_required',
  'denied',
  'no_device',
  'ambiguous_device',
  'unsupported',
  'no_ack',
  'bus_fault',
  'busy',
  'permission',
  'timeout',
  'disconnected',
  'protocol',
  'verify_failed',
  'cancelled',
  'internal',
] as const

export type ErrorCode = (typeof CODES)[number]

/**
 * A failure whose message names the cause and the fix. The runtime puts the device's name in
 * front of what a board throws. Any error with one of claw's codes does as well as this class.
 */
export class ClawError extends Error {
  override readonly name = 'ClawError'

  constructor(
    readonly code: ErrorCode,
    message: string,
    /** What the call had when it failed, such as the bytes seen or the pages written. */
    readonly data?: Record<string, unknown>,
  ) {
    // Plain JavaScript may have called it as it would `Error`.
    super(message ?? `${code} (new ClawError takes a code, and then the message)`)
  }

  /** Reads anything thrown by its `code`, since a plugin may have its own copy of this class. */
  static from(thrown: unknown): ClawError {
    if (thrown instanceof ClawError) return thrown
    const { code, name, message, data, cause } = Object(thrown) as Partial<ClawError>
    if (String(name) === 'AbortError') {
      // Node's own APIs say only "aborted", and keep the signal's reason as the cause.
      return cause instanceof Error
        ? ClawError.from(cause)
        : new ClawError('cancelled', 'the call was cancelled.')
    }
    const known = CODES.find((candidate) => candidate === code)
    const error = new ClawError(known ?? 'internal', String(message ?? thrown), known && data)
    // An unexpected exception is kept for its stack. Like any `cause`, it is not enumerable.
    if (!known) Object.defineProperty(error, 'cause', { value: thrown, writable: true })
    return error
  }
}
