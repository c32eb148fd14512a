import type { Level } from '@claw/core'
import type { I2cPart, SpiPart } from '@claw/sim'

const [IRQ_FALLING, IRQ_RISING] = [4, 8]
const SYSTEM_HZ = 125_000_000
const RP2350_PADS_BANK0_GPIO0 = 0x40038004
const [PADS_IE, PADS_OTHER_BITS] = [0x40, 0x16]

/** What MicroPython calls each board, in `sys.implementation._machine`. */
const BOARDS = {
  pico: 'Raspberry Pi Pico with RP2040',
  'pico-w': 'Raspberry Pi Pico W with RP2040',
  'pico-2': 'Raspberry Pi Pico2 with RP2350',
}

type Mode = 'in' | 'out' | 'open-drain' | 'adc' | 'pwm'
type Pull = 'up' | 'down' | null

/** What is wired to the board. The parts are the simulator's, or any with their methods. */
export interface Wiring {
  /** By default a Pico. A Pico 2's inputs have erratum RP2350-E9. */
  board?: keyof typeof BOARDS
  /** Chips by address. */
  i2c?: Record<number, I2cPart>
  spi?: SpiPart
  /** SDA and SCL, by default 4 and 5. A transfer on other pins finds nothing. */
  i2cPins?: number[]
  /** SCK, MOSI, MISO and CS, by default 18, 19, 16 and 17. */
  spiPins?: number[]
}

/** An RP2040's pad comes out of reset with its pull-down on. */
const resetPads = () =>
  Array.from({ length: 30 }, () => ({
    mode: 'in' as Mode,
    pull: 'down' as Pull,
    latch: 0 as Level,
  }))

/** The chip and its wiring, as the stand-in `machine` module and a test each see them. */
export class Rp2040 {
  pads = resetPads()
  /** Volts on GP26 to GP28. */
  readonly volts = new Map<number, number>()
  /** The STARTs and STOPs on the I2C bus. */
  readonly conditions: ('start' | 'stop')[] = []
  /** Edges that the interpreter has yet to hear of. */
  readonly interrupts: [pin: number, flags: number][] = []
  readonly watched = new Set<number>()
  readonly #outside = new Map<number, Level>()
  readonly #duties = new Map<number, number>()
  /** Pins that E9 holds high, and pins whose input is disabled. */
  readonly #leaking = new Set<number>()
  readonly #disabled = new Set<number>()
  #wired = false
  #addressed = false
  #part?: I2cPart

  constructor(private readonly wiring: Wiring) {}

  reset(): void {
    this.pads = resetPads()
    this.watched.clear()
    this.#disabled.clear()
    this.interrupts.length = 0
  }

