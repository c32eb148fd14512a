import { type ChipLink, ClawError, formatHex, type Send, type ToolContext } from '@claw/core'
import { noAnswer } from '../i2c.js'
import { describeTarget } from '../target.js'
import { same } from './bytes.js'
import { EepromBus } from './eeprom-bus.js'
import { checkWidth, survey } from './eeprom-evidence.js'
import { type Segment, spanOf, type Unit } from './image.js'
import {
  type Ledger,
  type Memory,
  read,
  verify,
  type WritableMemory,
  type WriteJob,
} from './memory.js'
import type { EepromTarget } from './parts.js'
import { formatOffset, powerOfTwoIn, type Range } from './range.js'

const SUSPECTS = 'Check the part number, the wiring and the power.'

class Eeprom implements WritableMemory {
  readonly label: string
  readonly sizeBytes: number
  readonly readBytes: number
  readonly unitBytes: number
  readonly #bus: EepromBus
  /** The operator vouches for the part, or a first byte has gone where it should. */
  #tried: boolean

  constructor(
    link: ChipLink,
    private readonly target: EepromTarget,
  ) {
    const { sizeBytes, pageBytes, addressBytes } = target.eeprom
    this.#bus = new EepromBus(link)
    this.#tried = target.declared?.chip !== undefined
    this.label = describeTarget(target)
    this.sizeBytes = sizeBytes
    this.readBytes = this.#bus.readBytes
    this.unitBytes = powerOfTwoIn(Math.min(pageBytes, link.maxBytes - addressBytes))
  }

  /** Not every maker's read runs on into the next block, so none crosses one. */
  async readPart({ offset, len }: Range): Promise<Uint8Array> {
    const { addr, wordAddress, blockRest } = this.#locate(offset)
    const head = await this.#bus.readAt(addr, wordAddress, Math.min(len, blockRest))
    if (len <= blockRest) return head
    const rest = await this.readPart({ offset: offset + blockRest, len: len - blockRest })
    return Buffer.concat([head, rest])
  }

  async update({ pieces }: Unit, { ledger }: WriteJob): Promise<void> {
    for (const piece of pieces) {
      const { offset, bytes } = piece
      const range = spanOf([piece])
      const old = await read(this, range)
      if (same(old, bytes)) continue
      ledger.inDoubt = spanOf(pieces)
      if (!this.#tried) await this.#tryOneByte(piece, old, ledger)
      await this.#write(offset, bytes)
      ledger.pages++
      const found = await read(this, range)
      if (same(found, old)) throw this.#ignored(offset)
      verify(offset, found, bytes, SUSPECTS)
    }
  }

  /**
   * A blank chip shows its address width only once it holds something, and one that is smaller than
   * named drops the top address bits and verifies all the same. So the first byte goes alone.
   */
  async #tryOneByte(piece: Segment, old: Uint8Array, ledger: Ledger): Promise<void> {
    const { addr, eeprom } = this.target
    const at = piece.bytes.findIndex((byte, index) => byte !== old[index])
    const offset = piece.offset + at
    const twin = offset ^ (this.sizeBytes / 2)
    const byteAt = async (offset: number) => (await this.readPart({ offset, len: 1 }))[0]
    const twinBefore = await byteAt(twin)
    await this.#write(offset, piece.bytes.subarray(at, at + 1))
    await checkWidth(this.#bus, addr, eeprom, this.label).catch((error) => {
      // It took the second address byte as data, somewhere in its first block.
      if (error.code === 'invalid_argument' && eeprom.addressBytes === 2)
        ledger.inDoubt = { offset: 0, len: 256 }
      throw error
    })
    if ((await byteAt(offset)) === old[at]) {
      ledger.inDoubt = undefined
      throw this.#ignored(offset)
    }
    this.#tried = true
    if (twinBefore === piece.bytes[at] || (await byteAt(twin)) !== piece.bytes[at]) return
    await this.#write(offset, old.subarray(at, at + 1))
    if ((await byteAt(twin)) === twinBefore) ledger.inDoubt = undefined
    throw new ClawError(
      'invalid_argument',
      `${this.label} is smaller than that part: a byte written at ${formatOffset(offset)} showed ` +
        `at ${formatOffset(twin)} too. Read the part number on the chip.`,
    )
  }

  #ignored(offset: number): ClawError {
    return new ClawError(
      'permission',
      `${this.label} ignored a write at ${formatOffset(offset)}, so it is write-protected or ` +
        'another part. Tie its WP pin low, and check its part number.',
    )
  }

  async #write(offset: number, bytes: Uint8Array): Promise<void> {
    const { addr, wordAddress } = this.#locate(offset)
    await this.#bus.write(addr, wordAddress, bytes).catch((error) => {
      if (error.code !== 'no_ack') throw error
      throw new ClawError('no_ack', `${error.message} Some EEPROMs refuse data while WP is high.`)
    })
  }

  #locate(offset: number) {
    const { addr, eeprom } = this.target
    const blockBytes = 256 ** eeprom.addressBytes
    return {
      addr: addr + Math.floor(offset / blockBytes),
      wordAddress: Uint8Array.of(offset >> 8, offset).subarray(-eeprom.addressBytes),
      blockRest: blockBytes - (offset % blockBytes),
    }
  }
}

