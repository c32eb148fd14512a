import { type CapabilityDefinition, ClawError, type Commands, type Target } from '@claw/core'
import { ADDRESS_SPACE, endOf, type FlashRegion, formatAddress, type Range } from './memory.js'

export type RunState = 'running' | 'halted'

/** The core's registers by their lower-case names. A server may lack `msp` and `psp`. */
export type CoreRegisters = Record<'sp' | 'lr' | 'pc' | 'xpsr', number> & Record<string, number>

export interface DebugLimits {
  /** The most that one read or write carries. */
  readonly maxBytes: number
  /** The absolute path of the program's ELF file. */
  readonly elf?: string
  /** The programs to try as GDB, in order. */
  readonly gdb: readonly string[]
}

type Nothing = Record<string, never>

declare module '@claw/core' {
  interface Capabilities {
    readonly debug?: DebugLimits
  }

  interface Commands {
    /** `flash` is empty if the server has no map. `epoch` changes when the program may have. */
    'debug.describe': {
      params: Nothing
      response: { server: string; flash: FlashRegion[]; epoch: string }
    }
    /**
     * Leaves the core as it is. A running core has `registers` only if it is in a fault handler,
     * or if the server has to pause it for any read. `caught` means that the server stopped at a
     * fault and unwound it, so `pc` is the faulting instruction.
     */
    'debug.look': {
      params: Nothing
      response: { state: RunState; registers?: CoreRegisters; caught?: boolean }
    }
    /** Leaves the core running or halted. An unmapped address is `bus_fault`. */
    'debug.read': { params: Range; response: { bytes: Uint8Array } }
    /** Leaves the core running or halted. It refuses flash memory. */
    'debug.write': { params: { address: number; bytes: Uint8Array }; response: Nothing }
    'debug.halt': { params: Nothing; response: Nothing }
    /** Halts the core and runs one instruction. */
    'debug.step': { params: Nothing; response: Nothing }
    /**
     * Lets the core run, from reset if asked, until a breakpoint. `catchFaults` adds breakpoints
     * on the fault handlers while the core has some to spare. All stay until `debug.clear`.
     */
    'debug.run': {
      params: { reset?: boolean; breakpoints?: number[]; catchFaults?: boolean }
      response: Nothing
    }
    /** Passive. Resolves when the core is halted, or when the time is up. */
    'debug.wait': { params: { timeoutMs: number }; response: { state: RunState } }
    /** Removes the breakpoints of `debug.run`. */
    'debug.clear': { params: Nothing; response: Nothing }
    /** Halts the core and erases these whole blocks. It then stays halted until `debug.run`. */
    'debug.flash_begin': { params: { ranges: Range[] }; response: Nothing }
    /** Comes in ascending order. The server may hold the bytes back until `debug.flash_end`. */
    'debug.flash_write': { params: { address: number; bytes: Uint8Array }; response: Nothing }
    /** Finishes programming, and resets the core without running it. */
    'debug.flash_end': { params: Nothing; response: Nothing }
  }
}

/** The policy target of a range, which must be inside the 32-bit address space. */
export function memoryTarget(range: Range): Target {
  const { address, len } = range
  const isWhole = Number.isInteger(address) && Number.isInteger(len)
  if (isWhole && address >= 0 && len > 0 && endOf(range) <= ADDRESS_SPACE) {
    return { memory: [address, endOf(range) - 1] }
  }
  throw new ClawError(
    'invalid_argument',
    `${len} bytes at ${isWhole ? formatAddress(address) : address} do not fit the 32-bit address space.`,
  )
}

const reads = { inspect: () => ({ effect: 'read' }) as const }
/** Halting and resetting reach no memory, so a rule with `memory` does not apply to them. */
const controls = { inspect: () => ({ effect: 'write' }) as const }
const writesMemory = {
  inspect({ address, bytes }: Commands['debug.write']['params']) {
    const len = bytes instanceof Uint8Array ? bytes.length : 0
    return { effect: 'write', targets: [memoryTarget({ address, len })] } as const
  },
}

export const debugCapability: CapabilityDefinition = {
  name: 'debug',
  commands: {
    describe: reads,
    look: reads,
    read: { inspect: (range: Range) => ({ effect: 'read', targets: [memoryTarget(range)] }) },
    write: writesMemory,
    halt: controls,
    step: controls,
    run: controls,
    wait: { inspect: () => ({ effect: 'read', passive: true }) },
    // It only undoes `debug.run`, so a policy that was tightened meanwhile must not refuse it.
    clear: { inspect: () => ({ effect: 'read', tidies: true }) },
    flash_begin: {
      inspect: ({ ranges }: Commands['debug.flash_begin']['params']) => ({
        effect: 'write',
        // The empty target is the core, which is halted and reset.
        targets: [{}, ...ranges.map(memoryTarget)],
      }),
    },
    flash_write: writesMemory,
    flash_end: controls,
  },
  ruleKeys: { memory: { describe: (address) => `to memory at ${formatAddress(Number(address))}` } },
  describe: ({ maxBytes }: DebugLimits) => ({ max_bytes: maxBytes }),
}
