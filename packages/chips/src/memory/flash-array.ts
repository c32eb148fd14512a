import { ClawError } from '@claw/core'
import { ERASED } from './bytes.js'
import {
  encode,
  isStackedN25q,
  PAGE_PROGRAM,
  READ_DATA,
  THREE_BYTE_REACH,
} from './flash-addressing.js'
import { ERASE_DEADLINE_MS, type FlashBus } from './flash-bus.js'
import type { Geometry } from './flash-geometry.js'
import type { Erase } from './flash-parts.js'
import type { Memory } from './memory.js'
import { formatOffset, powerOfTwoIn, type Range } from './range.js'

const AAI_WORD_PROGRAM = 0xad
const PROGRAM_DEADLINE_MS = 500

/** A flash's cells, by address. */
export class FlashArray implements Memory {
  readonly label: string
  readonly sizeBytes: number
  readonly readBytes: number
  readonly programBytes: number
  /** A four-byte address can leave its top byte behind, for later three-byte ones to use. */
  #isTopByteSet = false

  /** Only `writer` sends Commands that count as writes. */
  constructor(
    readonly bus: FlashBus,
    readonly writer: FlashBus,
    readonly geometry: Geometry,
    name: string,
  ) {
    this.label = `${name} with id ${geometry.jedecId}`
    this.sizeBytes = geometry.sizeBytes
    this.readBytes = bus.maxBytes - (this.sizeBytes > THREE_BYTE_REACH ? 5 : 4)
    this.programBytes = powerOfTwoIn(Math.min(geometry.pageBytes, this.readBytes))
  }

  /** Whether the chip has this instruction for this address. */
  reaches = (at: number, opcode = READ_DATA) =>
    at >= 0 && at < this.sizeBytes && encode(this.geometry.addressing, opcode, at) !== undefined

  checkReadable({ offset, len }: Range): void {
    if (!this.reaches(offset + len - 1)) throw this.#outOfReach(READ_DATA, offset + len - 1)
  }

  checkWritable({ offset, len }: Range): void {
    const { erases, longId } = this.geometry
    if (!erases[0] || isStackedN25q(longId, this.sizeBytes)) {
      const why = erases[0]
        ? 'is an N25Q of several dies'
        : 'has no SFDP table, and claw does not know how much its erase instructions erase'
      throw new ClawError('unsupported', `${this.label} ${why}. claw can only read it.`)
    }
    for (const opcode of [PAGE_PROGRAM, erases[0].opcode]) {
      if (!this.reaches(offset + len - 1, opcode)) throw this.#outOfReach(opcode, offset + len - 1)
    }
  }

  async readPart({ offset, len }: Range): Promise<Uint8Array> {
    // Some chips go back to 0 where a three-byte address ends.
    const below = THREE_BYTE_REACH - offset
    if (below > 0 && below < len) {
      const head = await this.readPart({ offset, len: below })
      const rest = await this.readPart({ offset: THREE_BYTE_REACH, len: len - below })
      return Buffer.concat([head, rest])
    }
    return this.bus.ask(await this.#instruction(READ_DATA, offset), len)
  }

  /** Programs bytes within one page. FFh leaves a byte as it is. */
  async program(offset: number, bytes: Uint8Array): Promise<void> {
    const { programs } = this.geometry
    if (!programs) return this.#programPage(offset, bytes)
    // These parts may only be sent bytes that are erased.
    for (let at = 0; at < bytes.length; ) {
      const gap = bytes.indexOf(ERASED, at)
      const run = bytes.subarray(at, gap < 0 ? undefined : gap)
      const inWords = programs === 'aai' && (offset + at) % 2 === 0 ? run.length & ~1 : 0
      if (inWords > 0) await this.#programWords(offset + at, run.subarray(0, inWords))
      else if (run.length > 0) await this.#programPage(offset + at, run.subarray(0, 1))
      at += inWords || 1
    }
  }

  async erase(offset: number, { opcode }: Erase): Promise<void> {
    await this.writer.change(await this.#instruction(opcode, offset), ERASE_DEADLINE_MS)
  }

  async finish(): Promise<void> {
    await this.clearTopByte()
    await this.bus.checkPresent(this.geometry.jedecId)
  }

  /** A boot ROM that sends three-byte addresses then reads the start of the chip. */
  async clearTopByte(): Promise<void> {
    const { addressing } = this.geometry
    const instruction = encode({ ...addressing, modeBytes: undefined }, READ_DATA, 0)
    const atZero = instruction ?? encode(addressing, READ_DATA, 0)
    if (this.#isTopByteSet && atZero) await this.bus.ask(atZero, 1)
    this.#isTopByteSet = false
  }

  async #programPage(offset: number, bytes: Uint8Array): Promise<void> {
    const instruction = Buffer.concat([await this.#instruction(PAGE_PROGRAM, offset), bytes])
    await this.writer.change(instruction, PROGRAM_DEADLINE_MS)
  }

  /** SST's "Auto Address Increment (AAI) Word-Program". Only the first word has an address. */
  async #programWords(offset: number, bytes: Uint8Array): Promise<void> {
    const first = [...(await this.#instruction(AAI_WORD_PROGRAM, offset)), ...bytes.subarray(0, 2)]
    await this.writer.change(first, PROGRAM_DEADLINE_MS)
    for (let at = 2; at < bytes.length; at += 2) {
      await this.writer.run([AAI_WORD_PROGRAM, ...bytes.subarray(at, at + 2)], PROGRAM_DEADLINE_MS)
    }
    await this.writer.disableWrites()
  }

  async #instruction(opcode: number, at: number): Promise<Uint8Array> {
    const instruction = encode(this.geometry.addressing, opcode, at)
    if (!instruction) throw this.#outOfReach(opcode, at)
    if (instruction.length === 4) await this.clearTopByte()
    if (at >= THREE_BYTE_REACH) this.#isTopByteSet = true
    return instruction
  }

  #outOfReach(opcode: number, at: number): ClawError {
    const verb = opcode === READ_DATA ? 'read' : 'write'
    const way =
      this.geometry.addressing.modeBytes === 3
        ? 'Stay below 0x1000000. Or first switch it to four-byte mode with spi_transfer, as its ' +
          'datasheet says (B7h), and switch it back afterwards (E9h).'
        : 'claw cannot tell which 16 MiB its three-byte addresses reach. If a program selected ' +
          'an upper bank, switch the chip off and on.'
    return new ClawError(
      'unsupported',
      `${this.label} has no four-byte instructions that claw knows to ${verb} ${formatOffset(at)}. ${way}`,
    )
  }
}
