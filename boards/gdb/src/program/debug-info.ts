import type { Range } from '../memory.js'
import { type GdbJob, runGdb } from './gdb-process.js'
import type { View } from './read-only-stub.js'

export const MAX_FRAMES = 12

/** GDB's expressions can call functions and run programs, so only these forms reach it. */
export const VARIABLE = /^[A-Za-z_]\w*(?:\.\w+|\[\d{1,9}\])*$/
export const FUNCTION = /^[A-Za-z_]\w*(?:(?:::|\.)\w+)*$/
export const SOURCE_LINE = /^(\w[\w./+-]*):(\d{1,7})$/

const FRAME = /^#\d+ +(0x[\da-f]+) in (.+?) \((.*)\)(?: at (.+):(\d+))?$/
const INTERRUPTED = /^#\d+ +<signal handler called>/
const LINE_START = /^Line \d+ of .* (?:starts|is) at address (0x[\da-f]+)/gm

/** A function that uses one of these must save it first. An exception's frame holds none of them. */
const CALLEE_SAVED = ['r4', 'r5', 'r6', 'r7', 'r8', 'r9', 'r10', 'r11']
const FIRST_EXC_RETURN = 0xffff_ff00

export interface Frame {
  pc: number
  symbol?: string
  /** Such as `k=3, p=0x0`. */
  args?: string
  file?: string
  line?: number
}

function parseFrame(text: string): Frame[] {
  const [, pc, symbol, args, file, line] = FRAME.exec(text) ?? []
  if (!pc) return []
  const frame = { pc: Number(pc), symbol: symbol === '??' ? undefined : symbol }
  return [{ ...frame, args: args || undefined, file, line: line ? Number(line) : undefined }]
}

/** What only the ELF file's DWARF tells. Each method returns undefined if GDB is not installed. */
export class DebugInfo {
  constructor(private readonly job: Omit<GdbJob, 'commands' | 'view'>) {}

  /** It ends where an exception began, since GDB cannot tell which stack is beyond that. */
  async backtrace(view: View): Promise<Frame[] | undefined> {
    const lines = (await this.#run([`backtrace ${MAX_FRAMES}`], view))?.[0]?.split('\n')
    const end = lines?.findIndex((line) => INTERRUPTED.test(line)) ?? -1
    return (end < 0 ? lines : lines?.slice(0, end))?.flatMap(parseFrame)
  }

  /** Unwinds an exception's handler, to r4 to r11 as they were on entry. Empty if that fails. */
  async unwindHandler(view: View): Promise<Record<string, number> | undefined> {
    const names = ['pc', ...CALLEE_SAVED]
    const print = `printf "${'%u '.repeat(names.length)}\\n", $${names.join(', $')}`
    const printed = await this.#run([`frame apply ${MAX_FRAMES} -s ${print}`], view)
    if (!printed) return undefined
    const frames = (printed[0] ?? '').split('\n').map((line) => line.split(' ').map(Number))
    const [, ...saved] = frames.find(([pc = 0]) => pc >= FIRST_EXC_RETURN) ?? []
    return Object.fromEntries(
      saved.flatMap((value, at) => (CALLEE_SAVED[at] ? [[CALLEE_SAVED[at], value]] : [])),
    )
  }

  /** Where the code of a `FUNCTION` or a `SOURCE_LINE` starts, in each place that it was inlined. */
  async findCode(place: string): Promise<number[] | undefined> {
    const [, file, line] = SOURCE_LINE.exec(place) ?? []
    const location = file ? `-source ${file} -line ${line}` : `-function ${place}`
    const text = (await this.#run([`info line ${location}`]))?.[0]
    if (text === undefined) return undefined
    return [...new Set([...text.matchAll(LINE_START)].map(([, address]) => Number(address)))]
  }

  /** Where a `VARIABLE` is. Its `len` is 0 if there is no such thing. */
  async findVariable(name: string): Promise<Range | undefined> {
    const printed = await this.#run([
      'set language c',
      `output (unsigned long)&${name}`,
      `output sizeof ${name}`,
    ])
    return printed && { address: Number(printed[1]), len: printed[1] ? Number(printed[2]) : 0 }
  }

  /** A `VARIABLE` by its type. It is empty if GDB knows no type for one at that address. */
  async formatVariable(name: string, address: number, view: View): Promise<string | undefined> {
    const commands = ['set language c', `output (unsigned long)&${name}`, `output ${name}`]
    const printed = await this.#run(commands, view)
    return printed && (Number(printed[1]) === address ? printed[2] : '')
  }

  #run(commands: string[], view?: View): Promise<string[] | undefined> {
    return runGdb({ ...this.job, commands, view })
  }
}
