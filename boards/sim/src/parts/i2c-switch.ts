import type { I2cPart } from '../part.js'

/** A TCA9548A: one control register with a bit for each channel, and no register number. */
export class I2cSwitch implements I2cPart {
  #open = 0

  start(): boolean {
    return true
  }

  write(byte: number): boolean {
    this.#open = byte
    return true
  }

  read(): number {
    return this.#open
  }

  isOpen(channel: number): boolean {
    return (this.#open & (1 << channel)) !== 0
  }
}

/** The chips that share one address behind switches. The first whose channel is open answers. */
export class SwitchedParts implements I2cPart {
  readonly #parts: { part: I2cPart; isReached(): boolean }[] = []
  #selected?: I2cPart

  add(part: I2cPart, isReached: () => boolean): void {
    this.#parts.push({ part, isReached })
  }

  start(direction: 'read' | 'write', addr: number): boolean {
    this.#selected = this.#parts.find(({ isReached }) => isReached())?.part
    return this.#selected?.start(direction, addr) ?? false
  }

  write(byte: number): boolean {
    return this.#selected?.write(byte) ?? false
  }

  read(): number {
    return this.#selected?.read() ?? 0xff
  }

  stop(): void {
    this.#selected?.stop?.()
  }
}
