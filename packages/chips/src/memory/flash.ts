import { type ChipLink, ClawError, type Send, type ToolContext } from '@claw/core'
import { withUndo } from '@claw/tools'
import { describeTarget } from '../target.js'
import { canProgram, ERASED, isErased, same } from './bytes.js'
import { FlashArray } from './flash-array.js'
import { FlashBus } from './flash-bus.js'
import { Eraser } from './flash-eraser.js'
import { type Geometry, readGeometry } from './flash-geometry.js'
import { readProtection } from './flash-protection.js'
import { canUnlock, unlock } from './flash-unlock.js'
import { clip, type Image, isWhole, overlay, spanOf, type Unit, unitsOf } from './image.js'
import { Journal } from './journal.js'
import { LOOSE, read, verify, type WritableMemory, type WriteJob } from './memory.js'
import type { MemoryTarget } from './parts.js'
import { formatRange, overlaps, partsOf, type Range } from './range.js'

const SUSPECTS = `The sector may be locked or worn. ${LOOSE}`
const LEFT_UNLOCKED = 'Its write protection may be left off.'

/** What is known of a sector before its turn: its contents as read, or that a block erase blanked it. */
type Foreseen = Uint8Array | 'erased'

class Flash implements WritableMemory {
  readonly label: string
  readonly sizeBytes: number
  readonly readBytes: number
  readonly unitBytes: number
  readonly #eraser: Eraser
  /** By sector, what the journal holds for this write. */
  readonly #recalled = new Map<number, Image>()
  readonly #foreseen = new Map<number, Foreseen>()
  #mustUnlock = false

  constructor(
    private readonly array: FlashArray,
    private readonly journal: Journal,
    /** A bus that still works after the call is cancelled. */
    private readonly busUntil: (signal: AbortSignal) => FlashBus,
  ) {
    this.label = array.label
    this.sizeBytes = array.sizeBytes
    this.readBytes = array.readBytes
    this.unitBytes = array.geometry.erases[0]?.bytes ?? array.sizeBytes
    this.#eraser = new Eraser(array)
  }

  checkReadable = (range: Range) => this.array.checkReadable(range)
  checkWritable = (range: Range) => this.array.checkWritable(range)
  readPart = (range: Range) => this.array.readPart(range)
  finish = () => this.array.finish()
  warnings = () => this.journal.warnings()

