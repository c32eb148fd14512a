import { endOf, type Range } from '../memory.js'
import { answerDocument, describeCore } from '../program/read-only-stub.js'
import { frame, PacketReader, toHexText, wordToHex } from '../remote/packet.js'
import { SIMULATED_REGISTERS, type SimulatedChip } from './chip.js'

const FEATURES = 'PacketSize=1000;qXfer:memory-map:read+;qXfer:features:read+'
const MAX_BREAKPOINTS = 6
const THUMB_BYTES = 2

/** The first two hex numbers of a packet, after its command. */
function rangeIn(text: string): Range {
  const [address = 0, len = 0] = text.split(/[,:]/, 2).map((hex) => Number.parseInt(hex, 16))
  return { address, len }
}

/** The GDB server of a simulated chip, for one connection. It answers as OpenOCD does. */
export class SimulatedStub {
  readonly #reader = new PacketReader()

  constructor(
    private readonly chip: SimulatedChip,
    private readonly send: (text: string) => void,
  ) {}

  receive(bytes: Buffer): void {
    for (const event of this.#reader.push(bytes)) {
      if (event.kind === 'interrupt' && this.chip.isRunning) this.#stop('T02')
      if (event.kind !== 'packet') continue
      this.send('+')
      if (this.chip.isRunning) this.chip.rtt?.run()
      const reply = this.answer(event.payload)
      if (reply !== undefined) this.send(frame(reply))
    }
  }

  stopAtBreakpoint(): void {
    const { isRunning, breakpoints, registers } = this.chip
    if (isRunning && breakpoints.has(registers.pc ?? 0)) this.#stop('T05')
  }

  #stop(reply: string): void {
    this.chip.isRunning = false
    this.send(frame(reply))
  }

  /** Returns undefined for a packet that has no reply yet. */
  answer(packet: string): string | undefined {
    const { chip } = this
    const [, command = '', rest = ''] = /^(q\w+|v\w+|[Zz]1|.)[,:]?(.*)$/s.exec(packet) ?? []
    const range = rangeIn(rest)
    const data = rest.slice(rest.indexOf(':') + 1)
    switch (command) {
      case 'qSupported':
        return FEATURES
      case 'qXfer':
        return answerDocument(this.#document(rest), rest)
      case 'qRcmd':
        return this.#monitor(Buffer.from(rest, 'hex').toString())
      case '?':
        return chip.isRunning ? 'S00' : 'S05'
      case 'p':
        return wordToHex(chip.registers[SIMULATED_REGISTERS[range.address] ?? ''] ?? 0)
      case 'm':
        return chip.isMapped(range)
          ? chip.memory.read(range.address, range.len).toString('hex')
          : 'E0E'
      case 'M':
        if (!chip.isMapped(range) || chip.isFlash(range.address)) return 'E0E'
        chip.memory.write(range.address, Buffer.from(data, 'hex'))
        return 'OK'
      case 'Z1':
        if (chip.breakpoints.size === MAX_BREAKPOINTS) return 'E0E'
        chip.breakpoints.add(range.address)
        return 'OK'
      case 'z1':
        chip.breakpoints.delete(range.address)
        return 'OK'
      case 's':
        chip.registers.pc = (chip.registers.pc ?? 0) + THUMB_BYTES
        return 'T05'
      case 'c':
        return this.#resume()
      case 'vFlashErase':
        if (!chip.isFlash(range.address) || !chip.isFlash(endOf(range) - 1)) return 'E05'
        chip.memory.fill(range, 0xff)
        return 'OK'
      case 'vFlashWrite':
        return this.#program(range.address, Buffer.from(data, 'latin1'))
      case 'vFlashDone':
        return 'OK'
      default:
        return ''
    }
  }

  #document(request: string): string {
    if (request.startsWith('features')) return describeCore(SIMULATED_REGISTERS)
    const regions = this.chip.flash.map(
      ({ address, len, blockBytes }) =>
        `<memory type="flash" start="${address}" length="${len}"><property name="blocksize">${blockBytes}</property></memory>`,
    )
    return `<memory-map>${regions.join('')}</memory-map>`
  }

  #monitor(command: string): string {
    if (command === 'version') return toHexText('claw simulator')
    if (command !== 'reset halt') return ''
    this.chip.reset()
    return 'OK'
  }

  /** With no code to run, it arrives at once at the first breakpoint that is no fault handler. */
  #resume(): string | undefined {
    const { chip } = this
    const goal = [...chip.breakpoints].find((address) => !chip.faultHandlers.includes(address))
    chip.isRunning = goal === undefined
    if (goal === undefined) return undefined
    chip.registers.pc = goal
    return 'T05'
  }

  /** As in real flash, programming can only clear bits. */
  #program(address: number, bytes: Buffer): string {
    const stored = this.chip.memory.read(address, bytes.length)
    this.chip.memory.write(
      address,
      bytes.map((byte, index) => byte & (stored[index] ?? 0)),
    )
    return 'OK'
  }
}
