import { ClawError, formatHex } from '@claw/core'
import { same } from './bytes.js'
import type { Image, Unit } from './image.js'
import { formatOffset, formatRange, partsOf, type Range } from './range.js'

/** An opened chip, of either kind. */
export interface Memory {
  /** Names it in messages. */
  readonly label: string
  readonly sizeBytes: number
  /** The most that one transfer reads. */
  readonly readBytes: number
  /** Refuses a range that the chip has but claw cannot reach. */
  checkReadable?(range: Range): void
  /** Reads at most `readBytes`. */
  readPart(range: Range): Promise<Uint8Array>
  /** Ends a job that went well, and throws if the chip has gone meanwhile. */
  finish?(): Promise<void>
  /** What the user should know, however the job ended. */
  warnings?(): string[]
  /** Every byte was found to be the same, and `warnings` says so. */
  readonly isUniform?: boolean
}

/** What a write has done so far. A driver keeps it true before each Command that changes the chip. */
export interface Ledger {
  /** Bytes that may be neither old nor new. */
  inDoubt?: Range
  /** Pages programmed, and sectors erased. */
  pages: number
  erased: number
  /** Sectors whose other bytes came from the journal. */
  restored: number
}

/** A write that is under way. */
export interface WriteJob {
  readonly image: Image
  readonly ledger: Ledger
  /** Aborts at once on a cancel, while the link stays up for a moment. No erase starts after it. */
  readonly signal: AbortSignal
  /** Lets other work in, between pages. */
  pause(): Promise<void>
}

export interface WritableMemory extends Memory {
  /** A page or a sector: what is changed and verified as one. */
  readonly unitBytes: number
  /** Refuses, with no I/O, a range that claw cannot write. */
  checkWritable?(range: Range): void
  /** Refuses, before anything is changed, a write that could not end well. It only reads. */
  prepare?(image: Image, mayUnlock: boolean): Promise<void>
  /** Runs the job with the protection lifted, if `prepare` found that it must be. */
  whileWritable?<T>(job: () => Promise<T>): Promise<T>
  /** Brings one unit to its new contents, and verifies it. */
  update(unit: Unit, job: WriteJob): Promise<void>
}

export const LOOSE = 'Check the clip, the wiring and the power, or lower the speed.'

export async function read(memory: Memory, range: Range): Promise<Uint8Array> {
  const bytes = new Uint8Array(range.len)
  for (const part of partsOf(range, memory.readBytes)) {
    bytes.set(await memory.readPart(part), part.offset - range.offset)
  }
  return bytes
}

/** Reads twice, for what a decision depends on. */
export async function readSteady(memory: Memory, range: Range): Promise<Uint8Array> {
  const bytes = await read(memory, range)
  if (same(bytes, await read(memory, range))) return bytes
  throw new ClawError('verify_failed', `two reads of ${formatRange(range)} differ. ${LOOSE}`)
}

/** Throws unless `found`, read back from `offset`, is what was `wanted`. */
export function verify(offset: number, found: Uint8Array, wanted: Uint8Array, fix: string): void {
  if (same(found, wanted)) return
  const at = wanted.findIndex((byte, index) => byte !== found[index])
  throw new ClawError(
    'verify_failed',
    `${formatOffset(offset + at)} reads back as ${formatHex(found[at] ?? 0)}, not ` +
      `${formatHex(wanted[at] ?? 0)}. ${fix}`,
  )
}