  #needsErase(now: Uint8Array, wanted: Uint8Array): boolean {
    if (!this.array.geometry.programs) return !canProgram(now, wanted)
    return wanted.some((byte, at) => byte !== now[at] && now[at] !== ERASED)
  }

  async prepare(image: Image, mayUnlock: boolean): Promise<void> {
    const guarded = await readProtection(this.array)
    for (const sector of unitsOf(image, this.unitBytes)) {
      const recalled = await this.journal.recall(sector)
      if (recalled.length > 0) this.#recalled.set(sector.offset, recalled)
      if (this.#mustUnlock || !overlaps(sector, guarded)) continue
      // A whole image may well include a protected boot loader that it does not change.
      const now = await read(this, sector)
      if (same(now, this.#wanted(sector, now))) continue
      const isKnown = canUnlock(this.array.geometry.jedecId)
      this.#mustUnlock = mayUnlock && isKnown
      if (this.#mustUnlock) continue
      const fix = isKnown
        ? 'Set unlock to lift the protection during this write.'
        : 'claw cannot unlock this part. Clear the bits with spi_transfer, as its datasheet says.'
      throw new ClawError(
        'permission',
        `${formatRange(guarded)} of ${this.label} is write-protected (${guarded.evidence}), and ` +
          `${formatRange(spanOf(sector.pieces))} would have to change. ${fix}`,
      )
    }
  }

  async whileWritable<T>(job: () => Promise<T>): Promise<T> {
    if (!this.#mustUnlock) return job()
    const relock = await unlock(this.array)
    return withUndo(job, (signal) => relock(this.busUntil(signal)), LEFT_UNLOCKED)
  }

  async update(sector: Unit, job: WriteJob): Promise<void> {
    const { ledger } = job
    const { offset, len } = sector
    const isRecalled = this.#recalled.has(offset)
    if (isRecalled) ledger.inDoubt ??= { offset, len }
    await this.#eraseBlock(offset, job)
    const before = await this.#foresee(offset)
    this.#foreseen.delete(offset)
    const blank = new Uint8Array(len).fill(ERASED)
    let now = before === 'erased' ? blank : before
    const wanted = this.#wanted(sector, now)
    if (before === 'erased' || !same(now, wanted)) {
      if (this.#needsErase(now, wanted)) {
        await this.#eraseSector(sector, now, wanted, job)
        now = blank
      }
      ledger.inDoubt ??= spanOf(sector.pieces)
      await this.#program(offset, now, wanted, job)
      verify(offset, await read(this, sector), wanted, SUSPECTS)
      if (isRecalled) ledger.restored++
    }
    await this.journal.remove(sector)
  }

  #wanted(sector: Unit, now: Uint8Array): Uint8Array {
    const recalled = this.#recalled.get(sector.offset) ?? []
    return overlay(now, { ...sector, pieces: [...recalled, ...sector.pieces] })
  }

  async #foresee(offset: number): Promise<Foreseen> {
    const known = this.#foreseen.get(offset) ?? (await read(this, { offset, len: this.unitBytes }))
    this.#foreseen.set(offset, known)
    return known
  }

  /**
   * Erases the largest block that starts here, if the image replaces all of it, most of its sectors
   * need it, and the others are blank. No other byte is then at risk, so it needs no journal.
   */
  async #eraseBlock(offset: number, { image, ledger, signal }: WriteJob): Promise<void> {
    for (const erase of this.array.geometry.erases.slice(1).reverse()) {
      if (offset % erase.bytes !== 0 || !this.array.reaches(offset, erase.opcode)) continue
      const block = clip(image, { offset, len: erase.bytes })
      if (!isWhole(block)) continue
      const [contents, needs]: [Uint8Array[], boolean[]] = [[], []]
      for (const sector of unitsOf(block.pieces, this.unitBytes)) {
        const now = await this.#foresee(sector.offset)
        if (now === 'erased') return
        const need = this.#needsErase(now, overlay(now, sector))
        if (!need && !isErased(now)) break
        contents.push(now)
        needs.push(need)
      }
      const sectors = erase.bytes / this.unitBytes
      if (needs.length < sectors || needs.filter(Boolean).length <= sectors / 2) continue
      signal.throwIfAborted()
      await this.#eraser.erase(offset, erase, Buffer.concat(contents), ledger)
      for (const sector of partsOf(block, this.unitBytes))
        this.#foreseen.set(sector.offset, 'erased')
      ledger.erased += sectors
      return
    }
  }

  async #eraseSector(sector: Unit, now: Uint8Array, wanted: Uint8Array, job: WriteJob) {
    const { ledger, signal } = job
    const [erase] = this.array.geometry.erases
    if (!erase) return
    if (!isWhole(sector)) await this.#keepNeighbours(sector, now, wanted)
    try {
      signal.throwIfAborted()
      await this.#eraser.erase(sector.offset, erase, now, ledger)
    } catch (error) {
      if (!ledger.inDoubt) await this.journal.remove(sector)
      throw error
    }
    ledger.erased++
  }

  async #keepNeighbours(sector: Unit, now: Uint8Array, wanted: Uint8Array): Promise<void> {
    // What was misread would be written back, and would verify.
    await this.array.finish()
    if (!same(now, await read(this, sector))) {
      throw new ClawError('verify_failed', `two reads of ${formatRange(sector)} differ. ${LOOSE}`)
    }
    await this.journal.save(sector, wanted)
  }

  async #program(offset: number, now: Uint8Array, wanted: Uint8Array, job: WriteJob) {
    // Programming FFh leaves a byte as it is.
    const changes = wanted.map((byte, at) => (byte === now[at] ? ERASED : byte))
    for (const page of partsOf({ offset: 0, len: changes.length }, this.array.programBytes)) {
      const bytes = changes.subarray(page.offset, page.offset + page.len)
      if (isErased(bytes)) continue
      await this.array.program(offset + page.offset, bytes)
      job.ledger.pages++
      await job.pause()
    }
  }
}

export async function openFlash(
  context: ToolContext,
  target: MemoryTarget,
  link: ChipLink,
  { speed, size }: { speed: number; size?: number },
): Promise<WritableMemory> {
  const busOver = (send: Send = link.send, signal = link.signal) =>
    new FlashBus({ ...link, signal, send: (command) => send(command, signal) }, speed)
  let checked: Geometry | undefined
  const identify = async ({ send }: ChipLink) => {
    checked = await readGeometry(busOver(send), size)
    return `JEDEC id ${checked.jedecId}`
  }
  const reading = busOver(await context.vouchFor({ ...target.chip, identify }))
  const geometry = checked ?? (await readGeometry(reading, size))
  const array = new FlashArray(reading, busOver(), geometry, describeTarget(target))
  const journal = await Journal.open(array, context.home, target.device)
  return new Flash(array, journal, (signal) => busOver(link.send, signal))
}
