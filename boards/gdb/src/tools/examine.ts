import { ClawError } from '@claw/core'
import type { CoreRegisters, RunState } from '../capability.js'
import {
  codeAddress,
  exceptionName,
  exceptionOf,
  FAULT_EXCEPTIONS,
  SCB,
} from '../cortex-m/architecture.js'
import { findExceptionFrame } from '../cortex-m/exception-frame.js'
import { diagnose, readFaultStatus } from '../cortex-m/fault-status.js'
import type { Frame } from '../program/debug-info.js'
import { trace } from './backtrace.js'
import type { Target } from './target.js'

/** Where the program counter reads while the core is locked up: on Armv7-M, and on Armv8-M. */
const LOCKUP_PCS = [0xffff_fffe, 0xefff_fffe]

export interface Fault {
  exception: string
  cause: string
  address?: number
  pc?: number
  symbol?: string
  file?: string
  line?: number
  stack?: 'main' | 'process'
  cfsr?: number
  hfsr?: number
}

export type Status = {
  state: RunState
  pc?: number
  symbol?: string
  /** The exception whose handler the core is in. */
  exception?: string
  registers?: CoreRegisters
  fault?: Fault
  backtrace?: Frame[]
  elf_matches?: false
}

export interface Examination {
  status: Status
  /** The registers where the program was: at the fault, if there is one. */
  scene?: CoreRegisters
  notes: string[]
}

interface Crash {
  fault: Fault
  scene?: CoreRegisters
  note?: string
}

/** Returns the error's message if memory is unmapped or forbidden, and rethrows any other. */
function reasonOf(thrown: unknown): string {
  const { code, message } = ClawError.from(thrown)
  if (code !== 'denied' && code !== 'bus_fault') throw thrown
  return message
}

async function isAtHandlerEntry({ read }: Target, { pc, xpsr }: CoreRegisters): Promise<boolean> {
  const table = (await read(SCB.VTOR, 4)).readUInt32LE()
  return pc === codeAddress((await read(table + 4 * exceptionOf(xpsr), 4)).readUInt32LE())
}

async function investigate(target: Target, core: CoreRegisters): Promise<Crash> {
  const exception = exceptionName(exceptionOf(core.xpsr))
  const status = await readFaultStatus(target.read).catch(reasonOf)
  if (typeof status === 'string') {
    return { fault: { exception, cause: 'unknown' }, note: `The cause cannot be read: ${status}` }
  }
  const { cause, address, flags, lostFrame } = diagnose(status)
  const registers = status.recordsCause ? { cfsr: status.cfsr, hfsr: status.hfsr } : {}
  const fault = { exception, cause, address, ...registers }
  const unknown = (why: string) => `The faulting instruction is unknown: ${why}`
  if (lostFrame) return { fault, note: unknown('the core could not save its registers.') }

  const hints = {
    alignsStack: status.alignsStack,
    leftThumb: flags.length === 1 ? flags[0] === 'INVSTATE' : undefined,
    isAtEntry: (await isAtHandlerEntry(target, core).catch(reasonOf)) === true,
  }
  const frame = await findExceptionFrame(core, target.read, hints).catch(reasonOf)
  if (typeof frame === 'string') return { fault, note: unknown(frame) }
  const { stack, registers: scene } = frame
  if (scene) return { fault: { ...fault, stack, pc: scene.pc }, scene }
  return { fault: { ...fault, stack }, note: unknown(`${frame.problem}.`) }
}

async function findCrash(target: Target, core: CoreRegisters, caught?: boolean) {
  if (LOCKUP_PCS.includes(core.pc)) {
    const cause = 'a fault inside the fault handler, or no valid vector table, locked up the core'
    return { fault: { exception: 'Lockup', cause } } as Crash
  }
  if (FAULT_EXCEPTIONS[exceptionOf(core.xpsr)]) return investigate(target, core)
  if (!caught) return undefined
  const cause = 'the probe stopped at the fault and cleared its cause'
  return { fault: { exception: 'Fault', cause, pc: core.pc }, scene: core } as Crash
}

/** Says where the core is, and why it crashed if it has. It changes nothing. */
export async function examine(target: Target): Promise<Examination> {
  const look = await target.context.send({ name: 'debug.look', params: {} })
  const { state, registers: core } = look
  const { program, problem, mismatch } = await target.chooseProgram()
  const notes = problem ? [problem] : []
  const status: Status = { state, elf_matches: mismatch && false }
  if (!core) return { status, notes }

  const exception = exceptionOf(core.xpsr)
  status.pc = core.pc
  status.symbol = program?.symbols.functionAt(core.pc)?.name
  status.exception = exception === 0 ? undefined : exceptionName(exception)
  status.registers = core
  const crash = await findCrash(target, core, look.caught)
  if (crash?.note) notes.unshift(crash.note)
  // A healthy core that is running has changed its stack by now.
  const scene = crash ? crash.scene : state === 'halted' ? core : undefined
  if (scene && program) {
    const { frames, note } = await trace(target, program, scene, scene === core ? undefined : core)
    status.backtrace = frames
    if (note) notes.push(note)
  }
  if (crash) {
    const { symbol, file, line } = status.backtrace?.[0] ?? {}
    status.fault = { ...crash.fault, symbol, file, line }
  }
  return { status, scene, notes }
}
