import { ClawError } from '@claw/core'
import type { I2cPart } from '../part.js'

/** Bytes in all, bytes in a page, and bytes in a word address. */
const GEOMETRY = {
  '24c01': [128, 8, 1],
  '24c02': [256, 8, 1],
  '24c04': [512, 16, 1],
  '24c08': [1024, 16, 1],
  '24c16': [2048, 16, 1],
  '24c32': [4096, 32, 2],
  '24c64': [8192, 32, 2],
  '24c128': [16_384, 64, 2],
  '24c256': [32_768, 64, 2],
  '24c512': [65_536, 128, 2],
  '24c1024': [131_072, 256, 2],
  '24cm02': [262_144, 256, 2],
} as const

export const isEeprom = (chip: string): chip is keyof typeof GEOMETRY =>
  Object.hasOwn(GEOMETRY, chip)

interface EepromOptions {
  chip?: keyof typeof GEOMETRY
  writeProtect?: boolean
  writeCycleMs?: number
}

/** An AT24C-series EEPROM, as in its datasheet's "Write Operations" and "Read Operations". */
export class Eeprom implements I2cPart {
  /** Its contents, to look at or to fill. Erased at first. */
  readonly memory: Uint8Array
  /** The 24C04 to 24C16, 24C1024 and 24CM02 take their high address bits from the I2C address. */
  readonly addressCount: number
  /** The WP pin. While it is high, a write is acknowledged as usual, and dropped. */
  writeProtect: boolean
  /** tWR, during which it NACKs its address. With Infinity, it stays busy until this is lowered. */
  writeCycleMs: number
  readonly #pageBytes: number
  readonly #addressBytes: number
  /** The page buffer, by address. Only a STOP commits it. */
  readonly #latched = new Map<number, number>()
  #pointer = 0
  #wordAddress = 0
  #addressBytesDue = 0
  #writtenAtMs?: number

  constructor({ chip = '24c32', writeProtect = false, writeCycleMs = 5 }: EepromOptions = {}) {
    if (!Object.hasOwn(GEOMETRY, chip)) {
      const known = Object.keys(GEOMETRY).join(', ')
      throw new ClawError('invalid_argument', `there is no EEPROM "${chip}". Use one of ${known}.`)
    }
    const [sizeBytes, pageBytes, addressBytes] = GEOMETRY[chip]
    this.memory = new Uint8Array(sizeBytes).fill(0xff)
    this.addressCount = Math.ceil(sizeBytes / 256 ** addressBytes)
    this.writeProtect = writeProtect
    this.writeCycleMs = writeCycleMs
    this.#pageBytes = pageBytes
    this.#addressBytes = addressBytes
  }

  start(_direction: 'read' | 'write', addr: number): boolean {
    // "Acknowledge Polling": its inputs are off while it writes.
    if (performance.now() - (this.#writtenAtMs ?? -Infinity) < this.writeCycleMs) return false
    this.#writtenAtMs = undefined
    this.#latched.clear()
    this.#wordAddress = addr % this.addressCount
    this.#addressBytesDue = this.#addressBytes
    return true
  }

  write(byte: number): boolean {
    if (this.#addressBytesDue > 0) {
      this.#wordAddress = (this.#wordAddress << 8) | byte
      if (--this.#addressBytesDue === 0) this.#pointer = this.#wordAddress % this.memory.length
      return true
    }
    this.#latched.set(this.#pointer, byte)
    // "Page Write": only the low address bits count up, so a long write wraps within its page.
    const inPage = this.#pageBytes - 1
    this.#pointer = (this.#pointer & ~inPage) | ((this.#pointer + 1) & inPage)
    return true
  }

  /** "Sequential Read": it runs on across pages, and from the last byte to the first. */
  read(): number {
    const byte = this.memory[this.#pointer] ?? 0xff
    this.#pointer = (this.#pointer + 1) % this.memory.length
    return byte
  }

  stop(): void {
    if (this.#latched.size > 0 && !this.writeProtect) {
      for (const [address, byte] of this.#latched) this.memory[address] = byte
      this.#writtenAtMs = performance.now()
    }
    this.#latched.clear()
  }
}
