// Public types. They import nothing, since the published package cannot name `@claw/image`.

export interface SimulatedFault {
  /** The Configurable Fault Status Register, such as 0x8200 for a precise bus error. */
  cfsr: number
  /** For BFAR and MMFAR. */
  address?: number
  /** The faulting instruction. The default is where the core is. */
  pc?: number
  stack?: 'main' | 'process'
}

/** What `claw.twin(device)` returns for a debug target. */
export interface SimulatedTarget {
  /** Makes the core take a fault. */
  crash(fault: SimulatedFault): Promise<void>
  /** Has the firmware print over RTT. */
  print(text: string): Promise<void>
}
