import { ClawError, type LineSettings } from '@claw/core'
import { checkFraming } from './framing.js'
import type { Line, LineState, OpenLine } from './line.js'
import { openLine } from './native.js'
import { blocked, disconnected, explain } from './port-errors.js'
import { refuseIfLocked } from './port-locks.js'
import { isTcp } from './tcp-address.js'
import { byteMs, sleepAtLeast, within } from './timing.js'

const WRITE_TIMEOUT_MS = 1000
/** A write that is on the wire for less than this is not worth a trip to the thread pool. */
const BRIEF_WRITE_MS = 20
/** The size of a UART driver's queue on Linux. */
const QUEUE_BYTES = 4096

export const DEFAULT_STATE: LineState = {
  baud: 115_200,
  dataBits: 8,
  parity: 'none',
  stopBits: 1,
  flowControl: 'none',
  dtr: true,
  rts: true,
}

/** By default 115200 8N1 with no flow control, and DTR and RTS asserted. */
export interface PortOptions extends Partial<LineSettings> {
  dtr?: boolean
  rts?: boolean
  /** Called with every byte, in order, and may keep the buffer. It must not throw. */
  onData(bytes: Buffer): void
  /** The cable was pulled, and the port has closed itself. It runs at most once. */
  onHangUp?(error: ClawError): void
  /** Closing has dropped bytes of writes that had succeeded, because the target did not take them. */
  onDropped?(atMostBytes: number): void
}

export interface WriteOptions {
  signal?: AbortSignal
  /** How long the port may hold the bytes back, beyond their time on the wire. 1 s by default. */
  timeoutMs?: number
  /** The least silence between two bytes. */
  paceMs?: number
}

/** An open port, locked against other programs. Writes and changes must take turns. */
export interface Port {
  readonly isOpen: boolean
  readonly state: Readonly<LineState>
  /** Runs `onData` now with whatever has arrived, so that it is not taken for a later reply. */
  pull(): void
  /** Resolves when sending ends, to within 20 ms. If it fails, what is unsent is dropped. */
  write(bytes: Uint8Array, options?: WriteOptions): Promise<void>
  /** Changes what is given, and leaves the port open. */
  configure(settings: Partial<LineSettings>): Promise<void>
  /** True asserts a line. One that is left out stays as it is. */
  setLines(lines: { dtr?: boolean; rts?: boolean }): Promise<void>
  /** Inverts a line, or sends a break, and restores it even if cancelled. */
  pulse(line: 'dtr' | 'rts' | 'brk', durationMs: number, signal?: AbortSignal): Promise<void>
  /** Waits up to 1 s for written bytes to leave. */
  close(): Promise<void>
}

const nothing = () => {}

/** `state`, with those of its members that `changes` defines. */
function merge(state: LineState, changes: Partial<LineState>): LineState {
  const keys = Object.keys(state) as (keyof LineState)[]
  return { ...state, ...Object.fromEntries(keys.map((key) => [key, changes[key] ?? state[key]])) }
}

