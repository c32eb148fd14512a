import { ClawError } from '@claw/core'
import type { CoreRegisters } from '../capability.js'
import { CORE_REGISTERS } from '../cortex-m/architecture.js'
import { formatAddress, formatRange, piecesOf, type Range } from '../memory.js'
import { isErrorReply, type RemoteClient } from './client.js'
import { breakpointPacket } from './dead-man.js'
import { type ReadPiece, withoutFalseZeros } from './openocd-read.js'
import { isHex } from './packet.js'

/** Erasing 2 MiB of an STM32 takes about half a minute. */
const FLASH_MS = 300_000
/** Room for a packet's command, address and checksum. */
const HEADER_BYTES = 32
const MAX_PIECE_BYTES = 1024

const hex = (value: number) => value.toString(16)

/** Memory, registers, breakpoints and flash, as packets. It knows nothing of the run state. */
export class RemoteTarget {
  /** Bytes double in size when they are hex or escaped. Whole words keep accesses aligned. */
  readonly #pieceBytes: number
  readonly #readPiece: ReadPiece

  constructor(
    private readonly client: RemoteClient,
    private readonly registerNumbers: ReadonlyMap<string, number>,
    hasFalseZeros = false,
  ) {
    const read = (piece: Range) => this.#request(piece)
    this.#readPiece = hasFalseZeros ? withoutFalseZeros(client, read) : read
    const fits = Math.floor((client.packetBytes - HEADER_BYTES) / 8) * 4
    this.#pieceBytes = Math.max(4, Math.min(fits, MAX_PIECE_BYTES))
  }

  readonly read = async (address: number, len: number): Promise<Buffer> => {
    const bytes = Buffer.alloc(len)
    // A server may return less than it was asked for.
    for (let done = 0; done < len; ) {
      const piece = { address: address + done, len: Math.min(len - done, this.#pieceBytes) }
      const part = await this.#readPiece(piece)
      if (!part) throw unmapped('read', piece)
      done += part.copy(bytes, done)
    }
    return bytes
  }

  async readWord(address: number): Promise<number> {
    return (await this.read(address, 4)).readUInt32LE()
  }

  readonly write = async (address: number, bytes: Uint8Array): Promise<void> => {
    for (const [piece, data] of this.#split(address, bytes)) {
      const packet = `M${hex(piece.address)},${hex(piece.len)}:${data.toString('hex')}`
      if (!(await this.#accepts(packet))) throw unmapped('write', piece)
    }
  }

  async readRegister(name: string): Promise<number> {
    const reply = await this.client.request(`p${hex(this.registerNumbers.get(name) ?? 0)}`)
    if (isHex(reply) && reply.length === 8) return Buffer.from(reply, 'hex').readUInt32LE()
    throw this.client.unexpected(reply)
  }

  async readRegisters(): Promise<CoreRegisters> {
    const registers: Record<string, number> = {}
    for (const name of [...CORE_REGISTERS, 'msp', 'psp']) {
      if (this.registerNumbers.has(name)) registers[name] = await this.readRegister(name)
    }
    return registers as CoreRegisters
  }

  /** A hardware breakpoint, which changes no memory. False if the core has none left. */
  insertBreakpoint(address: number): Promise<boolean> {
    return this.#accepts(breakpointPacket('Z', address))
  }

  async removeBreakpoint(address: number): Promise<void> {
    if (await this.#accepts(breakpointPacket('z', address))) return
    throw new ClawError('bus_fault', `the breakpoint at ${formatAddress(address)} was not removed.`)
  }

  eraseFlash(range: Range): Promise<void> {
    const packet = `vFlashErase:${hex(range.address)},${hex(range.len)}`
    return this.#flash(packet, `erase ${formatRange(range)}`)
  }

  async writeFlash(address: number, bytes: Uint8Array): Promise<void> {
    for (const [piece, data] of this.#split(address, bytes)) {
      const packet = `vFlashWrite:${hex(piece.address)}:${data.toString('latin1')}`
      await this.#flash(packet, `program ${formatRange(piece)}`)
    }
  }

  finishFlash(): Promise<void> {
    return this.#flash('vFlashDone', 'program the flash')
  }

  async #request({ address, len }: Range): Promise<Buffer | undefined> {
    const reply = await this.client.request(`m${hex(address)},${hex(len)}`)
    if (reply === '' || isErrorReply(reply)) return undefined
    if (!isHex(reply) || reply.length > 2 * len) throw this.client.unexpected(reply)
    return Buffer.from(reply, 'hex')
  }

  async #flash(packet: string, what: string): Promise<void> {
    if (await this.#accepts(packet, FLASH_MS)) return
    const fix = "Check the chip's write protection and its power"
    throw new ClawError('bus_fault', `the GDB server could not ${what}. ${fix}.`)
  }

  async #accepts(packet: string, timeoutMs?: number): Promise<boolean> {
    const reply = await this.client.request(packet, timeoutMs)
    if (reply === 'OK' || reply === '' || isErrorReply(reply)) return reply === 'OK'
    throw this.client.unexpected(reply)
  }

  *#split(address: number, bytes: Uint8Array): Generator<[Range, Buffer]> {
    for (const piece of piecesOf({ address, len: bytes.length }, this.#pieceBytes)) {
      const offset = piece.address - address
      yield [piece, Buffer.from(bytes.subarray(offset, offset + piece.len))]
    }
  }
}

const unmapped = (verb: string, range: Range) =>
  new ClawError(
    'bus_fault',
    `cannot ${verb} ${formatRange(range)}. Nothing is mapped there, or it is protected or has no clock.`,
  )