/** Also waits out a write cycle that an interrupted call left running. */
async function checkPresent(bus: EepromBus, { chip, addr, eeprom }: EepromTarget): Promise<void> {
  for (const block of eeprom.addresses) {
    if (await bus.answers(block)) continue
    if (block === addr) throw noAnswer(addr)
    const fix = `A ${chip.name} at ${formatHex(addr)} would, so check the part number.`
    throw new ClawError('no_ack', `no chip answered at ${formatHex(block)}. ${fix}`)
  }
}

export async function openEeprom(link: ChipLink, target: EepromTarget): Promise<WritableMemory> {
  const bus = new EepromBus(link)
  const memory = new Eeprom(link, target)
  await checkPresent(bus, target)
  if (!target.declared?.chip) await checkWidth(bus, target.addr, target.eeprom, memory.label)
  return memory
}

/** Where every byte is the same, it does not matter where a read begins. */
const unaddressed = (bus: EepromBus, { addr, chip }: EepromTarget, memory: Memory): Memory => ({
  ...memory,
  readPart: ({ len }) => bus.readOn(addr, len),
  isUniform: true,
  warnings: () => [
    `All its bytes are the same: it is blank, or larger than a ${chip.name}. If it should hold data, check the part number, the wiring and the power.`,
  ],
})

/** Returns the reason with the runtime's refusal of the first two-byte address. */
async function checkMayAddress(memory: Memory): Promise<void> {
  await memory.readPart({ offset: 0, len: 1 }).catch((error) => {
    if (error.code !== 'confirmation_required' && error.code !== 'denied') throw error
    const why =
      `${memory.label} did not prove its size, and a smaller chip would take its second ` +
      'address byte as data'
    const message = `${why}. Declare it in the config. Otherwise, ${error.message}`
    throw new ClawError(error.code, message, { summary: `memory_read, though ${why}` })
  })
}

/** What holds for a chip's first address holds for those of its other blocks. */
async function toEveryBlock(
  context: ToolContext,
  target: EepromTarget,
  first: Send,
): Promise<Send> {
  const block = { ...target.chip, identify: async () => `a block of ${describeTarget(target)}` }
  const sends = new Map<unknown, Send | undefined>()
  for (const addr of target.eeprom.addresses.slice(1))
    sends.set(addr, await context.vouchFor(block, addr))
  return (command, signal) =>
    (sends.get((command.params as { addr?: number }).addr) ?? first)(command, signal)
}

/** Sends a second address byte unconfirmed only to a chip that is declared or proven. */
export async function openEepromToRead(
  context: ToolContext,
  link: ChipLink,
  target: EepromTarget,
): Promise<Memory> {
  const { chip, addr, eeprom } = target
  if (eeprom.addressBytes === 1) return openEeprom(link, target)
  const bus = new EepromBus(link)
  await checkPresent(bus, target)
  let finding: Awaited<ReturnType<typeof survey>> | undefined
  const identify = async () => {
    finding = await survey(bus, addr, eeprom.sizeBytes)
    return finding === 'proven' ? `its contents repeat after ${eeprom.sizeBytes} bytes` : undefined
  }
  const vouched = await context.vouchFor({ ...chip, identify }, addr)
  const send = vouched ? await toEveryBlock(context, target, vouched) : link.send
  const memory = new Eeprom({ ...link, send }, target)
  // Such a read may never leave the first block of a part that has several.
  if (finding === 'uniform' && eeprom.addresses.length === 1)
    return unaddressed(bus, target, memory)
  if (vouched) return memory
  await checkWidth(bus, addr, eeprom, memory.label)
  await checkMayAddress(memory)
  return memory
}