  /** Holds a pin at a level from outside, or lets it go. */
  drive(pin: number, level: Level | undefined): void {
    this.#change(pin, () => {
      const leaks = this.wiring.board === 'pico-2' && level === undefined && this.readPin(pin) === 1
      if (leaks) this.#leaking.add(pin)
      else this.#leaking.delete(pin)
      if (level === undefined) this.#outside.delete(pin)
      else this.#outside.set(pin, level)
    })
  }

  #change(pin: number, act: () => void): void {
    const before = this.readPin(pin)
    act()
    if (!this.watched.has(pin) || this.readPin(pin) === before) return
    this.interrupts.push([pin, before ? IRQ_FALLING : IRQ_RISING])
  }

  /** The part of the time that a pin is high. */
  duty(pin: number): number {
    return this.pads[pin].mode === 'pwm' ? (this.#duties.get(pin % 16) ?? 0) : this.readPin(pin)
  }

  // The rest answers machine.py, as ports/rp2 and extmod of MicroPython do.

  describe(): string {
    return BOARDS[this.wiring.board ?? 'pico']
  }

  readRegister(address: number): number {
    return PADS_OTHER_BITS | (this.#disabled.has(this.#padAt(address)) ? 0 : PADS_IE)
  }

  writeRegister(address: number, value: number): void {
    const pin = this.#padAt(address)
    if ((value & ~PADS_IE) !== PADS_OTHER_BITS) throw new Error('only IE is modelled')
    this.#change(pin, () => {
      if (value & PADS_IE) return void this.#disabled.delete(pin)
      this.#disabled.add(pin)
      if (this.pads[pin].pull === 'down') this.#leaking.delete(pin)
    })
  }

  #padAt(address: number): number {
    const pin = (address - RP2350_PADS_BANK0_GPIO0) / 4
    if (this.wiring.board !== 'pico-2' || !this.pads[pin]) throw new Error('no such register')
    return pin
  }

  readPin(pin: number): Level {
    if (this.#disabled.has(pin)) return 0
    const { mode, pull, latch } = this.pads[pin]
    if (mode === 'pwm') return this.duty(pin) > 0.5 ? 1 : 0
    if (mode === 'out') return latch
    if (mode === 'adc' || (mode === 'open-drain' && latch === 0)) return 0
    return this.#outside.get(pin) ?? (pull === 'up' || this.#leaking.has(pin) ? 1 : 0)
  }

  /** The pull is set even if none is given. */
  initPin(pin: number, mode: Mode | null, pull: Pull, value: Level | null): void {
    const pad = this.pads[pin]
    this.pads[pin] = { mode: mode ?? pad.mode, pull, latch: value ?? pad.latch }
  }

  watchPin(pin: number): void {
    this.watched.add(pin)
  }

  convert(pin: number): number {
    const raw = Math.round(((this.volts.get(pin) ?? 0) / 3.3) * 4095)
    return (raw << 4) | (raw >> 8)
  }

  startPwm(pin: number, hz: number, duty: number): [hz: number, duty: number] {
    if (hz < 8) throw new Error('freq too small')
    const cycles = Math.round(SYSTEM_HZ / hz)
    const steps = Math.min(cycles, 65_535)
    const high = Math.round((duty / 65_535) * steps) / steps
    this.pads[pin].mode = 'pwm'
    this.#duties.set(pin % 16, high)
    return [Math.round(SYSTEM_HZ / cycles), Math.round(high * 65_535)]
  }

  startI2c(sda: number, scl: number): void {
    if (this.#outside.get(scl) === 0) throw new Error('ETIMEDOUT')
    this.#wired = String([sda, scl]) === String(this.wiring.i2cPins ?? [4, 5])
    this.#addressed = false
    this.conditions.push('start')
  }

  stopI2c(): void {
    this.#part?.stop?.()
    this.#part = undefined
    this.conditions.push('stop')
  }

  /** Returns the number of bytes that were acknowledged, and stops at the first that was not. */
  writeI2c(hex: string): number {
    const bytes = Buffer.from(hex, 'hex')
    const refused = bytes.findIndex(
      (byte) => !(this.#addressed ? this.#part?.write(byte) : this.#select(byte)),
    )
    return refused < 0 ? bytes.length : refused
  }

  readI2c(count: number): string {
    return Buffer.from(Array.from({ length: count }, () => this.#part?.read() ?? 0xff)).toString(
      'hex',
    )
  }

  initSpi([sck, mosi, miso]: number[], mode: number): void {
    Object.assign(this.pads[sck], { mode: 'out', latch: mode >> 1 })
    this.pads[mosi].mode = 'out'
    this.pads[miso].mode = 'in'
  }

  transferSpi(pins: number[], mode: 0 | 1 | 2 | 3, speedHz: number, hex: string): string {
    const [sck, mosi, miso, cs] = this.wiring.spiPins ?? [18, 19, 16, 17]
    const sent = new Uint8Array(Buffer.from(hex, 'hex'))
    const received = Buffer.alloc(sent.length, 0xff)
    const selected = this.pads[cs].mode === 'out' && this.pads[cs].latch === 0
    if (this.wiring.spi && selected && String(pins) === String([sck, mosi, miso])) {
      received.set(this.wiring.spi.transfer(sent, { mode, speedHz }).subarray(0, sent.length))
    }
    return received.toString('hex')
  }

  #select(byte: number): boolean {
    const addr = byte >> 1
    const fitted = Object.entries(this.#wired ? (this.wiring.i2c ?? {}) : {})
    this.#addressed = true
    this.#part = fitted.find(
      ([at, part]) => addr >= Number(at) && addr < Number(at) + (part.addressCount ?? 1),
    )?.[1]
    return this.#part?.start(byte & 1 ? 'read' : 'write', addr) ?? false
  }
}
