import { type ChipLink, ClawError, formatHex, type I2cOperation } from '@claw/core'
import { poll } from '../poll.js'
import { partsOf, powerOfTwoIn } from './range.js'

/** A write cycle takes 5 ms, or 10 on older parts. */
const WRITE_CYCLE_DEADLINE_MS = 50
/** A tenth of a second at 100 kHz, so that a cancel is prompt. */
const LONGEST_READ = 1024

/** The operations that every 24C part has, as in "Write Operations" and "Read Operations". */
export class EepromBus {
  readonly readBytes: number

  constructor(private readonly link: ChipLink) {
    this.readBytes = powerOfTwoIn(Math.min(link.maxBytes, LONGEST_READ))
  }

  /** "Random Read": the word address, a repeated start, and bytes from there on. */
  readAt(addr: number, wordAddress: Uint8Array, len: number): Promise<Uint8Array> {
    return this.#read(addr, [{ write: wordAddress }], len)
  }

  /** "Current Address Read": it goes on from wherever the chip is, and writes no byte at all. */
  async readOn(addr: number, len: number): Promise<Uint8Array> {
    const parts = []
    for (const part of partsOf({ offset: 0, len }, this.readBytes)) {
      parts.push(await this.#read(addr, [], part.len))
    }
    return Buffer.concat(parts)
  }

  /** "Page Write", and the wait for its write cycle. */
  async write(addr: number, wordAddress: Uint8Array, bytes: Uint8Array): Promise<void> {
    const operations = [{ write: Buffer.concat([wordAddress, bytes]) }]
    await this.link.send({ name: 'i2c.transfer', params: { addr, operations } })
    if (await this.answers(addr)) return
    throw new ClawError(
      'timeout',
      `the EEPROM at ${formatHex(addr)} was still busy ${WRITE_CYCLE_DEADLINE_MS} ms after a ` +
        'write. Check its wiring and power.',
    )
  }

  /** "Acknowledge Polling": it ignores its address until a write cycle is over. */
  answers(addr: number): Promise<boolean> {
    const { send, signal } = this.link
    // By reading, since an empty write can corrupt some EEPROMs.
    const probe = { name: 'i2c.probe', params: { addr, method: 'read' } } as const
    return poll(async () => (await send(probe)).state !== 'nack', WRITE_CYCLE_DEADLINE_MS, signal)
  }

  async #read(addr: number, first: I2cOperation[], len: number): Promise<Uint8Array> {
    const operations = [...first, { read: len }]
    const { reads } = await this.link.send({ name: 'i2c.transfer', params: { addr, operations } })
    return reads[0] as Uint8Array
  }
}
