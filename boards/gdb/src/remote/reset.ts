import { setTimeout as sleep } from 'node:timers/promises'
import { ClawError } from '@claw/core'
import { codeAddress, SCB } from '../cortex-m/architecture.js'
import { ifMapped } from '../memory.js'
import type { RemoteClient } from './client.js'
import type { RemoteTarget } from './remote-target.js'

const RESET_MS = 30_000
const RESET_CHECKS = 100
const RESET_CHECK_MS = 50

/** The first entries of the vector table: the stack pointer, reset, NMI and four faults. */
async function readVectors(target: RemoteTarget): Promise<number[]> {
  const table = (await ifMapped(target.readWord(SCB.VTOR))) ?? 0
  const bytes = await ifMapped(target.read(table, 28))
  if (!bytes) return []
  return Array.from({ length: 7 }, (_, index) => codeAddress(bytes.readUInt32LE(4 * index)))
}

export async function findFaultHandlers(target: RemoteTarget): Promise<number[]> {
  const [, reset, , ...handlers] = await readVectors(target)
  return handlers.filter((address) => address !== 0 && address !== reset)
}

const refuse = (what: string) =>
  new ClawError('unsupported', `${what}. Set reset_command to one that halts after the reset.`)

/** Resets a halted core with these monitor commands, and checks that it happened. */
export async function resetCore(
  client: RemoteClient,
  target: RemoteTarget,
  commands: readonly string[],
  settle: () => Promise<void>,
): Promise<void> {
  const before = await target.readRegister('pc')
  if (commands.length === 0) await client.requestStop('vRun;')
  for (const command of commands) {
    const { ok, text } = await client.monitor(command, RESET_MS)
    if (!ok) throw refuse(`the GDB server refused "${command}" (${text.slice(-200)})`)
  }
  await settle()
  // Servers answer OK to commands that they do not know, and emulators reset a little later.
  for (let check = 0; check < RESET_CHECKS; check++) {
    const pc = await target.readRegister('pc')
    if (pc !== before || pc === (await readVectors(target))[1]) return
    await sleep(RESET_CHECK_MS)
  }
  throw refuse(`"${commands.join('; ')}" did not reset the core`)
}
