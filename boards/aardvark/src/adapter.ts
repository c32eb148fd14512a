import { ClawError, type DeviceContext } from '@claw/core'
import { findPort, listPorts, openLibrary, whyNotFree } from './discovery.js'
import { GpioRecord } from './gpio-record.js'
import { exclusively, type JobOptions } from './library.js'
import { Session } from './session.js'
import { formatSerial, type Options } from './settings.js'
import { checked, UNABLE_TO_OPEN } from './status-codes.js'

/** Less than the runtime gives a health check. */
const HEALTH_MS = 3000

/**
 * Lazy open. The first job opens the handle and the last holder closes it, so Total Phase's own
 * programs can have the adapter between two tool calls.
 */
export class Adapter {
  readonly record: GpioRecord
  #connected = false
  #holders = 0
  #session?: Session

  constructor(
    private readonly serial: string,
    private readonly context: DeviceContext<Options>,
  ) {
    this.record = new GpioRecord(context.home, serial)
  }

  /** Rejects with the reason if the adapter could not be opened now. */
  async locate(): Promise<void> {
    const library = await openLibrary(this.context)
    await exclusively(async () => this.#session ?? findPort(library, this.serial, this.context))
  }

  async connect(): Promise<void> {
    await this.locate()
    this.#connected = true
  }

  async disconnect(): Promise<void> {
    this.#connected = false
    await exclusively(() => this.#close(), { essential: true })
  }

  /** An adapter that another program has open for now is healthy. */
  async isHealthy(): Promise<boolean> {
    if (!this.#connected) return false
    try {
      const library = await openLibrary(this.context)
      const ports = await exclusively(() => listPorts(library), { timeoutMs: HEALTH_MS })
      return ports.some((port) => port.serial === this.serial)
    } catch (error) {
      // A slow transfer, on any adapter, can keep the library busy for a minute.
      return ClawError.from(error).code === 'timeout'
    }
  }

  /** Keeps the handle open between jobs, until the function that it returns is called. */
  hold(): () => Promise<void> {
    let held = true
    this.#holders++
    return async () => {
      if (!held) return
      held = false
      if (--this.#holders > 0) return
      const closeIfIdle = async () => this.#holders > 0 || this.#close()
      // A close that has to wait for a slow library still comes, and is no fault of this call's.
      await exclusively(closeIfIdle, { essential: true }).catch(() => {})
    }
  }

  async run<T>(job: (session: Session) => Promise<T>, options: JobOptions = {}): Promise<T> {
    const release = this.hold()
    try {
      return await exclusively(async () => {
        if (!this.#connected) throw new ClawError('disconnected', 'the adapter is not connected.')
        this.#session ??= await this.#open().catch(unchanged)
        options.signal?.throwIfAborted()
        return job(this.#session)
      }, options)
    } finally {
      await release()
    }
  }

  async #open(): Promise<Session> {
    const library = await openLibrary(this.context)
    const port = await findPort(library, this.serial, this.context)
    const handle = await library('open', port.number)
    if (handle === UNABLE_TO_OPEN || handle === 0) throw whyNotFree(this.context)
    const session = new Session(library, checked('open', handle), this.record, this.context.notify)
    try {
      if (formatSerial(await session.attempt('unique_id')) !== this.serial) {
        throw new ClawError('disconnected', 'an adapter was unplugged just now. Try again.')
      }
      await session.recall()
      return session
    } catch (error) {
      await session.attempt('close')
      throw error
    }
  }

  async #close(): Promise<void> {
    const session = this.#session
    this.#session = undefined
    // It fails only for an adapter that is gone, and the next call will say so.
    await session?.attempt('close')
  }
}

function unchanged(thrown: unknown): never {
  const { code, message } = ClawError.from(thrown)
  throw new ClawError(code === 'no_device' ? 'disconnected' : code, message, { changed: false })
}
