import { setTimeout as sleep } from 'node:timers/promises'
import type { Claw, ErrorCode, StandardTools, ToolResult } from '@claw/core'

const RETRY_MS = 500
/** A quiet port costs one call in this long, and a busy one is shown at least every 50 ms. */
const FIRST_BYTE = { len: 1, timeout_ms: 30_000 }
const MORE_BYTES = { idle_ms: 5, timeout_ms: 50 }
/** What a port may say while it is away, or while udev has yet to set its group. */
const PASSING: ErrorCode[] = ['disconnected', 'no_device', 'busy', 'permission', 'cancelled']

type Read = StandardTools['serial_read']

export interface FeedListener {
  onOpen(): void
  onBytes(bytes: Buffer, result: ToolResult): void
  onNews(message: string): void
}

/**
 * Reports all that a port receives until `signal` aborts, through unplugging and release. It keeps
 * its own cursor, so it takes no other client's bytes. Returns the failure that ended it, if any.
 */
export async function followSerial(
  claw: Claw,
  first: Read['args'],
  listener: FeedListener,
  signal: AbortSignal,
): Promise<ToolResult | undefined> {
  const { device } = first
  const options = { client: 'monitor', signal }
  const pause = () => sleep(RETRY_MS, undefined, { signal }).catch(() => {})
  async function isReleased() {
    const { data } = await claw.call('device_status', { device }, options)
    // A device that is busy with another call says only that it is healthy.
    return data.released ?? data.healthy
  }

  let result = await claw.call('serial_read', { ...first, timeout_ms: 0 }, options)
  if (!result.success) return result
  listener.onOpen()
  let { cursor } = result.data
  let away = false
  while (!signal.aborted) {
    const { hex, text = '', lost } = result.data
    const bytes = hex === undefined ? Buffer.from(text) : Buffer.from(hex, 'hex')
    cursor = result.data.cursor ?? cursor
    if (result.success && away) listener.onNews('Connected again.')
    if (lost) listener.onNews(`${lost} bytes were lost to a full buffer.`)
    if (bytes.length > 0) listener.onBytes(bytes, result)
    if (!result.success) {
      if (!PASSING.includes(result.code)) return result
      if (!away) listener.onNews(`${result.error} Waiting for it.`)
      // A read would take the port back from the flasher that it was released to.
      do await pause()
      while (result.data.released && (await isReleased()))
    }
    away = !result.success
    const wait: Read['args'] = away || bytes.length > 0 ? MORE_BYTES : FIRST_BYTE
    result = await claw.call('serial_read', { device, cursor, ...wait }, options)
  }
  return undefined
}
