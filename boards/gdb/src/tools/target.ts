import { ClawError, type ToolContext } from '@claw/core'
import { formatAddress, piecesOf, type ReadMemory } from '../memory.js'
import { findDifference } from '../program/compare.js'
import { DebugInfo } from '../program/debug-info.js'
import { type Program, readConfiguredProgram } from '../program/program.js'

const FLASHED = 'debug/flashed'
const MATCHED = 'debug/matched'
const SRAM_START = 0x2000_0000
const SRAM_END = 0x4000_0000

/** The program whose symbols apply, or why there is none. `problem` is a sentence. */
export type ProgramChoice =
  | { program: Program; problem?: string; mismatch?: undefined }
  | { program?: undefined; problem: string; mismatch?: true }

/** The device, as one call of a debug tool sees it. */
export class Target {
  #choice?: Promise<ProgramChoice>

  constructor(readonly context: ToolContext) {}

  readonly read: ReadMemory = async (address, len) => {
    const { maxBytes } = this.context.capability('debug')
    const pieces: Uint8Array[] = []
    for (const params of piecesOf({ address, len }, maxBytes)) {
      pieces.push((await this.context.send({ name: 'debug.read', params })).bytes)
    }
    return Buffer.concat(pieces)
  }

  describe() {
    return this.context.send({ name: 'debug.describe', params: {} })
  }

  debugInfo({ content }: Program): DebugInfo {
    const { gdb } = this.context.capability('debug')
    return new DebugInfo({ programs: gdb, elf: content, signal: this.context.signal })
  }

  /** Keeps the symbols of an ELF file that was just flashed and verified, for this client. */
  async remember(program: Program | undefined): Promise<void> {
    this.context.memory.set(FLASHED, program)
    this.context.memory.set(MATCHED, `${(await this.describe()).epoch} ${program?.sha256}`)
  }

  chooseProgram(): Promise<ProgramChoice> {
    this.#choice ??= this.#choose()
    return this.#choice
  }

  /** For a call that names a symbol, whose address would be wrong in any other build. */
  async requireProgram(): Promise<Program> {
    const { program, problem, mismatch } = await this.chooseProgram()
    if (program) return program
    const code = mismatch ? 'verify_failed' : 'invalid_argument'
    throw new ClawError(code, `names cannot be used, only addresses. ${problem}`)
  }

  async #choose(): Promise<ProgramChoice> {
    const flashed = this.context.memory.get(FLASHED) as Program | undefined
    const first = flashed && (await this.#check(flashed))
    const { elf } = this.context.capability('debug')
    if (first?.program || !elf) {
      return first ?? { problem: "Set elf in the device's config to use the program's symbols." }
    }
    return readConfiguredProgram(elf).then(
      (program) => this.#check(program),
      (error) => ({ problem: `The ELF file is unusable: ${ClawError.from(error).message}` }),
    )
  }

  /** Compares every byte once for each epoch, and after that only samples. */
  async #check(program: Program): Promise<ProgramChoice> {
    const { memory } = this.context
    const key = `${(await this.describe()).epoch} ${program.sha256}`
    const inFlash = program.segments.filter(
      ({ address }) => address < SRAM_START || address >= SRAM_END,
    )
    let why: string
    try {
      const at = await findDifference(inFlash, this.read, { sample: memory.get(MATCHED) === key })
      memory.set(MATCHED, at === undefined ? key : undefined)
      if (at === undefined) return { program }
      why = `they differ at ${formatAddress(at)}`
    } catch (thrown) {
      const { code } = ClawError.from(thrown)
      if (code === 'denied') {
        const problem = `Policy forbids reading the flash, so ${program.name} may not match it.`
        return { program, problem }
      }
      if (code !== 'bus_fault') throw thrown
      why = 'part of it is at unmapped addresses'
    }
    const problem = `${program.name} does not match the target's flash (${why}), so its symbols are not used. Flash it, or set elf to the build that is running.`
    return { problem, mismatch: true }
  }
}
