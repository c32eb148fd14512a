import {
  type AnyCommand,
  ClawError,
  type Command,
  type DeviceView,
  type ErrorCode,
  type Peripheral,
} from '@claw/core'
import type { AuditLog } from '../audit/audit-log.js'
import { CallRecord } from '../audit/call-record.js'
import { withDeadline } from '../deadline.js'
import type { CapabilityTable, Inspected } from '../plugins/capability-table.js'
import { type Connection, DEADLINE_MS } from './connection.js'
import type { Outputs } from './outputs.js'

/** A board refuses with these before any I/O. */
const HARMLESS: ErrorCode[] = [
  'invalid_argument',
  'invalid_config',
  'confirmation_required',
  'denied',
  'unsupported',
  'busy',
  'permission',
  'no_device',
]

export const mayHaveChanged = ({ code, data }: ClawError): boolean =>
  Boolean(data?.changed ?? !HARMLESS.includes(code))

interface Owner {
  readonly name: string
  readonly view: DeviceView
  readonly connection: Connection
  readonly connected: boolean
  readonly peripheral?: Peripheral
  readonly outputs: Outputs
}

interface Surroundings {
  readonly setup: { readonly twin?: boolean }
  readonly audit: AuditLog
  readonly capabilities: CapabilityTable
}

/** Gives one device's Transport its Commands: those of tools, and the runtime's own. */
export class Sender {
  /** The writes that a Transport has been given, and has not answered. */
  readonly #writes = new Set<Promise<unknown>>()

  constructor(
    private readonly device: Owner,
    private readonly around: Surroundings,
  ) {}

  send(inspected: Inspected, signal: AbortSignal): Promise<unknown> {
    const sending = this.#transmit(inspected, signal)
    return inspected.reach.writes ? this.#track(sending) : sending
  }

  /** Resolves when the writes that are on their way now have landed or failed. */
  writesSettled(): Promise<unknown> {
    return Promise.allSettled(this.#writes)
  }

  /** Sends on the operator's behalf, so neither the queue, policy nor the log can stop it. */
  sendNow(commands: readonly AnyCommand[], reason: string): Promise<void> {
    const send = async () => {
      await this.device.connection.connect()
      await this.#sendAll(commands, reason)
    }
    return this.#track(send())
  }

  /** The same, for what is sent at each connect and each stop. The device must be connected. */
  async sendSafeState(reason: string): Promise<void> {
    const { commands, failure } = this.around.capabilities.safeStateOf(this.device.view)
    await this.#track(this.#sendAll(commands, reason)).catch((error) => {
      // A twin has none of the outputs that it cannot simulate.
      if (!this.around.setup.twin || ClawError.from(error).code !== 'unsupported') throw error
    })
    if (failure) throw failure
  }

  /** One output that fails must not leave the others on, so each is tried before any failure is thrown. */
  async #sendAll(commands: readonly AnyCommand[], reason: string): Promise<void> {
    const failures: unknown[] = []
    const fail = (error: unknown) => void failures.push(error)
    for (const { merged, parts } of this.around.capabilities.merge(commands)) {
      await this.#sendLogged(merged, parts, reason).catch(async (error) => {
        if (parts.length < 2 || !this.device.connected) return fail(error)
        for (const part of parts) await this.#sendLogged(part, [part], reason).catch(fail)
      })
    }
    if (failures.length > 0) throw failures[0]
  }

  /** Brackets the runtime's own work as a tool call is bracketed. */
  whileAcquired<T>(what: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const signal = AbortSignal.timeout(DEADLINE_MS)
    const run = async () => {
      const release = await this.device.peripheral?.transport?.acquire?.(signal)
      try {
        return await work(signal)
      } finally {
        await release?.()
      }
    }
    return withDeadline(run, DEADLINE_MS, what)
  }

  #track<T>(write: Promise<T>): Promise<T> {
    const settle = () => this.#writes.delete(write)
    this.#writes.add(write)
    write.then(settle, settle)
    return write
  }

  /** The one place where a Command meets a Transport. */
  async #transmit({ command, holds }: Inspected, signal: AbortSignal): Promise<unknown> {
    const transport = this.device.peripheral?.transport
    if (!transport)
      throw new ClawError('unsupported', 'it has no transport, only tools of its own.')
    try {
      const response = await transport.send(command as Command, signal)
      if (holds.length > 0) this.device.outputs.record(holds, true)
      return response
    } catch (thrown) {
      const error = ClawError.from(thrown)
      if (mayHaveChanged(error)) this.device.outputs.record(holds, false)
      if (error.code === 'disconnected') void this.device.connection.disconnect(error)
      throw thrown
    }
  }

  async #sendLogged(command: AnyCommand, parts: AnyCommand[], reason: string): Promise<void> {
    const record = new CallRecord(this.around.audit, 'safe_state', { reason }, { client: 'claw' })
    record.add(this.device.name, command)
    try {
      const inspected = this.around.capabilities.inspect(command, this.device.view)
      await this.whileAcquired('driving its safe levels', (signal) => this.send(inspected, signal))
      for (const part of parts) this.device.outputs.released(part)
      record.end()
    } catch (error) {
      record.end(ClawError.from(error))
      throw error
    }
  }
}
