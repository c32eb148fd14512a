import type { CoreRegisters } from '../capability.js'
import type { ReadMemory } from '../memory.js'
import { exceptionOf, isDeviceMemory } from './architecture.js'

/** How much a fault handler may have pushed before claw looks. */
const SEARCH_BYTES = 1024
const STACKED = ['r0', 'r1', 'r2', 'r3', 'r12', 'lr', 'pc', 'xpsr'] as const
const FRAME_BYTES = 4 * STACKED.length
const FPU_FRAME_BYTES = 72

// Bits of EXC_RETURN.
const [PROCESS_STACK, THREAD_MODE, NO_FPU_FRAME] = [1 << 2, 1 << 3, 1 << 4]
// Bits of a stacked xPSR.
const [REALIGNED, THUMB, RESERVED] = [1 << 9, 1 << 24, 0x00d0_0000]

/** Armv7-M's six values, and Armv8-M's whose frame holds only the usual registers. */
const isExcReturn = (value: number) =>
  value >>> 7 === 0x1ff_ffff && (value & 0x22) === 0x20 && (value & 0xc) !== PROCESS_STACK

export interface FrameHints {
  alignsStack: boolean
  /** The fault was a jump with the Thumb bit clear. */
  leftThumb?: boolean
  /** The handler has not run an instruction yet, so the frame is at the stack pointer. */
  isAtEntry: boolean
}

export type FrameSearch =
  | { stack: 'main' | 'process'; registers: CoreRegisters }
  | { stack?: 'main' | 'process'; registers?: undefined; problem: string }

/** Reads words up to the end of RAM, which is often just above the stack. */
async function readStack(read: ReadMemory, sp: number): Promise<number[]> {
  const words: number[] = []
  for (let len = 256; len >= 4 && 4 * words.length < SEARCH_BYTES; ) {
    const address = sp + 4 * words.length
    const bytes = isDeviceMemory({ address, len })
      ? undefined
      : await read(address, len).catch((error) => {
          if (error.code !== 'bus_fault' && error.code !== 'denied') throw error
        })
    if (bytes) words.push(...wordsOf(bytes))
    else len /= 4
  }
  return words
}

const wordsOf = (bytes: Buffer) =>
  Array.from({ length: bytes.length / 4 }, (_, index) => bytes.readUInt32LE(4 * index))

function looksLikeFrame(words: number[], excReturn: number, { leftThumb }: FrameHints): boolean {
  const [lr = 0, pc = 1, xpsr] = words.slice(5)
  if (xpsr === undefined || xpsr & RESERVED || pc & 1) return false
  if ((exceptionOf(xpsr) === 0) !== Boolean(excReturn & THREAD_MODE)) return false
  // With the Thumb bit clear, xPSR looks like any zero, so the return address must convince.
  return xpsr & THUMB ? leftThumb !== true : leftThumb !== false && (lr & 1) === 1 && lr > 0xff
}

/** The registers as they were before the exception. r4 to r11 are as the handler has left them. */
function unstack(core: CoreRegisters, at: number, words: number[], excReturn: number) {
  const stacked = Object.fromEntries(STACKED.map((name, index) => [name, words[index] ?? 0]))
  const padding = (stacked.xpsr ?? 0) & REALIGNED ? 4 : 0
  const sp = at + FRAME_BYTES + (excReturn & NO_FPU_FRAME ? 0 : FPU_FRAME_BYTES) + padding
  return { ...core, ...stacked, sp } as CoreRegisters
}

/** Finds what the core saved when it entered the handler that it is now in. */
export async function findExceptionFrame(
  core: CoreRegisters,
  read: ReadMemory,
  hints: FrameHints,
): Promise<FrameSearch> {
  const stack = await readStack(read, core.sp)
  // A handler that calls a function has pushed EXC_RETURN first.
  const savedAt = isExcReturn(core.lr) ? -1 : stack.findIndex(isExcReturn)
  const excReturn = stack[savedAt] ?? core.lr
  if (!isExcReturn(excReturn)) return { problem: 'the handler has not kept EXC_RETURN' }

  if (excReturn & PROCESS_STACK) {
    const { psp } = core
    if (!psp || isDeviceMemory({ address: psp, len: FRAME_BYTES })) {
      const why = psp ? 'psp does not point to RAM' : 'this GDB server does not report psp'
      return { stack: 'process', problem: `it is on the process stack, and ${why}` }
    }
    const words = wordsOf(await read(psp, FRAME_BYTES))
    return { stack: 'process', registers: unstack(core, psp, words, excReturn) }
  }

  for (let index = savedAt + 1; index + STACKED.length <= stack.length; index++) {
    const at = core.sp + 4 * index
    const words = stack.slice(index, index + STACKED.length)
    const fits = !(hints.alignsStack && at % 8) && looksLikeFrame(words, excReturn, hints)
    if (fits || hints.isAtEntry) {
      return { stack: 'main', registers: unstack(core, at, words, excReturn) }
    }
  }
  return { stack: 'main', problem: 'no exception frame was found on the main stack' }
}
