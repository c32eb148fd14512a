import type { Commands, Level } from '@claw/core'

export type Pull = NonNullable<Commands['gpio.read']['params']['pull']>

export const FIXES = {
  permission: 'Run "sudo usermod -aG gpio $USER", then log in again.',
}

export interface EdgeListener {
  /** `atNs` is on the clock of `process.hrtime`. */
  onEdge(level: Level, atNs: bigint): void
  onFault(error: unknown): void
}

/** One line, held by this process until it is released. Failures have an errno as their `code`. */
export interface Line {
  isOutput(): boolean
  read(): Level
  /** Makes it an output that starts at this level. Not while it is watched. */
  drive(level: Level): void
  makeInput(): void
  /** Keeps its direction, and an output's level. Sysfs has no pulls. */
  pull?(pull: Pull): void
  /** Reports an input's edges, and returns the function that stops it. */
  watch(listener: EdgeListener): () => void
  release(): void
}

/** A GPIO controller, by way of either of the kernel's interfaces. */
export interface Chip {
  /** Its character device, which is the same by either interface. */
  readonly path: string
  readonly label: string
  readonly lineCount: number
  /** What the board calls each line, or an empty string. */
  lineNames(): string[]
  /** Takes a line and changes nothing about it. One that is held is `busy`. */
  request(offset: number): Line | Promise<Line>
  /** Changes if the chip goes, even if another comes in its place. */
  identity(): number | undefined
}
