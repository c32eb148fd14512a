// Addresses and layouts from the Armv7-M and Armv8-M Architecture Reference Manuals.
import { overlaps, type Range } from '../memory.js'

/** In the order of GDB's m-profile feature. */
export const CORE_REGISTERS = [
  ...Array.from({ length: 13 }, (_, number) => `r${number}`),
  ...['sp', 'lr', 'pc', 'xpsr'],
]

/** The System Control Block. */
export const SCB = {
  CPUID: 0xe000_ed00,
  ICSR: 0xe000_ed04,
  VTOR: 0xe000_ed08,
  CCR: 0xe000_ed14,
  CFSR: 0xe000_ed28,
  HFSR: 0xe000_ed2c,
  MMFAR: 0xe000_ed34,
  BFAR: 0xe000_ed38,
} as const

export const FAULT_EXCEPTIONS: Readonly<Record<number, string>> = {
  3: 'HardFault',
  4: 'MemManage',
  5: 'BusFault',
  6: 'UsageFault',
  7: 'SecureFault',
}

const OTHER_EXCEPTIONS: Readonly<Record<number, string>> = {
  2: 'NMI',
  11: 'SVCall',
  12: 'DebugMonitor',
  14: 'PendSV',
  15: 'SysTick',
}
const FIRST_IRQ = 16

/** The active exception's number, from xPSR or ICSR. It is 0 in thread mode. */
export const exceptionOf = (register: number) => register & 0x1ff

export const exceptionName = (number: number) =>
  FAULT_EXCEPTIONS[number] ??
  OTHER_EXCEPTIONS[number] ??
  (number >= FIRST_IRQ ? `IRQ ${number - FIRST_IRQ}` : `exception ${number}`)

/** A code address without its Thumb bit. */
export const codeAddress = (pointer: number) => (pointer & ~1) >>> 0

const DEVICE_REGIONS: Range[] = [
  { address: 0x4000_0000, len: 0x2000_0000 },
  { address: 0xa000_0000, len: 0x6000_0000 },
]

/** Whether it reaches peripheral or system registers, where even a read can change something. */
export const isDeviceMemory = (range: Range) =>
  DEVICE_REGIONS.some((region) => overlaps(region, range))
