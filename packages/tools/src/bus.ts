import { ClawError, type Target } from '@claw/core'

// What the definitions of the byte-carrying capabilities share.

export const EVERY_VALUE = [0, Number.POSITIVE_INFINITY] as const

export const malformed = (why: string) => new ClawError('invalid_argument', `a tool sent ${why}.`)

/** A plain list would reach a native layer unchecked, and be wrapped there. */
export function checkBytes(bytes: Uint8Array): Uint8Array {
  if (bytes instanceof Uint8Array) return bytes
  throw malformed('bytes that are not a Uint8Array')
}

export const describeMaxBytes = ({ maxBytes }: { maxBytes: number }) => ({ max_bytes: maxBytes })

/** Even a read drives the pins that its bus runs on. */
export const busPinEffects = (pins: readonly string[] = []): { target: Target; what: string }[] =>
  pins.map((pin) => ({ target: { pins: pin }, what: `to pin ${pin}, which the bus drives,` }))
