import { ClawError, type DeviceRegisters } from '@claw/core'
import { INSTALL_GDB, isGdbInstalled } from './program/gdb-process.js'
import { readConfiguredProgram } from './program/program.js'

interface Setup {
  elf?: string
  gdb: readonly string[]
  registers?: DeviceRegisters
}

/** Returns a check of the files and programs that a device needs. Each finding is a sentence. */
export function createSetupCheck({ elf, gdb, registers }: Setup): () => Promise<string[]> {
  let hasGdb = gdb.length === 0

  async function checkElf() {
    if (!elf) return "Set elf in the device's config to use the program's symbols."
    const { name, symbols, hasDebugInfo } = await readConfiguredProgram(elf)
    if (symbols.all.length === 0)
      return `${name} has no symbols. Use the file before it is stripped.`
    return hasDebugInfo ? undefined : `${name} has no source lines. Build it with -g.`
  }

  async function checkGdb() {
    hasGdb ||= await isGdbInstalled(gdb)
    return hasGdb
      ? undefined
      : `${INSTALL_GDB} to add source lines, backtraces and typed variables.`
  }

  return async () => {
    const checks = [checkElf(), checkGdb(), registers?.load().then(() => undefined)]
    const findings = checks.map((check) => check?.catch((error) => ClawError.from(error).message))
    return (await Promise.all(findings)).filter((finding) => finding !== undefined)
  }
}
