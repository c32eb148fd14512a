import { readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { ClawError, toHex } from '@claw/core'
import { canProgram, isUniform, same } from './bytes.js'
import { THREE_BYTE_REACH } from './flash-addressing.js'
import type { FlashArray } from './flash-array.js'
import { WINBOND } from './flash-bus.js'
import { READ_STATUS_3 } from './flash-protection.js'
import { clip, type Image, isWhole, overlay, type Unit } from './image.js'
import { type Entry, loadEntry, saveEntry } from './journal-file.js'
import { LOOSE, read } from './memory.js'
import { formatRange, KIB, partsOf, type Range } from './range.js'
import { createSha256 } from './sha256.js'

const READ_UNIQUE_ID = 0x4b
const ADS = 1 << 0
const SAMPLE_BYTES = 256
const SAMPLES = 16
/** Release 0.1.0 journalled this much on some parts that are now erased in larger sectors. */
const RELEASED_SECTOR_BYTES = 4 * KIB

/** Winbond's "Read Unique ID Number". In four-byte mode it has a fifth dummy byte. */
async function readUniqueId({ bus, geometry }: FlashArray): Promise<string | undefined> {
  if (!geometry.jedecId.startsWith(WINBOND)) return undefined
  const fifth = geometry.sizeBytes > THREE_BYTE_REACH ? (await bus.status(READ_STATUS_3)) & ADS : 0
  const id = await bus.askTwice([READ_UNIQUE_ID, ...new Uint8Array(4 + fifth)], 8)
  return isUniform(id) ? undefined : toHex(id)
}

/**
 * One chip's sectors that were erased to be partly restored, and have not verified since. Each is
 * a file, named for the chip: by its unique id, or for want of one by the device that it is on.
 */
export class Journal {
  static async open(flash: FlashArray, home: string, device: string): Promise<Journal> {
    const uniqueId = await readUniqueId(flash)
    const owner = uniqueId ?? `on-${encodeURIComponent(device)}`
    const prefix = `${flash.geometry.jedecId}-${owner}@`
    const folder = join(home, 'journal')
    const names = await readdir(folder).catch((error) => {
      if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return []
      throw error
    })
    const own = names.filter((name) => name.startsWith(prefix) && name.endsWith('.json'))
    const offsets = own.map((name) => Number.parseInt(name.slice(prefix.length), 16))
    return new Journal(flash, join(folder, prefix), uniqueId !== undefined, new Set(offsets))
  }

  private constructor(
    private readonly flash: FlashArray,
    private readonly stem: string,
    private readonly hasUniqueId: boolean,
    private readonly offsets: Set<number>,
  ) {}

  /** Keeps what the sector should hold, in place of any entries within it. */
  async save(sector: Range, bytes: Uint8Array): Promise<void> {
    const { offset } = sector
    await saveEntry(this.#path(offset), { bytes, witness: await this.#witness(sector) })
    this.offsets.add(offset)
    await this.remove({ offset: offset + 1, len: sector.len - 1 })
  }

  async remove(range: Range): Promise<void> {
    for (const offset of this.#within(range)) {
      await rm(this.#path(offset), { force: true })
      this.offsets.delete(offset)
    }
  }

  /** What the journal says that the sector should hold. Throws unless that is surely this chip's. */
  async recall(sector: Unit): Promise<Image> {
    const recalled = []
    for (const offset of this.#within(sector)) {
      const sizes = offset === sector.offset ? [sector.len] : []
      const entry = await loadEntry(this.#path(offset), [...sizes, RELEASED_SECTOR_BYTES])
      const covered = clip(sector.pieces, { offset, len: entry.bytes.length })
      if (await this.#belongs(entry, covered)) recalled.push({ offset, bytes: entry.bytes })
    }
    return recalled
  }

  async #belongs({ bytes, witness }: Entry, sector: Unit): Promise<boolean> {
    const path = this.#path(sector.offset)
    const now = await read(this.flash, sector)
    const wanted = overlay(bytes, sector)
    const restIsSame = witness === (await this.#witness(sector))
    // An erase and a half-done program leave no bit clear that should be set.
    const looksInterrupted = canProgram(overlay(now, sector), wanted)
    const isRerun = same(wanted, bytes)
    const belongs = this.hasUniqueId
      ? restIsSame || looksInterrupted
      : restIsSame && looksInterrupted && isRerun
    // If the erase never happened, the entry restores nothing, and so can do no harm.
    if (belongs || same(now, bytes) || same(overlay(now, sector), wanted)) return true
    if (isWhole(sector)) return false
    throw new ClawError(
      'verify_failed',
      `${path} holds ${formatRange(sector)} from an interrupted write, but this is another ` +
        'write, another chip, or one that has changed since. Run that write again on its chip, ' +
        'or move the file away to go on without it.',
      { journal: path },
    )
  }

  warnings(): string[] {
    return Array.from(this.offsets, (offset) => {
      const len = this.flash.geometry.erases[0]?.bytes ?? RELEASED_SECTOR_BYTES
      const range = formatRange({ offset: offset - (offset % len), len })
      const chip = this.hasUniqueId ? 'this chip' : 'a chip of this type'
      return `A write to ${range} of ${chip} is unfinished. ${this.#path(offset)} keeps that sector until the write is run again.`
    })
  }

  #path(offset: number): string {
    return `${this.stem}${offset.toString(16).padStart(8, '0')}.json`
  }

  #within({ offset, len }: Range): number[] {
    return [...this.offsets].filter((at) => at >= offset && at < offset + len)
  }

  /** A clip that slipped would leave a hash that no later read of this chip can match. */
  async #witness(sector: Range): Promise<string> {
    const witness = await this.#sample(sector)
    if (witness === (await this.#sample(sector))) return witness
    throw new ClawError('verify_failed', `two reads of ${this.flash.label} differ. ${LOOSE}`)
  }

  /** Hashes samples from all over the chip, and from each side of the sector. */
  async #sample({ offset, len }: Range): Promise<string> {
    const { sizeBytes } = this.flash
    const spread = partsOf({ offset: 0, len: sizeBytes }, sizeBytes / SAMPLES)
    const end = offset + len
    const hash = createSha256()
    for (const at of [offset - SAMPLE_BYTES, end, ...Array.from(spread, (part) => part.offset)]) {
      if (!this.flash.reaches(at) || (at >= offset && at < end)) continue
      hash.update(await read(this.flash, { offset: at, len: SAMPLE_BYTES }))
    }
    await this.flash.finish()
    return hash.digest('hex')
  }
}
