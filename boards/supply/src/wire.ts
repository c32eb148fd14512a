import { setTimeout as sleep } from 'node:timers/promises'
import { findPort, openExchange } from '@claw/serial'
import type { Settings } from './settings.js'
import { isUsbtmc, locateUsbtmc, openUsbtmc } from './usbtmc.js'

export interface Request {
  /** Is called with all that has arrived. Leave it out for a command that has no reply. */
  isComplete?(received: string): boolean
  /** The least time since the last command or reply. */
  gapMs: number
  signal?: AbortSignal
}

/** Text to and from a supply, one character to a byte. Requests must take turns. */
export interface Wire {
  /** Rejects with `timeout`, whose `data.hex` is what did arrive, or with `disconnected`. */
  request(text: string, request: Request): Promise<string>
  close(): Promise<void>
}

/** Where a supply is. */
export interface Endpoint {
  locate(): Promise<unknown>
  open(): Promise<Wire>
}

async function openWire(settings: Settings): Promise<Wire> {
  const { port = '', baud_rate: baud, timeout_ms: timeoutMs } = settings
  const exchange = isUsbtmc(port)
    ? await openUsbtmc(port)
    : await openExchange((await findPort(settings)).path, { baud })
  let lastAt = Number.NEGATIVE_INFINITY
  return {
    async request(text, { isComplete, gapMs, signal }) {
      const restMs = lastAt + gapMs - performance.now()
      if (restMs > 0) await sleep(Math.ceil(restMs), undefined, { signal })
      try {
        const reply = await exchange.request(Buffer.from(text, 'latin1'), {
          isComplete: isComplete && ((received) => isComplete(received.toString('latin1'))),
          timeoutMs,
          signal,
        })
        return reply.toString('latin1')
      } finally {
        lastAt = performance.now()
      }
    },
    close: () => exchange.close(),
  }
}

export const endpointOf = (settings: Settings): Endpoint => ({
  locate: () =>
    settings.port && isUsbtmc(settings.port) ? locateUsbtmc(settings.port) : findPort(settings),
  open: () => openWire(settings),
})
