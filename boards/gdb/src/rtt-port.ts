import { setTimeout as sleep } from 'node:timers/promises'
import {
  ClawError,
  type CommandHandlers,
  type Commands,
  type LineSettings,
  ReceiveBuffer,
} from '@claw/core'
import { readConfiguredProgram } from './program/program.js'
import type { Session } from './remote/session.js'
import { giveBytes, hasBlock, RTT_SYMBOL, searchForBlock, takeBytes } from './rtt.js'

const POLL_MS = 20
/** On a server that has to pause the core for each poll. */
const PAUSING_POLL_MS = 100
const WRITE_MS = 1000
/** A search of RAM takes at most a fifth of the link's time. */
const SEARCH_REST = 4

export interface RttOptions {
  /** The control block's address, if the config gives it. */
  address?: number
  elf?: string
  longLived: boolean
  session(): Session
  notify(message: string): void
}

/** RTT channel 0 as a serial port. Taking bytes writes to RAM, so it starts at the first Command. */
export class RttPort {
  readonly #buffer = new ReceiveBuffer()
  /** RTT has no line. As on a USB serial port, settings are kept and have no effect. */
  #settings: LineSettings = {
    baud: 115_200,
    dataBits: 8,
    parity: 'none',
    stopBits: 1,
    flowControl: 'none',
  }
  #block?: number
  #symbol?: { epoch: string; address?: number }
  #nextSearchMs = 0
  #polled?: Session

  constructor(private readonly options: RttOptions) {}

  readonly handlers: CommandHandlers = {
    'serial.read': (params, signal) => this.#read(params, signal),
    'serial.write': (params, signal) => this.#write(params, signal),
    'serial.control': (params, signal) => this.#control(params, signal),
  }

  async #read(params: Commands['serial.read']['params'], signal: AbortSignal) {
    const { cursor, maxBytes, timeoutMs } = params
    const buffer = this.#buffer
    if (cursor < buffer.end) return buffer.peek(cursor, maxBytes)
    const session = this.#use()
    const endMs = performance.now() + timeoutMs
    await this.#poll(session, signal)
    const from = Math.min(cursor, buffer.end)
    const pollMs = session.dialect.hasLiveAccess ? POLL_MS : PAUSING_POLL_MS
    while (from === buffer.end && performance.now() < endMs) {
      await buffer.wait(Math.min(pollMs, endMs - performance.now()), signal)
      if (from === buffer.end) await this.#poll(session, signal)
    }
    if (from === buffer.end && timeoutMs > 0 && this.#block === undefined) {
      this.options.notify(this.#missing('control block').message)
    }
    return buffer.peek(from, maxBytes)
  }

  async #write(params: Commands['serial.write']['params'], signal: AbortSignal) {
    const { bytes, paceMs, timeoutMs } = params
    const session = this.#use()
    await this.#poll(session, signal)
    const cursor = this.#buffer.end
    let sent = 0
    for (let sinceMs = performance.now(); sent < bytes.length; ) {
      const block = this.#block
      const part = bytes.subarray(sent, paceMs ? sent + 1 : undefined)
      const give = (at: number) => session.access(() => giveBytes(session, at, part))
      const count =
        block === undefined ? undefined : await session.inTurn(() => give(block), signal)
      if (count === undefined) throw this.#missing('down buffer', sent)
      sent += count
      if (count > 0) sinceMs = performance.now()
      else if (performance.now() - sinceMs > (timeoutMs || WRITE_MS)) {
        const message = `the firmware took only ${sent} of ${bytes.length} bytes. Check that it is running, and reads RTT.`
        throw new ClawError('timeout', message, { written: sent })
      }
      const restMs = count > 0 ? paceMs : POLL_MS
      if (restMs && sent < bytes.length) await sleep(restMs, undefined, { signal })
      if (count === 0) await this.#poll(session, signal)
    }
    return { cursor }
  }

  async #control(params: Commands['serial.control']['params'], signal: AbortSignal) {
    const { settings = {}, dtr, rts, breakMs, reset } = params
    if (dtr !== undefined || rts !== undefined || breakMs) {
      throw new ClawError('unsupported', 'RTT has no DTR, RTS or break.')
    }
    const changes = Object.entries(settings).filter(([, value]) => value !== undefined)
    this.#settings = { ...this.#settings, ...Object.fromEntries(changes) }
    const session = this.#use()
    await this.#poll(session, signal)
    const cursor = this.#buffer.end
    if (reset) await session.inTurn(() => session.run({ reset }), signal)
    return { settings: this.#settings, dtr: false, rts: false, cursor }
  }

  #missing(what: string, sent = 0): ClawError {
    const fix = 'Check that the firmware has set it up, or set rtt to the address of its block'
    return new ClawError('unsupported', `No RTT ${what} was found. ${fix}.`, { changed: sent > 0 })
  }

  /** Where polling does not pause the core, it goes on between calls, so that no text is lost. */
  #use(): Session {
    const session = this.options.session()
    if (this.#polled !== session && this.options.longLived && session.dialect.hasLiveAccess) {
      this.#polled = session
      void this.#keepPolling(session)
    }
    return session
  }

  async #keepPolling(session: Session): Promise<void> {
    while (!session.failure) {
      await sleep(POLL_MS, undefined, { ref: false })
      // The next call meets the same failure, and reports it.
      await this.#poll(session).catch(() => {})
    }
  }

  #poll(session: Session, signal?: AbortSignal): Promise<void> {
    const poll = async () => {
      this.#block ??= await this.#find(session)
      if (this.#block === undefined) return
      const bytes = await takeBytes(session, this.#block)
      if (!bytes) this.#block = undefined
      else if (bytes.length > 0) this.#buffer.append(bytes)
    }
    // While the flash is programmed, the server uses the target's RAM itself.
    return session.inTurn(async () => (session.isParked ? undefined : session.access(poll)), signal)
  }

  async #find({ target, epoch }: Session): Promise<number | undefined> {
    const { address, elf } = this.options
    if (address !== undefined) return address
    if (elf && this.#symbol?.epoch !== epoch) {
      const program = await readConfiguredProgram(elf).catch(() => undefined)
      const symbol = program?.symbols.all.find(({ name }) => name === RTT_SYMBOL)
      this.#symbol = { epoch, address: symbol?.address }
    }
    const expected = this.#symbol?.address
    if (expected !== undefined && (await hasBlock(target, expected))) return expected
    const startMs = performance.now()
    if (startMs < this.#nextSearchMs) return undefined
    const found = await searchForBlock(target)
    this.#nextSearchMs = performance.now() + SEARCH_REST * (performance.now() - startMs)
    return found
  }
}
