import { ClawError, formatHex } from '@claw/core'
import { ERASED, isErased, same } from './bytes.js'
import type { FlashArray } from './flash-array.js'
import type { Erase } from './flash-parts.js'
import { type Ledger, LOOSE, read, readSteady } from './memory.js'
import { formatRange, KIB, type Range } from './range.js'

const GUARD_BYTES = 256
const SMALLEST_BOOT_SECTOR_BYTES = 4 * KIB

/** The chip took an instruction and changed nothing, so running the write again cannot help. */
const ignored = (flash: FlashArray, what: string) =>
  new ClawError(
    'verify_failed',
    `${flash.label} ignored ${what}. That range may have a lock that its status register does ` +
      'not show, or the chip may not be the part that its id says. Check its datasheet.',
    { retry: false },
  )

/** Erases. The first use of each instruction must prove that it erases its range, and no more. */
export class Eraser {
  readonly #proven = new Set<Erase>()

  constructor(private readonly flash: FlashArray) {}

  /** `before` is what the range holds now. */
  async erase(offset: number, erase: Erase, before: Uint8Array, ledger: Ledger): Promise<void> {
    const range = { offset, len: erase.bytes }
    const guards = this.#proven.has(erase) ? undefined : await this.#readAround(range)
    const doubtBefore = ledger.inDoubt
    ledger.inDoubt = range
    await this.flash.erase(offset, erase)
    if (!guards) return

    const after = await this.#eraseBootSectors(range, erase)
    const what = `the erase (${formatHex(erase.opcode)}) of ${formatRange(range)}`
    if (!same(guards, await this.#readAround(range))) {
      await this.flash.finish()
      ledger.inDoubt = { offset: 0, len: this.flash.sizeBytes }
      throw new ClawError(
        'protocol',
        `${what} changed bytes outside that range, so ${this.flash.label} is not the part that ` +
          'it says it is. Restore the whole chip from a backup, with another programmer.',
        { retry: false },
      )
    }
    if (same(after, before)) {
      ledger.inDoubt = doubtBefore
      throw ignored(this.flash, what)
    }
    if (!isErased(after)) {
      const message = `${what} left some bits clear. The sector may be worn. ${LOOSE}`
      throw new ClawError('verify_failed', message)
    }
    // Blank neighbours would have looked the same after an erase that reached them.
    if (!this.flash.geometry.hasRegions && !isErased(guards)) this.#proven.add(erase)
  }

  /** Erases what is left of a block of boot sectors, and returns the block's contents. */
  async #eraseBootSectors(range: Range, erase: Erase): Promise<Uint8Array> {
    for (let last = 0; ; ) {
      const after = await read(this.flash, range)
      const first = after.findIndex((byte) => byte !== ERASED)
      const at = first - (first % SMALLEST_BOOT_SECTOR_BYTES)
      if (!this.flash.geometry.hasBootSectors || at <= last) return after
      await this.flash.erase(range.offset + at, erase)
      last = at
    }
  }

  async #readAround({ offset, len }: Range): Promise<Uint8Array> {
    const parts = []
    for (const at of [offset - GUARD_BYTES, offset + len].filter((at) => this.flash.reaches(at))) {
      parts.push(await readSteady(this.flash, { offset: at, len: GUARD_BYTES }))
    }
    return Buffer.concat(parts)
  }
}
