import { ClawError } from '@claw/core'

/** Small enough that other calls and pings get through between chunks on a slow network. */
export const CHUNK_BYTES = 192 * 1024

/** `claw/file/open`: to read if it has `maxBytes`, else to write. */
export interface Opening {
  call: number
  path: string
  maxBytes?: number
  overwrite?: boolean
}

/** A file to read has its `size` and hash. */
export interface Opened {
  handle: number
  size?: number
  sha256?: string
}

export const damaged = (path: string) =>
  new ClawError('protocol', `${path} did not arrive intact: its hash differs. Try again.`)
