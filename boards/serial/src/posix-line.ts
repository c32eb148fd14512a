import { readSync, realpathSync, writeSync } from 'node:fs'
import { ClawError } from '@claw/core'
import type {
  BindingPortInterface,
  DarwinPortBinding,
  LinuxPortBinding,
} from '@serialport/bindings-cpp'
import { CHUNK_BYTES, loadBinding, resumePromises, sameFraming, toOptions } from './binding.js'
import type { Line, LineListener, LineState } from './line.js'
import { createLineSetter } from './modem-lines.js'
import { unlessExclusive } from './port-locks.js'

const UV_READABLE = 1
const UV_WRITABLE = 2
/** Linux hands over at most this much at once, so a shorter read has emptied its buffer. */
const FULL_READ_BYTES = 4095
/** A UART stays in step with a clock that is off by about this much. */
const BAUD_TOLERANCE = 0.03
const STANDARD_BAUD = 9600

const wouldBlock = (error: unknown) => (error as NodeJS.ErrnoException).code === 'EAGAIN'

/** A driver that cannot make a rate picks another, and reports success. Only Linux says which. */
async function verifyBaud(port: BindingPortInterface, baud: number) {
  if (process.platform !== 'linux') return
  const { baudRate } = await port.getBaudRate()
  if (Math.abs(baudRate - baud) <= baud * BAUD_TOLERANCE) return
  throw new ClawError('unsupported', `this port cannot run at ${baud} baud. Choose another rate.`)
}

/**
 * Reads and writes the non-blocking descriptor itself. The binding's own calls cross the thread
 * pool, spin on a hang-up, and stop reading while a write waits for room.
 */
export async function openPosixLine(path: string, state: LineState, listener: LineListener) {
  const binding = await loadBinding()
  let options = toOptions(path, state)
  const isPty = /^\/dev\/(pts\/|ttys\d)/.test(realpathSync(path))
  const opened = await unlessExclusive<unknown>(path, () => binding.open(options))
  const port = opened as LinuxPortBinding | DarwinPortBinding
  const set = createLineSetter(port)
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES)
  let unsent: { bytes: Uint8Array; resolve(): void; reject(error: unknown): void } | undefined

  const hangUp = () => port.isOpen && listener.onHangUp()
  const watch = () => port.isOpen && port.poller.poll(UV_READABLE | (unsent ? UV_WRITABLE : 0))

  function pull() {
    let [size, count] = [0, FULL_READ_BYTES]
    try {
      while (port.fd !== null && count >= FULL_READ_BYTES && size < CHUNK_BYTES) {
        count = readSync(port.fd, chunk, size, CHUNK_BYTES - size, null)
        size += count
      }
    } catch (error) {
      if (!wouldBlock(error)) count = 0
    }
    if (size > 0) listener.onData(Buffer.from(chunk.subarray(0, size)))
    if (count === 0) hangUp()
  }

  /** Returns the bytes that the system had no room for. */
  function offer(bytes: Uint8Array) {
    if (port.fd === null) throw new Error('Port is not open')
    try {
      return bytes.subarray(writeSync(port.fd, bytes))
    } catch (error) {
      if (wouldBlock(error)) return bytes
      throw error
    }
  }

  port.poller.on('readable', (error: unknown) => {
    resumePromises()
    if (error) return hangUp()
    pull()
    watch()
  })
  port.poller.on('writable', () => {
    resumePromises()
    try {
      if (unsent) unsent.bytes = offer(unsent.bytes)
      if (unsent?.bytes.length === 0) {
        unsent.resolve()
        unsent = undefined
      }
    } catch (error) {
      unsent?.reject(error)
      unsent = undefined
    }
    watch()
  })
  watch()

  const line: Line = {
    pull,
    write(bytes) {
      const rest = offer(bytes)
      if (rest.length === 0) return undefined
      return new Promise((resolve, reject) => {
        unsent = { bytes: rest, resolve, reject }
        watch()
      })
    },
    drain: () => port.drain(),
    async discard({ keepQueued } = {}) {
      unsent = undefined
      pull()
      // A pty has no queue of its own. Flushing it drops what the other end has yet to read.
      if (!keepQueued && !isPty) await port.flush()
    },
    set,
    async configure(next) {
      const previous = options
      options = toOptions(path, next)
      pull()
      if (sameFraming(previous, options)) await port.update(options)
      else {
        // macOS refuses new framing while a rate such as 250000 is set, and the binding hides that.
        if (process.platform === 'darwin') await port.update({ baudRate: STANDARD_BAUD })
        // The binding sets the framing only as it opens. Closing this descriptor would drop DTR,
        // and so reset many boards, but closing a second one does not.
        await (await binding.open({ ...options, lock: false })).close()
        await restoreLines(next)
      }
      await verifyBaud(port, next.baud)
    },
    close() {
      port.poller.removeAllListeners()
      unsent?.reject(new Error('Port is not open'))
      return port.close()
    },
  }

  /** Opening raises both. */
  async function restoreLines({ dtr, rts }: LineState) {
    if (!dtr || !rts) await set({ dtr, rts, brk: false })
  }

  try {
    await restoreLines(state)
    await verifyBaud(port, state.baud)
  } catch (error) {
    await line.close()
    throw error
  }
  return line
}
