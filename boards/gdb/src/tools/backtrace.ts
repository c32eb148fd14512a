import { ClawError } from '@claw/core'
import type { CoreRegisters } from '../capability.js'
import { codeAddress } from '../cortex-m/architecture.js'
import type { Frame } from '../program/debug-info.js'
import { INSTALL_GDB } from '../program/gdb-process.js'
import type { Program } from '../program/program.js'
import type { Target } from './target.js'

interface Backtrace {
  frames: Frame[]
  /** Why it is short. */
  note?: string
}

async function askGdb(
  target: Target,
  program: Program,
  scene: CoreRegisters,
  handler?: CoreRegisters,
): Promise<Backtrace> {
  const info = target.debugInfo(program)
  const { read } = target
  // Unoptimized code keeps its frame pointer in r7, which the handler has taken for its own.
  const saved = handler ? await info.unwindHandler({ registers: handler, read }) : {}
  const frames = saved && (await info.backtrace({ registers: { ...scene, ...saved }, read }))
  if (!frames)
    return { frames: [], note: `${INSTALL_GDB} to add the file, the line and a backtrace.` }
  if (!handler || saved.r7 !== undefined) return { frames }
  return {
    frames: frames.slice(0, 1).map((frame) => ({ ...frame, args: undefined })),
    note: 'There is no backtrace: GDB cannot unwind the fault handler. Build it with -g.',
  }
}

/**
 * The calls that led to `scene`. After a fault, `handler` is the core's registers now. Without GDB
 * it has only the innermost function.
 */
export async function trace(
  target: Target,
  program: Program,
  scene: CoreRegisters,
  handler?: CoreRegisters,
): Promise<Backtrace> {
  const { symbols } = program
  // After a jump out of the program, the link register points just past the call.
  const call = codeAddress(scene.lr) - 2
  const hasStrayed = !symbols.isCode(scene.pc) && symbols.isCode(call)
  const pc = hasStrayed ? call : scene.pc
  const inner = symbols.functionAt(pc)
  const { frames, note } = await askGdb(target, program, { ...scene, pc }, handler).catch(
    (thrown): Backtrace => {
      target.context.signal.throwIfAborted()
      return { frames: [], note: `There is no backtrace: ${ClawError.from(thrown).message}` }
    },
  )
  const [first = { pc, symbol: inner?.name }, ...callers] = frames
  // Before a function's prologue, its arguments are not yet where GDB looks for them.
  const top = pc === inner?.address ? { ...first, args: undefined } : first
  return { frames: [...(hasStrayed ? [{ pc: scene.pc }] : []), top, ...callers], note }
}
