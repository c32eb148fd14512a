import type { ReadMemory } from '../memory.js'
import { SCB } from './architecture.js'

export interface FaultStatus {
  /** False on Armv6-M and Armv8-M Baseline, which have none of the status registers. */
  recordsCause: boolean
  /** Exception frames start on 8-byte boundaries. */
  alignsStack: boolean
  cfsr: number
  hfsr: number
  mmfar: number
  bfar: number
}

type Cause = readonly [bit: number, flag: string, meaning: string]

const STACK_HINT = 'so the stack has probably overflowed'

const CFSR_CAUSES: readonly Cause[] = [
  [0, 'IACCVIOL', 'instruction fetch from memory that is not executable'],
  [1, 'DACCVIOL', 'data access violation: the MPU forbids this read or write'],
  [3, 'MUNSTKERR', 'MPU violation on return from an exception, so the stack is corrupt'],
  [4, 'MSTKERR', `MPU violation while stacking for an exception, ${STACK_HINT}`],
  [5, 'MLSPERR', 'MPU violation while saving the floating-point state'],
  [8, 'IBUSERR', 'bus error on an instruction fetch'],
  [9, 'PRECISERR', 'precise bus error on a data read or write'],
  [10, 'IMPRECISERR', 'imprecise bus error on a write, some instructions before this one'],
  [11, 'UNSTKERR', 'bus error on return from an exception, so the stack is corrupt'],
  [12, 'STKERR', `bus error while stacking for an exception, ${STACK_HINT}`],
  [13, 'LSPERR', 'bus error while saving the floating-point state'],
  [16, 'UNDEFINSTR', 'undefined instruction'],
  [17, 'INVSTATE', 'invalid state: a jump to an address with the Thumb bit clear'],
  [18, 'INVPC', 'invalid EXC_RETURN value on return from an exception'],
  [19, 'NOCP', 'floating-point or coprocessor instruction, but the FPU is disabled or absent'],
  [20, 'STKOF', 'stack overflow past the stack limit register'],
  [24, 'UNALIGNED', 'unaligned memory access'],
  [25, 'DIVBYZERO', 'division by zero'],
]

const HFSR_CAUSES: readonly Cause[] = [
  [1, 'VECTTBL', 'bus error while reading the vector table'],
  [31, 'DEBUGEVT', 'breakpoint instruction with no debugger attached'],
]

const [MMARVALID, BFARVALID, FORCED, STKALIGN] = [7, 15, 30, 9]
const STACKING_FLAGS = ['MSTKERR', 'STKERR', 'STKOF']
const BASELINE_ARCHITECTURE = 0xc

const isSet = (register: number, bit: number) => ((register >>> bit) & 1) === 1

export async function readFaultStatus(read: ReadMemory): Promise<FaultStatus> {
  const word = async (address: number) => (await read(address, 4)).readUInt32LE()
  const recordsCause = (((await word(SCB.CPUID)) >>> 16) & 0xf) !== BASELINE_ARCHITECTURE
  const recorded = (address: number) => (recordsCause ? word(address) : 0)
  return {
    recordsCause,
    alignsStack: isSet(await word(SCB.CCR), STKALIGN),
    cfsr: await recorded(SCB.CFSR),
    hfsr: await recorded(SCB.HFSR),
    mmfar: await recorded(SCB.MMFAR),
    bfar: await recorded(SCB.BFAR),
  }
}

export interface Diagnosis {
  cause: string
  flags: string[]
  /** The data address that could not be accessed. */
  address?: number
  /** The core could not save its registers, so what is on the stack means nothing. */
  lostFrame: boolean
}

/** The status bits stay set until firmware clears them, so there may be several causes. */
export function diagnose({ recordsCause, cfsr, hfsr, mmfar, bfar }: FaultStatus): Diagnosis {
  const causes = [
    ...CFSR_CAUSES.filter(([bit]) => isSet(cfsr, bit)),
    ...HFSR_CAUSES.filter(([bit]) => isSet(hfsr, bit)),
  ]
  const flags = causes.map(([, flag]) => flag)
  let unknown = 'the fault status registers are clear, perhaps because the handler cleared them'
  if (isSet(hfsr, FORCED))
    unknown = 'an SVC with interrupts masked, or a fault whose flag was cleared'
  if (!recordsCause) unknown = 'this core does not record the cause of a fault'
  const busAddress = isSet(cfsr, BFARVALID) ? bfar : undefined
  return {
    cause: causes.map(([, flag, meaning]) => `${meaning} (${flag})`).join('; ') || unknown,
    flags,
    address: isSet(cfsr, MMARVALID) ? mmfar : busAddress,
    lostFrame: flags.some((flag) => STACKING_FLAGS.includes(flag)),
  }
}