/** `openPort`, on any kind of line. */
export async function openPortOn(open: OpenLine, path: string, options: PortOptions) {
  if (typeof path !== 'string')
    throw new ClawError(
      'invalid_argument',
      'a port is opened by its path: findPort returns { path }.',
    )
  let state = merge(DEFAULT_STATE, options)
  checkFraming(state)
  let closing: Promise<void> | undefined
  let line: Line | undefined
  /** Of brief writes that have returned, and may still be in the system's queue. */
  let undrainedBytes = 0
  let draining: Promise<void> | undefined

  /** One at a time, because each holds a thread for as long as the port is stalled. */
  function drain(line: Line): Promise<void> {
    const bytes = undrainedBytes
    draining ??= line
      .drain()
      .then(() => {
        undrainedBytes = Math.max(0, undrainedBytes - bytes)
      })
      .finally(() => {
        draining = undefined
      })
    return draining
  }

  /** Waits for the brief writes, so that nothing done next can drop them. */
  async function finishBriefWrites(line: Line, timeoutMs: number, signal?: AbortSignal) {
    const wireMs = Math.min(undrainedBytes, QUEUE_BYTES) * byteMs(state)
    while (undrainedBytes > 0) await within(drain(line), wireMs + timeoutMs, signal, blocked)
  }

  async function drainAndClose(line: Line) {
    // macOS drops what is queued when a non-blocking descriptor closes.
    if (undrainedBytes > 0) {
      await within(drain(line), WRITE_TIMEOUT_MS).catch(() => {
        options.onDropped?.(undrainedBytes)
        return line.discard().catch(nothing)
      })
    }
    // Closing a port whose hardware has gone may fail, and frees it all the same.
    await line.close().catch(nothing)
  }

  const close = () => (closing ??= line && drainAndClose(line))

  function onHangUp() {
    if (closing || !line) return
    undrainedBytes = 0
    void close()
    options.onHangUp?.(disconnected(path))
  }

  async function use(work: (line: Line) => Promise<void>, signal?: AbortSignal) {
    if (closing || !line) throw disconnected(path)
    try {
      await work(line)
    } catch (error) {
      signal?.throwIfAborted()
      const explained = closing ? disconnected(path) : explain(error, path, 'use')
      if (explained.code === 'disconnected') onHangUp()
      throw explained
    }
  }

  async function send(line: Line, bytes: Uint8Array, { signal, timeoutMs }: WriteOptions) {
    signal?.throwIfAborted()
    const wireMs = bytes.length * byteMs(state)
    const patienceMs = timeoutMs || WRITE_TIMEOUT_MS
    const brief = wireMs < BRIEF_WRITE_MS && state.flowControl === 'none'
    if (!brief) await finishBriefWrites(line, patienceMs, signal)
    const queued = line.write(bytes)
    try {
      if (queued || !brief) {
        const sent = Promise.resolve(queued).then(() => (brief ? undefined : line.drain()))
        await within(sent, wireMs + patienceMs, signal)
      }
    } catch (error) {
      await line.discard({ keepQueued: undrainedBytes > 0 })
      throw error
    }
    if (brief) undrainedBytes += bytes.length
  }

  async function sendPaced(line: Line, bytes: Uint8Array, options: WriteOptions) {
    for (let at = 0; at < bytes.length; at++) {
      if (at > 0) await sleepAtLeast((options.paceMs ?? 0) + byteMs(state), options.signal)
      await send(line, bytes.subarray(at, at + 1), options)
    }
  }

  try {
    if (!isTcp(path)) refuseIfLocked(path)
    line = await open(path, state, { onData: options.onData, onHangUp })
  } catch (error) {
    throw explain(error, path, 'open')
  }

  const port: Port = {
    get isOpen() {
      return !closing
    },
    get state() {
      return state
    },
    pull: () => line?.pull(),
    write: (bytes, how = {}) =>
      use((line) => (how.paceMs ? sendPaced : send)(line, bytes, how), how.signal),
    configure: (settings) =>
      use(async (line) => {
        const next = merge(state, settings)
        // The server's settings are unknown, so over TCP even the default ones are refused.
        if (!isTcp(path) && JSON.stringify(next) === JSON.stringify(state)) return
        // A change drops what is unsent, and a brief write may still be on its way.
        await finishBriefWrites(line, WRITE_TIMEOUT_MS)
        try {
          await line.configure(next)
        } catch (error) {
          await line.configure(state)
          throw error
        }
        state = next
      }),
    setLines: (lines) =>
      use(async (line) => {
        const next = merge(state, lines)
        await line.set({ dtr: next.dtr, rts: next.rts, brk: false })
        state = next
      }),
    pulse: (name, durationMs, signal) =>
      use(async (line) => {
        const rest = { dtr: state.dtr, rts: state.rts, brk: false }
        await line.set({ ...rest, [name]: !rest[name] })
        await sleepAtLeast(durationMs, signal).finally(() => line.set(rest))
      }, signal),
    close: async () => close(),
  }
  return port
}

/**
 * Opens the port at a path from `findPort`. That raises DTR, which resets some boards. It rejects
 * with `busy`, `permission`, `no_device` or `unsupported`, and the fix. A TCP port ignores the line
 * settings given here, and changing them or a line later is `unsupported`.
 */
export const openPort = (path: string, options: PortOptions): Promise<Port> =>
  openPortOn(openLine, path, options)
