import { effect } from '@preact/signals'
import { call } from '../session/calls.js'
import { request } from '../session/socket.js'
import { bench, isLive } from '../session/state.js'

export interface FeedListener {
  /** Resolves once the bytes are drawn. No more are fetched until then. */
  onBytes(bytes: Uint8Array): Promise<void>
  onLost(count: number): void
  /** Why nothing is being received, or undefined once it is again. */
  onTrouble(message?: string): void
}

type Chunk = { base64?: string; cursor?: number; lost?: number; released?: boolean }

const RETRY_MS = 250

function decode(base64: string): Uint8Array {
  const text = atob(base64)
  const bytes = new Uint8Array(text.length)
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index)
  return bytes
}

/** Resolves when the bench has changed, and has the port open. It never opens the port itself. */
function untilConnected(device: string, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    let isFirst = true
    const finish = () => {
      dispose()
      signal.removeEventListener('abort', finish)
      resolve()
    }
    const dispose = effect(() => {
      const { state } = bench.devices.value.find(({ name }) => name === device) ?? {}
      const isOpen = isLive.value && state === 'connected'
      // The end of a lock is such a change too.
      void bench.locks.value
      if (isOpen && !isFirst) queueMicrotask(finish)
      isFirst = false
    })
    signal.addEventListener('abort', finish)
  })
}

/**
 * Follows a port from the oldest byte that the bench has, with a read position of its own. Resolves
 * when `signal` aborts, or when the port has been released to another program.
 */
export async function followPort(device: string, listener: FeedListener, signal: AbortSignal) {
  let cursor = 0
  let started = 0
  while (!signal.aborted) {
    if (started !== bench.started.peek()) [cursor, started] = [0, bench.started.peek()]
    const result = await request({ type: 'console', device, cursor }, signal)
    const { base64 = '', cursor: next = cursor, lost, released }: Chunk = result.data
    if (signal.aborted) return
    if (lost && cursor > 0) listener.onLost(lost)
    cursor = next
    await listener.onBytes(decode(base64))
    if (result.success) continue
    if (released) return listener.onTrouble(result.error)
    // A stop cancels every call, this read included.
    if (result.code === 'cancelled') await new Promise((resolve) => setTimeout(resolve, RETRY_MS))
    else {
      listener.onTrouble(result.error)
      await untilConnected(device, signal)
      if (signal.aborted || (await call('device_status', { device })).data.released) return
      listener.onTrouble(undefined)
    }
  }
}
