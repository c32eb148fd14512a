import { ClawError } from '@claw/core'
import type { RemoteClient } from './client.js'

export const SIGINT = 2

/** `held` means that it is halted now, and that connecting may be what halted it. */
export type FoundState = 'running' | 'halted' | 'paused' | 'held'

export interface Arrival {
  /** The signal of a stop reply that the server sent on connecting. */
  stopSignal?: number
  /** claw started this server, and told it not to halt the core. */
  isOwn: boolean
}

/** How one kind of GDB server differs from the others. */
export interface Dialect {
  readonly name: string
  /** It reads and writes memory without pausing the core. */
  readonly hasLiveAccess?: boolean
  /** Even so, it refuses to write RAM while the core runs. */
  readonly pausesToWrite?: boolean
  /** Monitor commands that reset the core and leave it halted. With none, `vRun` does that. */
  readonly reset: readonly string[]
  /** It repeats its stop replies for about this long, so the core must not resume sooner. */
  readonly echoMs?: number
  /** It answers OK to a write to a peripheral, and drops it. */
  readonly dropsDeviceWrites?: boolean
  /** It answers a failed read with zeros, unless claw started it. */
  readonly hasFalseZeros?: boolean
  /** It resumes the core when the connection closes. */
  readonly resumesOnClose?: boolean
  /** `paused` means that the core was running until this connection halted it. */
  findState(client: RemoteClient, arrival: Arrival): Promise<FoundState>
}

const QEMU: Dialect = {
  name: 'QEMU',
  reset: ['system_reset'],
  dropsDeviceWrites: true,
  async findState(client, { stopSignal }) {
    if (stopSignal === SIGINT) return 'paused'
    // It adds "(prelaunch)" after -S or a reset, and "(debug)" at a breakpoint.
    return (await client.monitor('info status')).text.endsWith('paused') ? 'held' : 'halted'
  },
}

const OPENOCD: Dialect = {
  name: 'OpenOCD',
  hasFalseZeros: true,
  hasLiveAccess: true,
  reset: ['reset halt'],
  async findState(client, { isOwn }) {
    const { text } = await client.monitor('[target current] curstate')
    if (text.endsWith('running')) return 'running'
    if (!text.endsWith('halted')) {
      const message = `OpenOCD cannot reach the core (${text}). Check the wiring and the power.`
      throw new ClawError('no_device', message)
    }
    return !isOwn && /^.02/.test(await client.requestStop('?')) ? 'held' : 'halted'
  },
}

const RENODE: Dialect = {
  name: 'Renode',
  hasLiveAccess: true,
  pausesToWrite: true,
  // After an interrupt, a plain reset would let the core run.
  reset: ['cpu ExecutionMode SingleStep', 'machine Reset'],
  echoMs: 100,
  resumesOnClose: true,
  findState: async () => 'paused',
}

const BLACK_MAGIC: Dialect = {
  name: 'Black Magic Probe',
  reset: [],
  resumesOnClose: true,
  async findState(client) {
    const { ok, text } = await client.monitor('swdp_scan')
    if (!ok) throw new ClawError('no_device', `the probe found no chip. Check the wiring. ${text}`)
    await client.requestStop('vAttach;1')
    return 'paused'
  },
}

const SIMULATOR: Dialect = {
  name: 'the simulator',
  hasLiveAccess: true,
  reset: ['reset halt'],
  findState: async (client) => ((await client.requestStop('?')) === 'S00' ? 'running' : 'halted'),
}

/** Such as pyOCD, probe-rs and J-Link. */
const OTHER: Dialect = {
  name: 'a GDB server',
  reset: ['reset halt'],
  async findState(client) {
    await client.requestStop('?')
    return 'held'
  },
}

const BY_VERSION: [RegExp, Dialect][] = [
  [/Open On-Chip Debugger/, OPENOCD],
  [/Renode/, RENODE],
  [/Black Magic/, BLACK_MAGIC],
  [/claw simulator/, SIMULATOR],
]

export async function identify(client: RemoteClient): Promise<Dialect> {
  if ((await client.request('qqemu.sstepbits')).startsWith('ENABLE')) return QEMU
  const { text } = await client.monitor('version')
  return BY_VERSION.find(([pattern]) => pattern.test(text))?.[1] ?? OTHER
}
