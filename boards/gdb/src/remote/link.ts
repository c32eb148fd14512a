import type { ClawError } from '@claw/core'

export interface LinkListener {
  onData(bytes: Buffer): void
  /** The other end has gone. */
  onHangUp(error: ClawError): void
}

/** A byte stream to a GDB server. */
export interface Link {
  /** Sends in order. A failure is reported through `onHangUp`. */
  write(bytes: Buffer): void
  close(): Promise<void>
}

export type OpenLink = (listener: LinkListener) => Promise<Link>
