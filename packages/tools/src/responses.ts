import { ClawError, type Level } from '@claw/core'

// A board in plain JavaScript may return anything, and a tool would report that as a reading.

export const badResponse = (what: string) =>
  new ClawError('protocol', `the board returned ${what}.`)

export function checkLength(bytes: Uint8Array | undefined, len: number): Uint8Array {
  if (bytes?.length === len) return bytes
  throw badResponse(`${bytes?.length ?? 0} of ${len} bytes`)
}

/** Anything else is refused, since "0" would read as high. */
export function toLevel(value: unknown, member: string): Level {
  if (value === 0 || value === false) return 0
  if (value === 1 || value === true) return 1
  throw badResponse(`no level: { ${member} } must hold 0 or 1`)
}
