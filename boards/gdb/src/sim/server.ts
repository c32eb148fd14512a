import { readConfiguredProgram } from '../program/program.js'
import type { Server } from '../remote/server.js'
import { SIMULATED } from '../settings.js'
import { SimulatedChip } from './chip.js'
import type { SimulatedTarget } from './controls.js'
import { SimulatedStub } from './stub.js'

/** A GDB server inside this process. Its chip lasts from one connection to the next. */
export function createSimulatedServer({ elf, rtt }: { elf?: string; rtt: boolean | number }) {
  let loading: Promise<SimulatedChip> | undefined
  let stub: SimulatedStub | undefined

  async function load() {
    // An ELF file that is not built yet leaves the flash blank, and the tools then say why.
    const program = elf ? await readConfiguredProgram(elf).catch(() => undefined) : undefined
    return new SimulatedChip(program, rtt)
  }
  const chip = () => (loading ??= load())

  const server: Server = {
    name: SIMULATED,
    async openLink({ onData }) {
      const send = (text: string) => setImmediate(onData, Buffer.from(text, 'latin1'))
      const opened = new SimulatedStub(await chip(), send)
      stub = opened
      return { write: (bytes) => opened.receive(bytes), close: async () => {} }
    },
  }
  const simulation: SimulatedTarget = {
    async crash(fault) {
      ;(await chip()).crash(fault)
      stub?.stopAtBreakpoint()
    },
    print: async (text) => (await chip()).rtt?.print(Buffer.from(text)),
  }
  return { server, simulation }
}
