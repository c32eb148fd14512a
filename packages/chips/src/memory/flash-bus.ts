import { setTimeout as sleep } from 'node:timers/promises'
import { type ChipLink, ClawError, toHex } from '@claw/core'
import { poll } from '../poll.js'
import { isUniform, same } from './bytes.js'
import { LOOSE } from './memory.js'

const WRITE_DISABLE = 0x04
const READ_STATUS = 0x05
const WRITE_ENABLE = 0x06
export const READ_JEDEC_ID = 0x9f
const RELEASE_POWER_DOWN = 0xab

const BUSY = 1 << 0
const WEL = 1 << 1
/** What a status read gives when nothing drives MISO. */
const UNDRIVEN = 0xff

/** Several times the slowest sector erase. */
export const ERASE_DEADLINE_MS = 10_000

export const WINBOND = 'ef'

/** The instructions that every SPI NOR flash has. */
export class FlashBus {
  readonly maxBytes: number

  constructor(
    private readonly link: ChipLink,
    private readonly speedHz: number,
  ) {
    this.maxBytes = link.maxBytes
  }

  /** Sends an instruction under one chip select, and returns the `len` bytes that follow it. */
  async ask(instruction: ArrayLike<number>, len = 0): Promise<Uint8Array> {
    const bytes = new Uint8Array(instruction.length + len)
    bytes.set(instruction)
    const params = { bytes, speedHz: this.speedHz, mode: 0, bits: 8 } as const
    const reply = await this.link.send({ name: 'spi.transfer', params })
    return reply.bytes.subarray(instruction.length)
  }

  /** For what a write depends on, since SPI has no acknowledgement and no checksum. */
  async askTwice(instruction: ArrayLike<number>, len: number): Promise<Uint8Array> {
    const reply = await this.ask(instruction, len)
    if (same(reply, await this.ask(instruction, len))) return reply
    throw new ClawError(
      'verify_failed',
      `the flash gave different answers to the same request. ${LOOSE}`,
    )
  }

  async status(opcode = READ_STATUS): Promise<number> {
    return (await this.ask([opcode], 1))[0] ?? UNDRIVEN
  }

  /** A register that older parts lack. They leave MISO high, which counts as 0. */
  async optionalRegister(opcode: number): Promise<number> {
    return (await this.status(opcode)) % UNDRIVEN
  }

  /** Its JEDEC id, such as `ef4016`. A flash sends none while busy, powered down or in AAI mode. */
  async wake(): Promise<string> {
    if (isUniform(await this.ask([READ_JEDEC_ID], 3))) {
      await this.ask([RELEASE_POWER_DOWN])
      await sleep(1, undefined, { signal: this.link.signal })
      if ((await this.status()) !== UNDRIVEN) await this.#waitUntilIdle(ERASE_DEADLINE_MS)
      await this.disableWrites()
    }
    const id = await this.askTwice([READ_JEDEC_ID], 3)
    if (!isUniform(id)) return toHex(id)
    throw new ClawError('no_ack', `no flash answered: its JEDEC id reads as ${toHex(id)}. ${LOOSE}`)
  }

  /** A bus with no chip on it reads as steadily as a blank chip does. */
  async checkPresent(jedecId: string): Promise<void> {
    if (toHex(await this.ask([READ_JEDEC_ID], 3)) !== jedecId) throw gone()
  }

  /** Runs a program or an erase to its end. */
  async change(instruction: ArrayLike<number>, deadlineMs: number): Promise<void> {
    await this.ask([WRITE_ENABLE])
    if (((await this.status()) & (WEL | BUSY)) !== WEL) {
      throw new ClawError('verify_failed', `the flash did not take Write Enable. ${LOOSE}`)
    }
    await this.run(instruction, deadlineMs)
  }

  /** Runs an instruction that needs no Write Enable of its own to its end. */
  async run(instruction: ArrayLike<number>, deadlineMs: number): Promise<void> {
    await this.ask(instruction)
    await this.#waitUntilIdle(deadlineMs)
  }

  /** Also ends SST's AAI mode. */
  async disableWrites(): Promise<void> {
    await this.ask([WRITE_DISABLE])
  }

  async #waitUntilIdle(deadlineMs: number): Promise<void> {
    const isIdle = async () => {
      const status = await this.status()
      if (status === UNDRIVEN) throw gone()
      return !(status & BUSY)
    }
    if (await poll(isIdle, deadlineMs, this.link.signal)) return
    throw new ClawError('timeout', `the flash was still busy after ${deadlineMs} ms. ${LOOSE}`)
  }
}

const gone = () => new ClawError('no_ack', `the flash stopped answering. ${LOOSE}`)
