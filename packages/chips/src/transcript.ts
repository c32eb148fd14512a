import { type ChipLink, type Command, formatHex, type Send, toHex } from '@claw/core'

/** Notes what a chip answers through `link`, to explain a result afterwards. */
export class Transcript {
  readonly link: ChipLink
  readonly #reads: Uint8Array[] = []
  readonly #registers = new Map<number, string>()

  constructor(link: ChipLink) {
    const send: Send = async (command, signal) => {
      const response = await link.send(command, signal)
      if (response && 'reads' in response) this.#note(command, response.reads as Uint8Array[])
      return response
    }
    this.link = { ...link, send }
  }

  /** A data line that is held low acknowledges everything, and reads as zeros. */
  get isAllZeros(): boolean {
    return this.#reads.length > 0 && this.#reads.every((bytes) => !bytes.some(Boolean))
  }

  /** `register 0x75 is 0x98`, for each register that was read alone. */
  get registers(): string {
    const describe = ([register, hex]: [number, string]) =>
      `register ${formatHex(register)} is 0x${hex.toUpperCase()}`
    return Array.from(this.#registers, describe).join(', ')
  }

  #note(command: Command, reads: Uint8Array[]): void {
    this.#reads.push(...reads)
    const [first] = command.name === 'i2c.transfer' ? command.params.operations : []
    const [register, more] = first && 'write' in first ? first.write : []
    const [bytes] = reads
    if (register !== undefined && more === undefined && bytes && bytes.length <= 2) {
      this.#registers.set(register, toHex(bytes))
    }
  }
}
