import { CORE_REGISTERS, codeAddress, SCB } from '../cortex-m/architecture.js'
import { contains, endOf, type FlashRegion, type Range } from '../memory.js'
import type { Program } from '../program/program.js'
import { RTT_SYMBOL } from '../rtt.js'
import type { SimulatedFault } from './controls.js'
import { SparseMemory } from './memory.js'
import { RttFirmware } from './rtt-firmware.js'

const KIB = 1024
const FLASH = { address: 0x0800_0000, len: 2048 * KIB, blockBytes: 4 * KIB }
const OTP = { address: 0x1fff_7800, len: 512, blockBytes: 32 }
const RAM = { address: 0x2000_0000, len: 512 * KIB }
const PERIPHERALS = { address: 0x4000_0000, len: 0x2000_0000 }
const SYSTEM = { address: 0xe000_0000, len: 0x10_0000 }
const CORTEX_M4 = 0x410f_c241
const [THUMB, STKALIGN, FORCED] = [1 << 24, 1 << 9, 1 << 30]
const [HARD_FAULT, FRAME_BYTES] = [3, 32]
const EXC_RETURN = { main: 0xffff_fff9, process: 0xffff_fffd }
/** Where the process stack is, below the main one. */
const PROCESS_STACK_OFFSET = 2 * KIB

export const SIMULATED_REGISTERS = [...CORE_REGISTERS, 'msp', 'psp']

/** A Cortex-M4's memory and registers. It executes no instructions. */
export class SimulatedChip {
  isRunning = true
  registers: Record<string, number> = {}
  readonly breakpoints = new Set<number>()
  readonly flash: FlashRegion[]
  readonly memory: SparseMemory
  readonly rtt?: RttFirmware
  readonly #vectorTable: number

  /** With a program, its flash is where the program needs it, and holds the program. */
  constructor(program?: Program, rtt: boolean | number = false) {
    this.#vectorTable = program?.segments[0]?.address ?? FLASH.address
    this.flash = [{ ...FLASH, address: (this.#vectorTable & 0xff00_0000) >>> 0 }, OTP]
    this.memory = new SparseMemory(this.flash)
    for (const { address, bytes } of program?.segments ?? []) this.memory.write(address, bytes)
    const symbol = program?.symbols.all.find(({ name }) => name === RTT_SYMBOL)
    const block = rtt === true ? (symbol?.address ?? RAM.address) : rtt
    if (block !== false) this.rtt = new RttFirmware(this.memory, block, endOf(RAM))
    this.reset()
  }

  get faultHandlers(): number[] {
    return [3, 4, 5, 6].map((exception) => codeAddress(this.#vector(exception)))
  }

  isMapped(range: Range): boolean {
    return [...this.flash, RAM, PERIPHERALS, SYSTEM].some(
      (area) => contains(area, range.address) && endOf(range) <= endOf(area),
    )
  }

  isFlash(address: number): boolean {
    return this.flash.some((region) => contains(region, address))
  }

  reset(): void {
    const { memory } = this
    memory.fill({ address: SCB.CPUID, len: SCB.BFAR + 4 - SCB.CPUID }, 0)
    memory.writeWords(SCB.CPUID, CORTEX_M4, 0, this.#vectorTable)
    memory.writeWords(SCB.CCR, STKALIGN)
    const sp = this.#isBlank ? endOf(RAM) - 4 * KIB : this.#vector(0)
    this.registers = { sp, msp: sp, lr: 0xffff_ffff, pc: this.#handler(1), xpsr: THUMB }
    this.rtt?.start()
  }

  /** Enters the HardFault handler, as the core does for a fault whose own handler is disabled. */
  crash({ cfsr, address = 0, pc, stack = 'main' }: SimulatedFault): void {
    const { memory, registers } = this
    const { msp = 0, lr = 0 } = registers
    const frame = msp - FRAME_BYTES - (stack === 'process' ? PROCESS_STACK_OFFSET : 0)
    memory.writeWords(frame, 0, 0, 0, 0, 0, lr, pc ?? registers.pc ?? 0, THUMB)
    memory.writeWords(SCB.CFSR, cfsr, FORCED, 0, address, address)
    memory.writeWords(SCB.ICSR, HARD_FAULT)
    Object.assign(registers, stack === 'process' ? { psp: frame } : { sp: frame, msp: frame }, {
      lr: EXC_RETURN[stack],
      pc: this.#handler(HARD_FAULT),
      xpsr: THUMB | HARD_FAULT,
    })
  }

  get #isBlank(): boolean {
    return this.#vector(1) === 0xffff_ffff
  }

  #vector(exception: number): number {
    return this.memory.readWord(this.#vectorTable + 4 * exception)
  }

  /** With blank flash a real core locks up. This one idles at the start of the flash. */
  #handler(exception: number): number {
    return this.#isBlank ? this.#vectorTable : codeAddress(this.#vector(exception))
  }
}
