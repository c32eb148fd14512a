import type { LineSettings } from '@claw/core'

export interface LineState extends LineSettings {
  dtr: boolean
  rts: boolean
}

export interface LineListener {
  onData(bytes: Buffer): void
  onHangUp(): void
}

/** An open port as the operating system has it. Its errors are the system's own. */
export interface Line {
  /** Hands the listener, at once, whatever has arrived and has not been heard yet. */
  pull(): void
  /** Returns a promise only if the system cannot take all the bytes at once. */
  write(bytes: Uint8Array): Promise<void> | undefined
  /** Waits until all that was written has left. */
  drain(): Promise<void>
  /** Drops what was written and has not left. With `keepQueued`, the system keeps what it took. */
  discard(options?: { keepQueued?: boolean }): Promise<void>
  set(lines: { dtr: boolean; rts: boolean; brk: boolean }): Promise<void>
  configure(state: LineState): Promise<void>
  close(): Promise<void>
}

export type OpenLine = (path: string, state: LineState, listener: LineListener) => Promise<Line>
