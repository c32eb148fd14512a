import { setImmediate as afterInput, setTimeout as sleep } from 'node:timers/promises'
import { ClawError, ReceiveBuffer, suggest, toHex } from '@claw/core'
import pLimit from 'p-limit'
import { DEFAULT_STATE, openPort, type Port, type PortOptions } from './port.js'

const MAX_REPLY_BYTES = 65_536
/** After a failed request, the next waits for this much silence, in case the reply is only late. */
const RECOVERY_MS = 100

export interface RequestOptions {
  /**
   * Is called with all that has arrived since the request, each time that more does. It may throw
   * to fail the request. Leave it out for a request that has no reply.
   */
  isComplete?(received: Buffer): boolean
  /** How long to wait for the reply, from the end of sending. */
  timeoutMs: number
  signal?: AbortSignal
  /** How long nothing must have arrived before sending, such as the gap between Modbus frames. */
  silenceMs?: number
}

/** Requests and their replies on one open port. Once it has closed, open another. */
export interface Exchange {
  readonly port: Port
  /**
   * Waits for earlier requests, drops stale input, sends the bytes once, and returns the reply. It
   * rejects with `timeout`, whose `data.hex` is what did arrive, or with `disconnected`.
   *
   * A cancelled request rejects at once. If it was already sent, the next request still waits for
   * its reply or its deadline, so that it does not receive that reply.
   */
  request(bytes: Uint8Array, options: RequestOptions): Promise<Buffer>
  close(): Promise<void>
}

// A plugin may be plain JavaScript, and `baudRate` would leave the port at the default rate.
function checkOptions(name: string, options: object, known: string[]): void {
  const unknown = Object.keys(options).find((key) => !known.includes(key))
  if (unknown === undefined) return
  const message = `${name} has no option "${unknown}". ${suggest(unknown, known)}`
  throw new ClawError('invalid_argument', message, { changed: false })
}

function checkRequest(bytes: Uint8Array, options?: RequestOptions): void {
  checkOptions('request()', options ?? {}, ['isComplete', 'timeoutMs', 'signal', 'silenceMs'])
  if (bytes instanceof Uint8Array && Number.isFinite(options?.timeoutMs)) return
  const message = 'request() takes a Uint8Array, and options that include timeoutMs.'
  throw new ClawError('invalid_argument', message, { changed: false })
}

/** `openPort`, for a device that speaks only when asked, as with SCPI or Modbus. */
export async function openExchange(
  path: string,
  options: Omit<PortOptions, 'onData'> = {},
): Promise<Exchange> {
  checkOptions('openExchange', options, [...Object.keys(DEFAULT_STATE), 'onHangUp', 'onDropped'])
  const buffer = new ReceiveBuffer(MAX_REPLY_BYTES)
  const inTurn = pLimit(1)
  const closed = new AbortController()
  let lastInputAt = Number.NEGATIVE_INFINITY
  let inStep = true

  const port = await openPort(path, {
    ...options,
    onData(bytes) {
      lastInputAt = performance.now()
      buffer.append(bytes)
    },
    onHangUp(error) {
      closed.abort(error)
      options.onHangUp?.(error)
    },
  })

  /** In a busy process, a timer fires before input that came in time has been read. */
  async function catchUp() {
    await afterInput()
    port.pull()
  }

  async function awaitSilence({ silenceMs = 0, timeoutMs, isComplete }: RequestOptions) {
    const neededMs = Math.max(silenceMs, isComplete && !inStep ? RECOVERY_MS : 0)
    const deadline = performance.now() + neededMs + timeoutMs
    for (;;) {
      await catchUp()
      const restMs = neededMs - (performance.now() - lastInputAt)
      if (restMs <= 0) return
      if (performance.now() > deadline) {
        const why = 'the device keeps sending, so no request was sent. Check the line settings.'
        throw new ClawError('protocol', why, { changed: false })
      }
      await sleep(Math.ceil(restMs))
    }
  }

  async function receive(cursor: number, timeoutMs: number, isComplete: (got: Buffer) => boolean) {
    const deadline = performance.now() + timeoutMs
    for (;;) {
      const restMs = deadline - performance.now()
      if (restMs <= 0) await catchUp()
      const { bytes, lost } = buffer.peek(cursor, MAX_REPLY_BYTES)
      if (lost > 0) throw new ClawError('protocol', `the reply is over ${MAX_REPLY_BYTES} bytes.`)
      const received = Buffer.from(bytes)
      if (received.length > 0 && isComplete(received)) return received
      if (restMs <= 0) throw unanswered(received, timeoutMs)
      await buffer.wait(Math.ceil(restMs), closed.signal)
    }
  }

  async function exchange(bytes: Uint8Array, request: RequestOptions) {
    const { isComplete, timeoutMs, signal } = request
    signal?.throwIfAborted()
    await awaitSilence(request)
    signal?.throwIfAborted()
    const cursor = buffer.end
    // Not cancellable: half a request would corrupt the next one.
    await port.write(bytes, { timeoutMs })
    if (!isComplete) return Buffer.alloc(0)
    inStep = false
    try {
      const reply = await receive(cursor, timeoutMs, isComplete)
      inStep = true
      return reply
    } finally {
      if (!inStep) lastInputAt = performance.now()
    }
  }

  return {
    port,
    request: (bytes, request) =>
      new Promise((resolve, reject) => {
        checkRequest(bytes, request)
        const { signal } = request
        signal?.throwIfAborted()
        const abort = () => reject(signal?.reason)
        signal?.addEventListener('abort', abort)
        inTurn(exchange, bytes, request)
          .then(resolve, reject)
          .finally(() => signal?.removeEventListener('abort', abort))
      }),
    close() {
      closed.abort(new ClawError('disconnected', `${path} was closed.`))
      return port.close()
    },
  }
}

function unanswered(received: Buffer, timeoutMs: number): ClawError {
  const what = received.length > 0 ? `only ${received.length} bytes of a reply` : 'no reply'
  return new ClawError(
    'timeout',
    `${what} came in ${timeoutMs} ms. Check the connection and the line settings.`,
    { hex: toHex(received) },
  )
}
