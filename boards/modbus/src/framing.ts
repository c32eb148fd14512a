import type { Request } from './pdu.js'

/** Carries requests to the units on one open port. */
export interface Framing {
  readonly isOpen: boolean
  /** Returns the PDU of the reply, or nothing for a broadcast that had none. */
  transact(request: Request, signal: AbortSignal): Promise<Buffer | undefined>
  close(): Promise<void>
}

/** Where a device is. */
export interface Endpoint {
  locate(): Promise<unknown>
  open(): Promise<Framing>
}
